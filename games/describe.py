"""Canonical text for a Python state.

`repr` will not do: sets print in an order that changes between processes, plain objects print
their address, and a custom `__repr__` may leave fields out.
"""

from enum import Enum
from typing import Any

import numpy as np

_PLAIN = frozenset({int, float, bool, str, bytes, type(None)})


def describe(state: Any) -> str:
    """Text that is equal exactly when the states are. A string stands for itself."""
    return state if type(state) is str else _text(state)


def _text(value: Any) -> str:
    if type(value) in _PLAIN:
        return repr(value)
    if isinstance(value, tuple | list):
        if _PLAIN.issuperset(map(type, value)):
            return repr(tuple(value))
        return f"({', '.join(map(_text, value))})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(_text, value)))}}}"
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{_text(key)}: {_text(item)}' for key, item in value.items()))}}}"
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    if isinstance(value, Enum):
        return value.name
    slots = [name for cls in type(value).__mro__ for name in getattr(cls, "__slots__", ())]
    fields = {name: getattr(value, name, None) for name in slots} | getattr(value, "__dict__", {})
    if not fields:
        return repr(value)
    return f"({', '.join(f'{name}={_text(item)}' for name, item in sorted(fields.items()))})"
