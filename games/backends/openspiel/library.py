"""Loading OpenSpiel's games, with whatever goes wrong there as one message."""

import hashlib
import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from games.backends.openspiel import dry_run
from games.backends.openspiel.source import FILE_OPTION, Source
from games.errors import UserError, unknown

log = logging.getLogger("selfplay")

_files: dict[str, str] = {}  # each one's text, by its hash


def register(name: str, source: Source) -> str:
    """The game's key for `load`: its string with each file named by content, as on every other machine."""

    def by_content(found: re.Match[str]) -> str:
        text = source.files[found["path"]]
        _files[digest := hashlib.sha256(text.encode()).hexdigest()] = text
        return f"{found['option']}={digest}"

    return FILE_OPTION.sub(by_content, name)


@lru_cache(maxsize=8)
def load(key: str) -> Any:
    """OpenSpiel's game. Call it within `guard`."""
    try:
        import pyspiel
    except ImportError:
        raise UserError("openspiel: games need OpenSpiel: pip install open-spiel") from None
    if not key:
        raise UserError("name one of OpenSpiel's games, as in openspiel:kuhn_poker")
    in_python = "python_" in key or "chat_game" in key  # the one that lacks the prefix
    if in_python:
        import_module("open_spiel.python.games")  # registers them
    family = re.split(r"[(:]", key)[0]
    if family not in pyspiel.registered_names():
        raise UserError(unknown("OpenSpiel game", family, pyspiel.registered_names()))
    if key.startswith(f"{family}:"):
        raise UserError(f"OpenSpiel takes options in brackets: openspiel:{family}({key.partition(':')[2]})")
    if bare := re.search(r"\b([en]fg)_game\b(?!\(filename=[^)])", key):
        raise UserError(f"name the game's file, as in openspiel:{bare[0]}(filename=game.{bare[1]})")
    with tempfile.TemporaryDirectory() as folder, _captured_stderr() as notices:

        def written(found: re.Match[str]) -> str:
            (path := Path(folder, found["path"])).write_text(_files[found["path"]], encoding="utf-8")
            return f"{found['option']}={path}"

        name = FILE_OPTION.sub(written, key)
        if "=" in name and not in_python:
            _try_in_subprocess(name)
        game = pyspiel.load_game(name)
        game.new_initial_state()  # some check their options only now
    for notice in notices:
        log.warning("OpenSpiel: %s", notice)
    return game


@contextmanager
def guard(name: str) -> Iterator[None]:
    """For calls into OpenSpiel outside the rules' methods, which `Interpreted` guards."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"openspiel:{name}: {_explain(str(error) or repr(error))}") from None


def _try_in_subprocess(name: str) -> None:
    """Few games check their options, and C++ meets a bad one with a crash that nothing here could catch."""
    ended = subprocess.run([sys.executable, "-P", dry_run.__file__], input=name.encode(), capture_output=True)
    if ended.returncode == -signal.SIGXCPU:
        raise ValueError(f"one random game takes over {dry_run.MAX_SECONDS} s; use smaller options")
    if ended.returncode < 0:
        raise ValueError("OpenSpiel crashes on this game; check its options, which may be out of range")
    if ended.returncode == dry_run.TOO_LARGE:
        raise ValueError(f"it is too large: {ended.stdout.decode().strip()}; use smaller options")


def _explain(error: str) -> str:
    if option := re.match(r"Unknown parameter '(.*)'\. Available parameters are: (.*)", error):
        return unknown("option", option[1], re.findall(r"\w+", option[2]))
    if inner := re.match(r"Unknown game '(.*?)'", error):
        return unknown("OpenSpiel game", inner[1], import_module("pyspiel").registered_names())
    return " ".join(error.split())[:400]


@contextmanager
def _captured_stderr() -> Iterator[list[str]]:
    """OpenSpiel's C++ writes its errors and warnings straight to the file descriptor."""
    lines: list[str] = []
    sys.stderr.flush()
    with tempfile.TemporaryFile("w+", errors="replace") as sink:
        original = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
        sink.seek(0)
        lines += sink.read().splitlines()
