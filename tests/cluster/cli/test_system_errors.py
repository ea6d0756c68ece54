"""A failure of the system is one line and a status that is not 0."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import selfplay

# Root may read anything, so it becomes nobody once the code, which nobody may be unable to read, is loaded.
UNPRIVILEGED = """
import contextlib, io, os, sys
from cluster.cli import main
with contextlib.suppress(SystemExit), contextlib.redirect_stderr(io.StringIO()):
    sys.argv = ["selfplay", "status", "./missing"]
    main()
if os.getuid() == 0:
    os.setuid(65534)
sys.argv = ["selfplay", "status", "./secret"]
main()
"""


def test_an_unreadable_folder(tmp_path):
    (tmp_path / "secret").mkdir(0)
    done = subprocess.run([sys.executable, "-c", UNPRIVILEGED], cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "secret").chmod(0o700)
    [line] = done.stderr.splitlines()
    assert done.returncode and line.startswith("error: ") and "secret" in line and "Permission denied" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", pytest.param("1", marks=pytest.mark.slow)])
def test_output_into_a_full_disk(unbuffered):
    with Path("/dev/full").open("w") as full:
        result = selfplay("list", "--json", stdout=full, env={"PYTHONUNBUFFERED": unbuffered})
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and line.endswith("No space left on device")


@pytest.mark.parametrize("unbuffered", ["", pytest.param("1", marks=pytest.mark.slow)])
def test_a_closed_pipe_ends_quietly(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    result = selfplay("list", "--json", stdout=writer, env={"PYTHONUNBUFFERED": unbuffered})
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


def test_running_out_of_memory(cli, monkeypatch):
    import numpy as np

    monkeypatch.setattr("cluster.cli.handlers.positions.run_solve", lambda *_: np.empty(2**60, bool))
    result = cli("solve", "--game=kuhn_poker")
    [line] = result.err.splitlines()
    assert result.status == 1 and line.startswith("error: out of memory. Unable to allocate 1.00 EiB")


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_a_thread_left_publishing_neither_aborts_the_exit_nor_changes_its_status(ending, status):
    program = f"""
import atexit, os, sys, threading, time
from cluster.cli.process import as_command

class Finalised:
    def __del__(self, abort=os.abort):  # as C++ does when its thread is ended
        abort()

def work():
    sys.doomed = Finalised()
    threading.Thread(target=time.sleep, args=[60], name="mlflow-uploads", daemon=True).start()
    atexit.register(print, "tidied", file=sys.stderr)
    {ending}

as_command(work)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (status, "tidied")
