import os
import subprocess
import sys

import pytest

KERNEL = """
import resource, sys
from games.common.jit import kernel

@kernel
def answer():
    return {}

if "full" in sys.argv:  # room for numba's index, and none for its data
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
print(answer(), "cached" if answer.stats.cache_hits else "compiled")
"""


@pytest.mark.slow
def test_a_full_disk_or_a_damaged_cache_costs_only_time(tmp_path):
    script, cache = tmp_path / "script.py", tmp_path / "cache"

    def run(*arguments):
        env = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
        done = subprocess.run([sys.executable, script, *arguments], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), "cannot cache kernels" in done.stderr

    script.write_text(KERNEL.format(1))
    assert run() == ("1 compiled", False)
    script.write_text(KERNEL.format(22))
    assert run("full") == ("22 compiled", True)
    assert run() == ("22 compiled", False)  # an index left behind would name the old kernel's file
    next(cache.rglob("*.nbc")).write_bytes(b"")
    assert run() == ("22 compiled", False)
    assert run() == ("22 cached", False)
