"""Fast rules run by Python, to find the line of a failure, or in a debugger."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from games.backends.fast.declarations import PARAMETERS
from games.game import Array


class Uncompiled:
    """The rules' methods get 64-bit copies of narrow arrays, since numba too computes in 64 bits.

    A number that the array cannot hold is an error here, where numba would silently wrap it round.
    """

    def __init__(self, rules: Any) -> None:
        self._rules = rules

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._rules, name)
        return partial(_call, name, found) if name in PARAMETERS else found


def widened(value: Any) -> Any:
    narrow = isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8
    return value.astype(np.int64) if narrow else value


def narrow_into(array: Array, values: Any, author: str) -> None:
    array[:] = values
    if len(wrong := np.flatnonzero(array != values)):
        raise ValueError(
            f"overflowing state: {author} put {values[wrong[0]]} at index {wrong[0]}, which {array.dtype} "
            "cannot hold. Give the rules a wider `dtype`"
        )


def _call(name: str, method: Callable[..., Any], *arguments: Any) -> Any:
    copies = [widened(argument) for argument in arguments]
    answer = method(*copies)
    for array, copy in zip(arguments, copies, strict=True):
        if copy is not array:
            narrow_into(array, copy, f"{name}()")
    fills = name in ("payoffs", "evaluate") and len(arguments) > 1
    if fills and answer is not None and not arguments[-1].any() and np.any(answer):
        raise ValueError(
            f"unused answer: {name}() returned {answer!r}; set them in the array that it is given"
        )
    return answer
