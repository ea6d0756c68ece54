"""A submitted job's entry point: checks the head's Python, runs the driver, and restarts it if it crashes.

Until the check has passed it imports no dependency, since any of them may be what is missing.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from games.installation import SOURCE_ROOT
from league.secrets import redact

JOB_PACKAGE = "selfplay_job"  # a namespace package, spread over uploads: job.json and borrowed members
USER_ERROR = 2
AFTER_CRASH = "--after-crash"  # has the driver's program tell MLflow how the run ended, and train nothing

_GAVE_UP = 1
_OLDEST_PYTHON = (3, 11)
_NUMERICAL = ("numba", "numpy", "scipy", "torch")
_STOPS = (signal.SIGINT, signal.SIGTERM)


def read_upload(name: str) -> bytes:
    folders = set(import_module(JOB_PACKAGE).__path__)
    pieces = {piece.name: piece for folder in folders for piece in Path(folder).glob(f"{name}.*")}
    return b"".join(pieces[piece].read_bytes() for piece in sorted(pieces))


def read_job() -> dict[str, Any]:
    return dict(json.loads(read_upload("job.json")))


def check_installation(requirements: Mapping[str, Sequence[str]]) -> list[str]:
    """What is missing here. A requirement is the versions that will do, and the submitter's own."""
    if sys.version_info < _OLDEST_PYTHON:
        return ["Python {}.{} or newer; it is {}".format(*_OLDEST_PYTHON, sys.version.split()[0])]
    installed = {name: _version(name) for name in [*requirements, "packaging"]}
    if missing := [name for name, version in installed.items() if version is None]:
        return [name + requirements.get(name, [""])[0] for name in missing]
    from packaging.specifiers import SpecifierSet

    problems = []
    for name, (allowed, theirs) in requirements.items():
        ours = str(installed[name])
        if not SpecifierSet(allowed).contains(ours, prereleases=True):
            problems.append(f"{name}{allowed}; it has {ours}")
        elif name in _NUMERICAL and ours.partition("+")[0] != theirs.partition("+")[0]:
            _say(
                f"warning: {name} is {ours} here and {theirs} where this was submitted, so members may differ"
            )
    return problems


def supervise(command: Sequence[str], restarts: int, pause: float = 2) -> int:
    """Run a command until it finishes, is stopped, meets a user's mistake or has crashed too often."""
    stop: int | None = None
    driver: subprocess.Popen[str] | None = None

    def forward(number: int, frame: object = None) -> None:
        nonlocal stop
        stop = number
        if driver:
            driver.send_signal(number)

    for number in _STOPS:
        signal.signal(number, forward)
    for crashes in range(1, restarts + 2):
        driver = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
        )
        with driver:
            if stop:  # it came while the driver was being started
                forward(stop)
            for line in driver.stdout or ():  # all of it, so also what Ray and the user's code print
                _say(redact(line.rstrip("\n")))
        code = driver.returncode
        status = 128 - code if code < 0 else code
        if stop or status in (0, USER_ERROR) or status - 128 in _STOPS:
            return status
        reason = f"died ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        if crashes > restarts:
            _say(
                f"error: the driver {reason}, and its {restarts} restarts are used up; submit again to resume"
            )
            break
        _say(f"warning: the driver {reason}; restart {crashes} of {restarts}")
        deadline = time.monotonic() + min(pause * crashes, 60)
        while not stop and time.monotonic() < deadline:
            time.sleep(0.05)
        if stop:
            return 128 + stop
    return _GAVE_UP


def main() -> int:
    job = read_job()
    if problems := check_installation(job["requirements"]):
        _say("\n  ".join([f"error: the head's Python, {sys.executable}, needs:", *problems]))
        _say("Install these on every node, and start Ray with that environment's `python` first on PATH")
        return USER_ERROR
    os.chdir(SOURCE_ROOT)  # the uploaded code, and not wherever Ray was started
    driver = [sys.executable, "-X", "faulthandler", "-m", "cluster.cli.job_driver"]
    if (status := supervise(driver, job["restarts"])) == _GAVE_UP:
        supervise([*driver, AFTER_CRASH], restarts=0)
    return status


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _say(line: str) -> None:
    print(line, flush=True)


if __name__ == "__main__":
    sys.exit(main())
