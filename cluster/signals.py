"""Ctrl-C and SIGTERM, which discard the generation under way."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE = 2.0  # seconds for the main thread to unwind: Ray kills a job 3 s after SIGTERM
_CLEANUP = 0.5  # and for another thread to tidy up in its place


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


class Interrupts:
    """Raises `Stopped` in the main thread, once: a second signal must not cut the tidying short."""

    def __init__(self) -> None:
        self._number: int | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        """After a signal, any error leaves as `Stopped`: C code wraps or replaces what the handler raises."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous, report = [signal.signal(number, self._handle) for number in _SIGNALS], sys.unraisablehook
        # Python would print one that lands in a finaliser or a fork hook. `check` raises it again.
        sys.unraisablehook = lambda lost: None if isinstance(lost.exc_value, Stopped) else report(lost)
        try:
            yield
        except (Exception, KeyboardInterrupt):
            self.check()
            raise
        finally:
            sys.unraisablehook = report
            for number, handler in zip(_SIGNALS, previous, strict=True):
                signal.signal(number, handler)

    def check(self) -> None:
        """Raise again, since an exception that lands in a finaliser or a C callback is swallowed."""
        if self._number is not None:
            raise Stopped(self._number) from None

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._number is None:
            self._number = number
            if not _called_by_numba(frame):  # else `check` raises it, or `prompt_exit` ends the process
                raise Stopped(number)


def _called_by_numba(frame: FrameType | None) -> bool:
    """numba runs a little Python to unpack a random generator, and crashes if that raises."""
    return frame is not None and frame.f_globals.get("__name__", "").startswith(("ctypes", "namedtuple"))


@contextmanager
def prompt_exit(announce: Callable[[Stopped], None], tidy: Callable[[], None]) -> Iterator[None]:
    """End the process soon after a signal, even if the main thread is in a kernel or in Ray's C++.

    Python runs handlers only in the main thread and between bytecodes, so another thread listens.
    It calls `announce` at once and, if the block has not been left in time, `tidy`, and exits.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    left, (reader, writer) = threading.Event(), os.pipe()

    def listen() -> None:
        with os.fdopen(reader, "rb", buffering=0) as pipe:
            number = next((byte[0] for byte in iter(lambda: pipe.read(1), b"") if byte[0] in _SIGNALS), None)
            if number is None:
                return
            _in_background(lambda: announce(Stopped(number)))
            if not left.wait(_GRACE):
                _in_background(tidy).join(_CLEANUP)
                _exit(number)

    os.set_blocking(writer, False)
    previous = signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    _in_background(listen)
    try:
        yield
    finally:
        left.set()
        signal.set_wakeup_fd(previous)
        os.close(writer)


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="stop", daemon=True)
    thread.start()
    return thread


def _exit(number: int) -> None:
    with contextlib.suppress(OSError):
        # Past the log, whose locks the main thread may hold. A progress bar has hidden the cursor.
        os.write(2, b"\n\x1b[?25h" * os.isatty(2) + b"stopped; the same command carries on\n")
    os._exit(128 + number)
