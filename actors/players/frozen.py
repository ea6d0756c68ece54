"""Players as plain data, for storing as members."""

import json
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, NamedTuple, Self

from actors.players.player import Player
from games.common.hashing import digest
from games.compatibility import renamed_methods
from games.errors import UserError
from games.game import Array, Game

KINDS = {
    "table": "actors.players.table:Table",
    "value-table": "actors.players.value_table:ValueTable",
    "afterstates": "actors.search.afterstate_players:ValuePlayer",
    "shaped-afterstates": "actors.search.afterstate_players:AfterstatePlayer",
    "mixture": "actors.players.mixture:Mixture",
    "member-mixture": "actors.players.member_mixture:MemberMixture",
    "by-history": "actors.players.history:HistoryPlayer",
    "network": "actors.networks.policy:NetworkPolicy",
    "policy-value": "actors.alphazero.players:PolicyValue",
}
"""The stored name of each storable player. Imported on demand, since some need torch."""


@renamed_methods(thaw="to_player")
class Frozen(NamedTuple):
    kind: str
    settings: dict[str, Any]  # JSON: how the tensors are played
    tensors: dict[str, Array]

    def hash(self) -> str:
        return digest(self.tensors, json.dumps([self.kind, self.settings], sort_keys=True))

    def to_player(self) -> "Storable":
        if self.kind not in KINDS:
            raise UserError(f"a player of kind {self.kind!r} needs a newer selfplay-league")
        module, _, name = KINDS[self.kind].partition(":")
        cls: type[Storable] = getattr(import_module(module), name)
        return cls.from_frozen(self)


@renamed_methods(thaw="from_frozen", varied="with_options")
class Storable(Player, ABC):
    @abstractmethod
    def freeze(self) -> Frozen: ...

    @classmethod
    @abstractmethod
    def from_frozen(cls, frozen: Frozen) -> Self: ...

    def with_options(self, game: Game) -> Player:
        """As `MEMBER:key=value` plays it. Each option is a keyword parameter that an override adds."""
        return self
