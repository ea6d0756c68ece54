"""Notices a call into a user's code that does not return.

A thread samples every stack a few times a second, so the calls themselves cost nothing. A call's age is
counted in samples and not by the clock, so time during which the process is suspended does not count.
"""

import ctypes
import gc
import logging
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType
from typing import NamedTuple, TypeVar

from games.errors import UserError, user_lines
from games.lazy import Deferred
from games.plugins.frames import MODULE_PREFIX, is_ours, is_users, module_of, outwards

pytimeparse2 = Deferred("pytimeparse2")

F = TypeVar("F", bound=Callable[..., object])

VARIABLE = "SELFPLAY_CALL_TIMEOUT"
DEFAULT_TIMEOUT = 60.0  # seconds
_TICK = 0.25
_GRACE = 3.0  # for an interrupted call to unwind
_WAKE = signal.SIGURG  # ignored by default, so a late one harms nobody
_DEBUGGERS = ("bdb", "pydevd", "_pydevd")
_LOADERS = ("importlib", "_frozen_importlib", "numba.core.compiler", "torch._dynamo")

log = logging.getLogger("selfplay")


class TimeLimits(NamedTuple):
    """After how many timeouts a call is warned of, and interrupted."""

    warn: float
    stop: float


QUICK = TimeLimits(math.inf, 1)  # one question about one position
SLOW = TimeLimits(1, 10)  # imports, constructors and whole batches
OPEN_ENDED = TimeLimits(10, math.inf)  # a learner's work has no honest bound


class CallTimeout(BaseException):
    """Raised at the line where a call is stuck. It is no `Exception`, which a user's code might swallow."""


class Stuck(UserError):
    """A call was interrupted. Asking again would only mean waiting again."""


@dataclass
class _Call:
    limits: TimeLimits
    seconds: float = 0.0
    interrupted_at: float | None = None


_limits: dict[CodeType, TimeLimits] = {}


def timed(limits: TimeLimits) -> Callable[[F], F]:
    """Sets the limits on users' code that a function calls, directly or not. The default is SLOW."""

    def mark(function: F) -> F:
        _limits[function.__code__] = limits
        return function

    return mark


def _compiled_rules(kernel: Callable[..., None], *arguments: object) -> None:
    kernel(*arguments)


as_users = FunctionType(_compiled_rules.__code__, {"__name__": f"{MODULE_PREFIX}compiled"})
"""Calls a user's compiled code, which has no frames of its own, from a frame that counts as theirs."""


def chosen_timeout() -> float | None:
    """The seconds that the environment asks for."""
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    if ":" in text or (seconds := pytimeparse2.parse(text)) is None or not seconds >= 0:
        raise UserError(f"{VARIABLE} should be a time such as 90s or 10m, or 0 for no limit, not {text!r}")
    return float(seconds) or math.inf


class _Watchdog:
    def __init__(self) -> None:
        self.timeout = DEFAULT_TIMEOUT  # unless the environment has chosen one
        self.abandon: Callable[[str], object] = log.error  # told if the main thread cannot be interrupted
        self.essential: set[int] = set()  # other threads that are treated so, since it will wait for them
        self._chosen: float | None = None
        self._thread: threading.Thread | None = None
        self._calls: dict[FrameType, _Call] = {}  # by the outermost frame that is not ours
        self._warned: set[CodeType] = set()
        self._last_limit = 0.0

    def start(self) -> None:
        """For whoever loads a user's code. Until then there is no thread."""
        self._chosen = chosen_timeout()
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._watch, name="watchdog", daemon=True)
            self._thread.start()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Lets a call that waits, and so runs no Python, be interrupted. It borrows only an unused signal."""
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(_WAKE) is not signal.SIG_DFL:
            yield
            return
        signal.signal(_WAKE, self._on_signal)
        try:
            yield
        finally:
            signal.signal(_WAKE, signal.SIG_DFL)

    def report(self, lines: str) -> str:
        """The message for the call that was last interrupted, at these lines."""
        return (
            f"a call did not return in {self._last_limit:g} s. If it needs longer, raise {VARIABLE}. "
            f"It was stuck at:\n{lines}"
        )

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            self._sample()

    def _sample(self) -> None:
        running, found = {}, []
        for thread, top in _current_frames().items():
            for entry, limits in _calls_in(top):
                call = running[entry] = self._calls.get(entry) or _Call(limits, -_TICK)
                call.limits = max(call.limits, limits, key=lambda each: each.stop)
                call.seconds += _TICK
                found.append((thread, top, entry, call))
        self._calls = running
        for each in found:
            self._judge(*each)

    def _judge(self, thread: int, top: FrameType, entry: FrameType, call: _Call) -> None:
        timeout, name = self._chosen or self.timeout, entry.f_code.co_qualname
        main = thread == threading.main_thread().ident
        if call.interrupted_at is not None:
            if call.seconds == call.interrupted_at + _GRACE:  # in compiled code, or it caught the exception
                (self.abandon if main or thread in self.essential else log.error)(
                    self.report(_lines(top, entry))
                )
        elif call.seconds >= timeout * call.limits.stop:
            call.interrupted_at, self._last_limit = call.seconds, timeout * call.limits.stop
            log.warning("interrupting %s after %g s", name, self._last_limit)  # its code may hide that
            if main and signal.getsignal(_WAKE) == self._on_signal:
                signal.pthread_kill(thread, _WAKE)
            elif entry in outwards(_current_frames().get(thread)):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(CallTimeout)
                )
        elif call.seconds >= timeout * call.limits.warn and entry.f_code not in self._warned:
            self._warned.add(entry.f_code)
            log.warning("%s is still running after %g s, at:\n%s", name, call.seconds, _lines(top, entry))

    def _on_signal(self, number: int, top: FrameType | None) -> None:
        calls = (self._calls.get(frame) for frame in outwards(top))
        if any(call and call.interrupted_at is not None for call in calls):
            raise CallTimeout


def _current_frames() -> dict[int, FrameType]:
    """Early releases of Python 3.11 can deadlock if they collect garbage while listing frames."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        if collecting:
            gc.enable()


def _calls_in(top: FrameType) -> Iterator[tuple[FrameType, TimeLimits]]:
    """Each call from our code into a user's on this stack, unless the thread is waiting for a person."""
    frames = list(outwards(top))[::-1]
    modules = [module_of(frame) for frame in frames]
    if ("input" in top.f_code.co_names and os.isatty(0)) or any(m.startswith(_DEBUGGERS) for m in modules):
        return
    limits, calling = SLOW, False
    for depth, frame in enumerate(frames):
        if is_ours(frame):
            limits, calling = _limits.get(frame.f_code, limits), True
        elif calling and (is_users(frame) or limits is QUICK):  # rules may be inherited from a package
            loading = any(module.startswith(_LOADERS) for module in modules[depth:])
            yield frame, SLOW if loading and limits is QUICK else limits
            calling = False


def _lines(top: FrameType, entry: FrameType) -> str:
    frames = list(outwards(top))
    return user_lines(traceback.extract_stack(top, frames.index(entry) + 1))


watchdog = _Watchdog()
