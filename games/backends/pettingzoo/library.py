"""From a name to an environment: one of PettingZoo's, one in another package, or a user's own."""

import inspect
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, cast

from games.errors import UserError, unknown
from games.game import Game
from games.plugins.guard import guard
from games.plugins.options import build, parse_options
from games.plugins.watchdog import watchdog

SCHEME = "pettingzoo:"

_MODULE = re.compile(r"(\w+\.)+\w+_v\d+")  # as environments are named, so that no other module is run
_TEAMS = re.compile(r"\d([+/]\d)*")
_OURS = "teams", "max_moves"  # options, unless the environment has its own of that name
_LITERALS = {"true": True, "false": False, "none": None}


def is_environment(factory: Callable[..., Any]) -> bool:
    """Whether a user's class or function is meant to make one. Rules are always named by their class."""
    if not isinstance(factory, type):
        return True
    return any(base.__module__ == "pettingzoo.utils.env" for base in factory.__mro__)


def open_environment(text: str) -> tuple[Game, str]:
    """The game that follows `pettingzoo:`, and its canonical name."""
    name, _, options = (part.strip() for part in text.partition(":"))
    name = re.sub(r"-(?=v\d+$)", "_", name.replace("/", ".")).removeprefix("pettingzoo.")
    if name.lower().endswith(".py"):
        raise UserError(f"name an environment of your own without the prefix: {text}")
    watchdog.start()
    return from_factory(_factory(name), SCHEME + name, options)


def from_factory(factory: Callable[..., Any], name: str, text: str) -> tuple[Game, str]:
    """The game whose environments `factory` makes with the options in `text`, and its canonical name."""
    options, parameters = parse_options(text, name), inspect.signature(factory).parameters
    ours = {key: options.pop(key) for key in _OURS if key in options.keys() - parameters}
    others = {}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        others = {key: _literal(options.pop(key)) for key in sorted(options.keys() - parameters)}
    for key in options.keys() - parameters:
        raise UserError(f"{name}: {unknown('option', key, dict.fromkeys([*parameters, *_OURS]))}")
    create = partial(build, partial(factory, **others), name, options)
    with guard(f"{name} could not be created"):
        first, canonical = create()
        if not is_environment(type(first)):
            raise UserError(
                f"{name} gave {first!r:.80}, which is no AECEnv or ParallelEnv of PettingZoo's. "
                "Rules are named by their class"
            )
        from games.backends.pettingzoo.game import Environment  # it needs the extra

        teams, max_moves = _teams(ours.get("teams"), name), _max_moves(ours.get("max_moves"), name)
        try:
            game = Environment(lambda: create()[0], first, teams, max_moves)
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
    written = [canonical[len(name) + 1 :], *(f"{key}={value}" for key, value in (others | ours).items())]
    return game, f"{name}:{','.join(filter(None, written))}".removesuffix(":")


def _factory(name: str) -> Callable[..., Any]:
    try:
        from pettingzoo import aec_registry, parallel_registry
    except ImportError:
        raise UserError(
            "pettingzoo: games need PettingZoo 1.28 or later: pip install 'pettingzoo>=1.28' pygame-ce"
        ) from None
    specs = [*parallel_registry.values(), *aec_registry.values()]  # of two forms, the later is kept
    known = {f"{spec.namespace}.{spec.name}_v{spec.version}": spec for spec in specs if spec.namespace}
    family = name.partition(".")[0]
    if spec := known.get(name):
        if isinstance(spec.entry_point, str):
            _import(spec.entry_point.partition(":")[0], name, f"pip install 'pettingzoo[{family}]'")
        return cast(Callable[..., Any], spec.make)
    if not name:
        raise UserError("name one of PettingZoo's environments, as in pettingzoo:classic.connect_four_v3")
    if not _MODULE.fullmatch(name) or any(spec.namespace == family for spec in specs):
        raise UserError(unknown("PettingZoo environment", name, known))
    module = _import(name, name, "check the name, or install the package that has it")
    if factory := getattr(module, "env", None) or getattr(module, "parallel_env", None):
        return cast(Callable[..., Any], factory)
    raise UserError(f"{SCHEME}{name} has neither env() nor parallel_env()")


def _import(module: str, name: str, advice: str) -> Any:
    with guard(f"{SCHEME}{name} could not be imported"), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            return import_module(module)
        except ImportError as error:
            raise UserError(f"{SCHEME}{name} cannot be imported ({error}): {advice}") from None


def _literal(text: str) -> Any:
    """For a factory that takes `**kwargs`, and so names no types."""
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return _LITERALS.get(text.lower(), text)


def _teams(text: str | None, name: str) -> list[list[int]] | None:
    if text and not _TEAMS.fullmatch(text):
        raise UserError(f"{name}: teams lists the seats of each team, as in teams=0+2/1+3, not {text!r}")
    return [list(map(int, team.split("+"))) for team in text.split("/")] if text else None


def _max_moves(text: str | None, name: str) -> int | None:
    if text and not (text.isdecimal() and int(text)):
        raise UserError(f"{name}: max_moves must be a count from 1, not {text!r}")
    return int(text) if text else None
