"""A Q-table: it plays greedily, can judge a search's leaves, and can be learned on from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from actors.players.frozen import Frozen
from actors.players.player import Greedy, for_mover, greedy
from actors.players.table import Table
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class ValueTable(Table, Greedy):
    """Its weights mark the best legal actions. Every action of an unseen state is worth 0."""

    q: Array  # [rows, actions] what the mover expects to win from here on
    legal: Array  # bool [rows, actions]

    @classmethod
    def from_action_values(cls, keys: Array, values: Array, legal: Array) -> Self:
        """The greedy policy of a Q-table [rows, actions], whose keys are ascending."""
        return cls(keys, greedy(values, legal), np.where(legal, values, 0), legal)

    def action_values(self, game: Game, states: States) -> Array:
        return look_up(self.keys, self.q, game.keys(states))

    def values(self, game: Game, states: States) -> Array:
        """[batch]: the first seat's expected final payoff."""
        return for_mover(game, states, self._expected(game, states))

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        seen = look_up(self.keys, self.legal, game.keys(states)).any(axis=1)
        return self.probabilities(game, states), np.where(seen, self._expected(game, states), np.nan)

    def _expected(self, game: Game, states: States) -> Array:
        """[batch]: the mover's final payoff."""
        ahead = np.where(game.legal(states), self.action_values(game, states), -np.inf).max(axis=1)
        return np.asarray(game.payoff_of(states, game.turn(states)) + ahead)

    def freeze(self) -> Frozen:
        return Frozen("value-table", {}, {"keys": self.keys, "values": self.q, "legal": self.legal})

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        return cls.from_action_values(**frozen.tensors)


def look_up(keys: Array, table: Array, wanted: Array) -> Array:
    """[wanted, columns]: rows of a table [keys, columns] whose keys are ascending; zeros for other keys."""
    if not len(keys):
        return np.zeros((len(wanted), table.shape[1]), table.dtype)
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where((keys[rows] == wanted)[:, None], table[rows], 0)
