"""The source of one method of a user's game, for an export's manual. The rest of their code stays theirs."""

import ast
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from games.compilation.compiled import source_of
from games.game import Game
from games.plugins.frames import MODULE_PREFIX
from games.plugins.user_code import UserCode


def quote(game: Game, *names: str) -> dict[str, str | None]:
    """`source` is that of the first of these methods that the rules have. `source_note` is never empty."""
    if game.forward_only:
        return unquoted("the input is the environment's own observation")
    if game.identity.source is None or not UserCode.is_reference(game.name):
        return unquoted(f"{game.name} is not a game of your own; this section describes it in words")
    rules = getattr(source_of(game), "rules", source_of(game))
    name = next((name for name in names if hasattr(rules, name)), None)
    if name is None:
        return unquoted(f"the rules have no {' or '.join(names)} method")
    files = UserCode.read(game.name, game.identity.source).bundle.files
    found = {} if name in getattr(rules, "__dict__", ()) else dict(_definitions(type(rules), name, files))
    if not found:
        return unquoted(
            f"{type(rules).__name__}.{name} is not a `def` whose source can be read. Port it from the rules "
            "themselves, and check the port against `tests`"
        )
    note = f"`source` quotes {', and then '.join(found)}, without any other code that is called."
    return {"source": "\n\n".join(found.values()), "source_note": note}


def unquoted(reason: str) -> dict[str, str | None]:
    return {"source": None, "source_note": f"No source is quoted, because {reason}."}


def _definitions(cls: type, name: str, files: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Full names and sources: of the method in force, and then of those that it overrides and calls."""
    for owner in (each for each in cls.__mro__ if name in vars(each)):
        method = _method(owner, name, files) or _function(vars(owner)[name], files)
        if method is None:
            return
        yield f"{owner.__name__}.{name}", ast.unparse(method)
        if not any(isinstance(node, ast.Attribute) and node.attr == name for node in ast.walk(method)):
            return


def _method(owner: type, name: str, files: dict[str, str]) -> ast.FunctionDef | None:
    classes = (node for node in ast.walk(_parsed(owner.__module__, files)) if isinstance(node, ast.ClassDef))
    return _last(name, [node for cls in classes if cls.name == owner.__name__ for node in cls.body])


def _function(value: Any, files: dict[str, str]) -> ast.FunctionDef | None:
    """A module's function that a class took as a method, by `observe = planes`."""
    function = inspect.unwrap(value)
    if not inspect.isfunction(function) or function.__qualname__ != function.__name__:
        return None
    return _last(function.__name__, _parsed(function.__module__, files).body)


def _last(name: str, body: list[ast.stmt]) -> ast.FunctionDef | None:
    return next((n for n in reversed(body) if isinstance(n, ast.FunctionDef) and n.name == name), None)


def _parsed(module: str, files: dict[str, str]) -> ast.Module:
    """Empty if it has no source. A user's is taken as it was stored, since their file may have changed."""
    try:
        loaded = sys.modules[module]
        if not module.startswith(MODULE_PREFIX):
            return ast.parse(inspect.getsource(loaded))
        return ast.parse(files[str(loaded.__file__).split(">/", 1)[-1]])  # a bundle's are <code HASH>/PATH
    except (KeyError, OSError, TypeError):
        return ast.Module([], [])
