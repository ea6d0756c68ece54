"""The one place that sets how numba compiles kernels.

numba's cache does not notice an edit to a callee in another file, so kernels that call each other
stay in one file.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # nowhere to write a cache: a read-only install and home
        return cast(F, numba.njit(nogil=True)(function))
