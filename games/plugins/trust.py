"""Whether to run Python that came out of a stored run or member, which may be a stranger's."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from games.common.cache import cache_directory
from games.errors import UserError, unknown
from games.plugins.bundle import Bundle, is_packed

VARIABLE = "SELFPLAY_STORED_CODE"
_POLICIES = ("ask", "refuse")

log = logging.getLogger("selfplay")

_allowed: set[str] = set()  # for the rest of this process, so that nothing is asked or said twice
_preapproved = ContextVar("preapproved", default=False)


def approve(name: str, source: str) -> None:
    """From now on, this class of this source runs on this machine without a word."""
    _allowed.add(key := _key(name, source))
    _save(f"{key}.approved", "")


def check_approval(file: str, name: str, source: str, kind: str = "Python code") -> None:
    """Return if the stored class may run, having asked or given notice. Raise UserError if it may not."""
    policy = os.environ.get(VARIABLE, "").strip().lower() or "ask"
    if policy not in _POLICIES:
        raise UserError(f"{VARIABLE}: {unknown('value', policy, _POLICIES)}")
    key = _key(name, source)
    if not (key in _allowed or _preapproved.get() or os.path.exists(_path(f"{key}.approved"))):  # noqa: PTH110
        copy = _save(f"{key}.py.txt", Bundle.unpack(file, source).listing() if is_packed(source) else source)
        # Its name is a stranger's text too, and `repr` disarms a terminal's control codes.
        what = f"stored {kind} that was neither trained nor approved on this machine: {f'{file}:{name}'!r}"
        what += f" (read it in {copy})" if copy else ""
        if policy == "refuse":
            raise UserError(f"{VARIABLE}=refuse forbids running {what}")
        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
            log.warning("running %s. %s=refuse would forbid it", what, VARIABLE)
        elif _agrees(f"This needs {what}.\nIt can do anything that you can. Run it? [y/N] "):
            approve(name, source)
        else:
            raise UserError("the stored code was not run, so nothing was done")
    _allowed.add(key)


@contextmanager
def preapproved() -> Iterator[None]:
    """For code sent by a driver or a submitter, which checked it on its own machine."""
    token = _preapproved.set(True)
    try:
        yield
    finally:
        _preapproved.reset(token)


def _agrees(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _key(name: str, source: str) -> str:
    """The class counts too, since a file also holds those that it imports."""
    return hashlib.sha256(ascii((name, source)).encode()).hexdigest()[:32]


def _path(name: str) -> Path:
    return cache_directory() / "stored-code" / name


def _save(name: str, text: str) -> Path | None:
    path = _path(name)
    with suppress(OSError):  # a full or read-only disk only means being asked again
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "replace")
        return path
    return None
