"""The `selfplay` command, as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

SELFPLAY = str(Path(sys.executable).with_name("selfplay"))


def start(*arguments, cwd=None, env=None, **options):
    """A running command. `env` adds to the test's own environment."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    command = [SELFPLAY, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, env={**os.environ, **(env or {})}, **options)


def selfplay(*arguments, input="", timeout=600, **options):
    """A finished command, whatever its exit status."""
    with start(*arguments, stdin=subprocess.PIPE, **options) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def document(*arguments, **options):
    """The output of a command that must succeed with --json."""
    result = selfplay(*arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def hashes(run, **options):
    return [generation["hash"] for generation in document("status", run, **options)["generations"]]
