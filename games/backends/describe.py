"""Canonical text for a Python state.

`repr` will not do: sets print in an order that changes between processes, plain objects print
their address, and a custom `__repr__` may leave fields out.
"""

from collections import deque
from enum import Enum
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

_PLAIN = frozenset({int, float, bool, str, bytes, type(None)})
_SEQUENCES = (tuple, list, deque)


def describe(state: Any) -> str:
    """Text that is equal exactly when the states are. A string stands for itself."""
    try:
        return state if type(state) is str else _text(state)
    except RecursionError:
        raise ValueError("a state contains itself, or a long chain of others; leave such links out") from None


def _text(value: Any) -> str:
    kind: Any = type(value)
    if kind in _PLAIN:
        return repr(value)
    if kind in _SEQUENCES:
        return _items(value)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, type | FunctionType):
        return value.__qualname__
    fields = {name: getattr(value, name, None) for name in _slots(kind)} | getattr(value, "__dict__", {})
    listed = f"({', '.join([f'{name}={_text(fields[name])}' for name in sorted(fields)])})"
    if (contents := _contents(value)) is not None:
        return contents + listed if fields else contents  # a list's subclass may have attributes too
    if not fields and kind.__repr__ is not object.__repr__:
        return repr(value)
    return f"{kind.__name__}{listed}"


def _items(values: Any) -> str:
    if _PLAIN.issuperset(map(type, values)):
        return repr(tuple(values))
    return f"({', '.join(map(_text, values))})"


def _contents(value: Any) -> str | None:
    """What a container, an array, a number or a string holds; None for any other object."""
    if isinstance(value, _SEQUENCES):
        return type(value).__name__ + _items(value)  # a class per phase of a game is common
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(_text, value)))}}}"
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{_text(key)}: {_text(item)}' for key, item in value.items()))}}}"
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    return repr(value) if isinstance(value, int | float | str) else None


@cache
def _slots(kind: type) -> list[str]:
    declared = [getattr(cls, "__slots__", ()) for cls in kind.__mro__]
    names = [name for slots in declared for name in ([slots] if isinstance(slots, str) else slots)]
    return [name for name in names if name not in ("__dict__", "__weakref__")]
