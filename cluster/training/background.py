"""Work beside the training loop, in a thread that takes turns with it.

Only one of the two runs at a time, and the other gets its turn when that one waits, as for actors or a disk.
So games and users' code need not be thread-safe, and neither disturbs the other's global generators.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Generic, TypeVar

from actors.progress import listening
from games.plugins.watchdog import watchdog

T = TypeVar("T")


class _Cancelled(BaseException):
    """It is no `Exception`, which a user's code might swallow."""


class _Turns:
    """A lock that is handed on in the order that it was asked for."""

    def __init__(self) -> None:
        self._queue = deque([threading.current_thread()])
        self._changed = threading.Condition()
        self.cancelled: threading.Thread | None = None

    def take(self) -> None:
        with self._changed:
            self._queue.append(own := threading.current_thread())
            self._changed.wait_for(lambda: self._queue[0] is own)
        if self.cancelled is own:
            raise _Cancelled

    def give(self) -> None:
        with self._changed, suppress(ValueError):  # a signal may have cut `take` short
            self._queue.remove(threading.current_thread())
            self._changed.notify_all()


_turns: ContextVar[_Turns | None] = ContextVar("turns", default=None)


@contextmanager
def waiting() -> Iterator[None]:
    """For a block that touches nothing which the other thread uses. Without one, it does nothing."""
    if (turns := _turns.get()) is None:
        yield
        return
    try:
        turns.give()
        yield
    finally:
        turns.take()


def take_turns() -> None:
    """Let the other thread run, if it is ready to."""
    with waiting():
        pass


class Background(Generic[T]):
    """It starts at the caller's next wait. The caller must end with `result` or `cancel`."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._turns, self._future = _Turns(), Future[T]()
        self.cpu_seconds = 0.0  # that it took, once it is done
        _turns.set(self._turns)
        self._thread = threading.Thread(target=copy_context().run, args=(self._run, work), daemon=True)
        self._thread.start()

    def done(self) -> bool:
        return self._future.done()

    def result(self) -> T:
        self._join()
        return self._future.result()

    def cancel(self) -> None:
        """It ends at its next wait."""
        self._turns.cancelled = self._thread
        self._join()

    def _join(self) -> None:
        _turns.set(None)
        self._turns.give()
        self._future.exception()

    def _run(self, work: Callable[[], T]) -> None:
        watchdog.essential.add(threading.get_ident())
        try:
            self._turns.take()
            with listening(None):  # its games are not training's
                result = work()
            self.cpu_seconds = time.thread_time()
            self._future.set_result(result)
        except BaseException as error:
            self._future.set_exception(error)
        finally:
            watchdog.essential.discard(threading.get_ident())
            self._turns.give()
