"""Keeps what earlier releases offered working under its former name."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED_MODULES = {
    "actors.baselines": ["actors.opponents.baselines"],
    "actors.jobs": ["actors.rollouts.jobs"],
    "actors.minimax": ["actors.opponents.minimax"],
    "actors.player": ["actors.players.player"],
    "actors.recorders": ["actors.rollouts.recorders"],
    "actors.table": ["actors.players.table"],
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
