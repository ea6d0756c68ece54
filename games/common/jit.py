"""The one place that sets how numba compiles kernels.

numba's cache does not notice an edit to a callee in another file, so kernels that call each other
stay in one file.
"""

import logging
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.extending import intrinsic

from games.common.cache import cache_directory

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


_notice, _unwarned = _Notice(), threading.Lock()
event.register("numba:compile", _notice)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A full disk or a damaged file costs only time. numba's own cache lets their errors through."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            return self._forget()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._forget()
            if _unwarned.acquire(blocking=False):
                logging.getLogger("selfplay").warning(
                    "cannot cache kernels in %s, so the next run compiles them again: %s",
                    self.cache_path,
                    error,
                )

    def _forget(self) -> None:
        """The index is written before the data, so it may now name a file that holds an older kernel."""
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


class _ByName(caching._CacheLocator):  # type: ignore[misc]
    """In our cache folder, where nothing goes out of date."""

    def get_cache_path(self) -> str:
        return str(cache_directory() / "kernels")

    def get_source_stamp(self) -> None:
        return None

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_ByName":
        return cls()


class _KeyedCache(_Cache):
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_ByName,)


def kernel(function: F) -> F:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    return _cached(function, _Cache)


def inlined(function: F) -> F:
    """A part of a kernel that allocates nothing, and so need not count references to its arrays."""
    return cast(F, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True)(function))


def keyed_kernel(function: Any) -> Any:
    """A `kernel` with no file of its own, whose `__qualname__` holds a hash of all that it depends on."""
    return _cached(function, _KeyedCache)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """In a kernel, `prefetch(array, index)` starts to load that element into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        held = context.make_array(array)(context, builder, values[0])
        at = context.cast(builder, values[1], index, numba.intp)
        address = builder.bitcast(
            cgutils.get_item_pointer(context, builder, array, held, [at]), cgutils.voidptr_t
        )
        hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # to be written, kept close, and not code
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *hints]
        )

    return numba.void(array, index), generate


def _cached(function: F, cache: type[_Cache]) -> F:
    compiled = numba.njit(nogil=True)(function)
    try:
        compiled._cache = cache(function)  # as `cache=True` does
    except RuntimeError:  # nowhere to write a cache: a read-only install and home
        _notice.text = "compiling kernels, as every run will until NUMBA_CACHE_DIR names a writable folder"
    return cast(F, compiled)
