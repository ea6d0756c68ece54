"""Keeps what earlier releases offered working under its former name."""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any, TypeVar

C = TypeVar("C", bound=type)

MOVED_MODULES = {
    "actors.baselines": ["actors.opponents.baselines"],
    "actors.jobs": ["actors.rollouts.jobs"],
    "actors.minimax": ["actors.opponents.minimax"],
    "actors.player": ["actors.players.player"],
    "actors.recorders": ["actors.rollouts.recorders"],
    "actors.rollouts.progress": ["actors.progress"],
    "actors.search.mnk": ["games.builtin.mnk_search"],
    "actors.table": ["actors.players.table"],
    "games.exact.bitboard_solver": ["games.builtin.connect_four_bitboards"],
    "games.exact.connect_four": ["games.builtin.connect_four_solver"],
    "league.arena": ["league.evaluation.arena"],
    "league.matches": ["league.evaluation.matches"],
    "league.run": ["league.storage.run"],
    "learners.network": ["learners.common.network", "learners.common.network_settings"],
    "learners.rows": ["learners.common.rows"],
    "learners.schedules": ["learners.common.schedules"],
}
"""Modules that a manual or an example named, or that held a public class, and where their contents are."""


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED_MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        for home in map(import_module, MOVED_MODULES[module.__name__]):
            vars(module).update((name, value) for name, value in vars(home).items() if name[0] != "_")


def forward_moved_modules() -> None:
    sys.meta_path.append(_Forwarder())


def renamed_methods(**new_names: str) -> Callable[[C], C]:
    """`@renamed_methods(old="new")`: either name may be called, and a subclass may override either."""

    def link(cls: type) -> None:
        for pair in new_names.items():
            nearest = next((vars(base) for base in cls.__mro__ if vars(base).keys() & set(pair)), None)
            if nearest and len(defined := nearest.keys() & set(pair)) == 1:
                method = nearest[defined.pop()]
                for name in pair:
                    setattr(cls, name, method)

    def decorate(cls: Any) -> Any:
        def on_subclass(subclass: type, /, **options: Any) -> None:
            super(cls, subclass).__init_subclass__(**options)
            link(subclass)

        cls.__init_subclass__ = classmethod(on_subclass)
        link(cls)
        return cls

    return decorate


def renamed_fields(**new_names: str) -> Callable[[C], C]:
    """`@renamed_fields(old="new")` on a dataclass or a named tuple: either name may be read or given."""

    def accepting_old(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any, **fields: Any) -> Any:
            for old in fields.keys() & new_names.keys():
                fields[new_names[old]] = fields.pop(old)
            return method(*arguments, **fields)

        return call

    def decorate(cls: Any) -> Any:
        for name in ("__new__", "_replace") if issubclass(cls, tuple) else ("__init__",):
            setattr(cls, name, accepting_old(getattr(cls, name)))
        for old, new in new_names.items():
            setattr(cls, old, property(attrgetter(new)))
        return cls

    return decorate
