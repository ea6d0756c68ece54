"""Players as plain data, for storing as members."""

import json
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, NamedTuple, Self

from actors.players.player import Player
from games.common.hashing import digest
from games.errors import UserError
from games.game import Array, Game

KINDS = {
    "table": "actors.players.table:Table",
    "value-table": "actors.players.value_table:ValueTable",
    "afterstates": "actors.search.afterstate_players:ValuePlayer",
    "shaped-afterstates": "actors.search.afterstate_players:AfterstatePlayer",
    "mixture": "actors.players.mixture:Mixture",
    "by-history": "actors.players.history:ByHistory",
    "network": "actors.networks.policy:NetworkPolicy",
    "policy-value": "actors.alphazero.players:PolicyValue",
}
"""The stored name of each storable player. Imported on demand, since some need torch."""


class Frozen(NamedTuple):
    kind: str
    settings: dict[str, Any]  # JSON: how the tensors are played
    tensors: dict[str, Array]

    def hash(self) -> str:
        return digest(self.tensors, json.dumps([self.kind, self.settings], sort_keys=True))

    def thaw(self) -> "Storable":
        if self.kind not in KINDS:
            raise UserError(f"a player of kind {self.kind!r} needs a newer selfplay-league")
        module, _, name = KINDS[self.kind].partition(":")
        cls: type[Storable] = getattr(import_module(module), name)
        return cls.thaw(self)


class Storable(Player, ABC):
    @abstractmethod
    def freeze(self) -> Frozen: ...

    @classmethod
    @abstractmethod
    def thaw(cls, frozen: Frozen) -> Self: ...

    def varied(self, game: Game) -> Player:
        """As `MEMBER:key=value` plays it. Each option is a keyword parameter that an override adds."""
        return self
