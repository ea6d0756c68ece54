"""The names of outside engines: a scripted one, and Debian's."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import alive

SCRIPT = Path(__file__).with_name("fake_engine.py")


def fake(*arguments):
    return "gtp:" + shlex.join([sys.executable, "-I", "-S", str(SCRIPT), *map(str, arguments)])


def installed(program, options):
    if not (path := shutil.which(program, path=f"{os.environ['PATH']}:/usr/games")):
        pytest.skip(f"{program} is not installed; .ci/run shows how to install it")
    return f"gtp:{path} {options}"


def survivors(folder):
    """The living processes of the fake engines that were given this folder."""
    found = []
    for file in folder.iterdir():
        try:
            process = psutil.Process(int(file.name))
            found += [process] if alive(process) and str(folder) in process.cmdline() else []
        except psutil.Error:
            continue
    return found
