"""A table that also knows what its states are worth, so that it can judge a search's leaves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from actors.frozen import Frozen
from actors.player import greedy
from actors.table import Table
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class ValueTable(Table):
    ahead: Array  # [rows] what the mover expects to win from here on

    @classmethod
    def from_action_values(cls, keys: Array, values: Array, legal: Array) -> Self:
        """The greedy policy of a Q-table [rows, actions], whose keys are ascending."""
        best = np.where(legal, values, -np.inf).max(axis=1)
        return cls(keys, greedy(values, legal), np.where(legal.any(axis=1), best, 0))

    def values(self, game: Game, states: States) -> Array:
        """[batch]: the first seat's expected final payoff; nothing more is expected of an unseen state."""
        if not len(self.keys):
            return game.payoff(states)
        keys = game.keys(states)
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        ahead = np.where(self.keys[rows] == keys, self.ahead[rows], 0)
        return np.asarray(game.payoff(states) + ahead * (1 - 2 * game.turn(states)))

    def freeze(self) -> Frozen:
        return Frozen("value-table", {}, {"keys": self.keys, "weights": self.weights, "ahead": self.ahead})

    @classmethod
    def thaw(cls, frozen: Frozen) -> Self:
        return cls(**frozen.tensors)
