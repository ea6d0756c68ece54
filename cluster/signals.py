"""Ctrl-C and SIGTERM, which discard the generation under way."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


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
        """Enter again after anything that installs handlers of its own, as Ray does."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = [signal.signal(number, self._handle) for number in _SIGNALS]
        try:
            yield
        finally:
            for number, handler in zip(_SIGNALS, previous, strict=True):
                signal.signal(number, handler)

    def check(self) -> None:
        """Raise again, since an exception that lands in a finaliser or a C callback is swallowed."""
        if self._number is not None:
            raise Stopped(self._number)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._number is None:
            self._number = number
            raise Stopped(number)
