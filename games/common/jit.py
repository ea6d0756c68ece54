"""The one place that sets how numba compiles kernels.

numba's cache does not notice an edit to a callee in another file, so kernels that call each other
stay in one file.
"""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., object])


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains, once, the pause while numba compiles. Loading a kernel from its cache is no such event."""

    def __init__(self) -> None:
        self._unsaid = threading.Lock()
        self.text = "compiling kernels, which later runs will find cached"

    def on_start(self, compiling: event.Event) -> None:
        if self._unsaid.acquire(blocking=False):
            logging.getLogger("selfplay").info(self.text)

    def on_end(self, compiled: event.Event) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)


def kernel(function: F) -> F:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # nowhere to write a cache: a read-only install and home
        _notice.text = "compiling kernels, as every run will until NUMBA_CACHE_DIR names a writable folder"
        return cast(F, numba.njit(nogil=True)(function))
