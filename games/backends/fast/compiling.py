"""Compiles an ordinary object's methods with numba, with all the functions that they call.

numba treats a module's attributes as constants, so a module stands in for `self`. A game's options are
therefore as fast as literals, and its author needs no decorators.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from games.backends.describe import describe
from games.common.jit import keyed_kernel

_KNOWN_TO_NUMBA = sys.stdlib_module_names | {"numpy", "numba"}


class CompiledMethods:
    """Each of `kernels` is compiled when first called, and cached under `digest`.

    The digest covers the bytecode of every function that is reached, in any file, and every constant that
    they read. `parts` are the objects among `owner`'s attributes whose methods are called too.
    """

    def __init__(self, owner: Any, methods: Iterable[str], parts: Iterable[Any] = ()) -> None:
        self._parts, self._hash = [owner, *parts], hashlib.sha256(Path(__file__).read_bytes())
        self._names = set(methods)  # every name that the code mentions
        self._stand_ins: list[tuple[Any, ModuleType]] = []
        self._converted: dict[int, tuple[Any, Any]] = {}  # by id: the original, kept alive, and the result
        self._functions: list[FunctionType] = []
        root = self._convert(owner)
        while self._fill_stand_ins():
            pass
        self.digest = self._hash.hexdigest()[:32]
        # Cached machine code refers to functions by name, so two games' names must never be alike.
        for number, function in enumerate(self._functions):
            function.__qualname__ = f"{function.__name__}_{number}_{self.digest}"
        self.kernels = {name: keyed_kernel(getattr(root, name).py_func) for name in methods}
        self.files = {function.__code__.co_filename for function in self._functions} - {"<string>"}

    def _fill_stand_ins(self) -> bool:
        """Whether there was anything to add."""
        known = len(self._names), len(self._stand_ins)
        for original, stand_in in list(self._stand_ins):
            for name in sorted(self._names - vars(stand_in).keys()):
                if hasattr(original, name):
                    setattr(stand_in, name, self._named(name, getattr(original, name)))
        return known != (len(self._names), len(self._stand_ins))

    def _named(self, name: str, value: Any) -> Any:
        self._note(name)
        return self._convert(value)

    def _convert(self, value: Any) -> Any:
        value = value.py_func if is_jitted(value) else value
        if id(value) in self._converted:
            self._note(list(self._converted).index(id(value)))
            return self._converted[id(value)][1]
        if isinstance(value, MethodType) and id(value.__self__) in self._converted:
            return self._bind(value)
        if isinstance(value, FunctionType) and _needs_compiling(value, value.__module__):
            return self._compile(value)
        if any(value is part for part in self._parts) or (
            isinstance(value, ModuleType) and _needs_compiling(value, value.__name__)
        ):
            self._stand_ins.append((value, stand_in := ModuleType(type(value).__name__)))
            self._converted[id(value)] = value, stand_in
            return stand_in
        if isinstance(value, list | range | np.ndarray):  # numba takes a constant array, but no constant list
            with suppress(ValueError):  # nor a ragged one, as it says if that is used
                value = np.array(value, order="C")
        self._note(_text(value))
        return value

    def _compile(self, function: FunctionType) -> Any:
        code, cells = function.__code__, [CellType() for _ in function.__closure__ or ()]
        scope: dict[str, Any] = {"__name__": __name__}  # numba imports a cached function's module
        copy = FunctionType(code, scope, None, function.__defaults__, tuple(cells))
        self._converted[id(function)] = function, (compiled := self._jit(copy))
        names: set[str] = set()
        for part in _nested(code):
            constants = [each for each in part.co_consts if not isinstance(each, CodeType)]
            self._note((part.co_code, part.co_names, part.co_varnames, part.co_argcount, describe(constants)))
            names.update(part.co_names)
        self._note(_text(function.__defaults__))
        self._names |= names
        for name in sorted(names & function.__globals__.keys()):
            scope[name] = self._named(name, function.__globals__[name])
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._convert(original.cell_contents)
        return compiled

    def _bind(self, method: MethodType) -> Any:
        """A function with the method's own parameters, so that they can be given by name."""
        listed = ", ".join(inspect.signature(method).parameters)
        owner, function = self._convert(method.__self__), self._convert(method.__func__).py_func
        # The method is pasted in, or it would be compiled twice. Its errors then need its globals here.
        scope = {**function.__globals__, "_self": owner, "_method": numba.njit(inline="always")(function)}
        exec(f"def bound({listed}): return _method(_self, {listed})", scope)
        scope["bound"].__defaults__ = method.__func__.__defaults__
        return self._jit(scope["bound"])

    def _jit(self, function: FunctionType) -> Any:
        self._functions.append(function)
        unused = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # half of the time to compile
        return numba.njit(boundscheck=True, forceinline=True, **unused)(function)

    def _note(self, value: Any) -> None:
        self._hash.update(f"{value!r}|".encode())


def _needs_compiling(value: Any, module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _KNOWN_TO_NUMBA and not hasattr(value, "has_overload")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _text(value: Any) -> str:
    """Equal where numba would compile the value alike. Those that it refuses need only their type."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({','.join(map(_text, value))})"
    if isinstance(value, type):
        return f"{value.__qualname__}{getattr(value, '__members__', '')}{getattr(value, '_fields', '')}"
    if isinstance(value, int | float | complex | str | bytes | slice | Enum | np.dtype | numba.types.Type):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))
