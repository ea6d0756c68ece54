"""Calling a user's code, which may raise anything, try to exit, or never return."""

import re
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from games.errors import UserError, user_lines, user_traceback
from games.plugins.frames import MODULE_PREFIX, is_users, unwound
from games.plugins.watchdog import CallTimeout, Stuck, watchdog

_ADVICE = {  # by what is raised, for code that expects to lie on a disk
    "FileNotFoundError": (
        "Only Python source is stored with a run and sent to actors. Put the data in a module that your code "
        "imports, or at an absolute path that every node can read"
    ),
    "no locator available": "Your code runs from a copy in memory, so leave out numba's cache=True",
}


def explain(error: BaseException, position: str = "") -> str:
    """The user's part of the traceback of an error that was caught around their code.

    What must stop all work is raised instead: a signal, or `Stuck`, which is told the `position`.
    """
    if isinstance(error, CallTimeout):
        lines = user_lines(traceback.extract_tb(error.__traceback__))
        raise Stuck(f"{watchdog.report(lines)}\n{position}".rstrip()) from None
    if isinstance(error, Stuck | KeyboardInterrupt) or _is_signal(error):
        raise error
    text = re.sub(rf"{MODULE_PREFIX}\w+\.", "", user_traceback(error))  # modules, as the user knows them
    raised = text.rpartition("\n")[2]
    return "\n".join([text, *(advice for sign, advice in _ADVICE.items() if sign in raised)])


@contextmanager
def guard(heading: str) -> Iterator[None]:
    """Whatever is raised inside becomes one message, with the user's part of the traceback."""
    try:
        yield
    except UserError:
        raise
    except BaseException as error:
        raise UserError(f"{heading}:\n{explain(error)}") from None


@contextmanager
def supervised(timeout: float | None = None) -> Iterator[None]:
    """For an entry point under which users' code may run. `timeout` replaces the default for one call.

    It lets the watchdog interrupt a call that waits. It also catches what left a user's code where no
    guard stands, as in a property or `__eq__`. Our own errors pass unchanged.
    """
    previous = watchdog.timeout
    if timeout:
        watchdog.timeout = timeout
    try:
        with watchdog.interruptible():
            yield
    except BaseException as error:
        theirs = error.__traceback__
        while theirs and not is_users(theirs.tb_frame):
            theirs = theirs.tb_next
        if isinstance(error, UserError) or not (theirs or isinstance(error, CallTimeout)):
            raise
        raise UserError(f"your code raised:\n{explain(error.with_traceback(theirs))}") from None
    finally:
        if timeout:
            watchdog.timeout = previous


def _is_signal(error: BaseException) -> bool:
    """Whether the process's owner raised it. Ray and web servers answer SIGTERM with `SystemExit`."""
    if isinstance(error, Exception):
        return False
    handlers = {getattr(signal.getsignal(number), "__code__", None) for number in signal.valid_signals()}
    return any(frame.f_code in handlers and not is_users(frame) for frame in unwound(error))
