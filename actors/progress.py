"""Tells whoever listens how far jobs have got, even in the middle of a long one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Played(NamedTuple):
    under_way: int  # moves so far in all the jobs that are unfinished
    games: int = 0  # of a job that has just finished
    moves: int = 0  # likewise
    measured: float | None = None  # the share that is done of the long measurements under way


_listener: ContextVar[Callable[[Played], None] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[Played], None] | None) -> Iterator[None]:
    """To the jobs that this thread plays or waits for."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def has_listener() -> bool:
    return _listener.get() is not None


def report(played: Played) -> None:
    if listener := _listener.get():
        listener(played)
