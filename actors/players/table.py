"""Policies as tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self, cast
from weakref import WeakKeyDictionary

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.group import Group, LineUp
from actors.players.player import Player, Policy, Uniform, normalise
from games.compilation.compiled import Compiled
from games.compilation.tables import check_table
from games.game import Array, Game, States

_ROWS_AT_ONCE = 1 << 14
_tables: WeakKeyDictionary[Policy, dict[Compiled, Array]] = WeakKeyDictionary()
_tabular: WeakKeyDictionary[Policy, dict[Compiled, "Table"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Table(Policy, Storable):
    """Plays in proportion to the weights, and uniformly where it has none. It keeps the arrays given."""

    keys: Array  # uint64 [rows] information states, ascending
    weights: Array  # [rows, actions] none negative

    def probabilities(self, game: Game, states: States) -> Array:
        keys, legal = game.keys(states), game.legal(states)
        if not len(self.keys):
            return normalise(legal)
        if np.array_equal(keys, self.keys):
            return normalise(self.weights, legal)
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return normalise(self.weights[rows] * (self.keys[rows] == keys)[:, None], legal)

    def freeze(self) -> Frozen:
        return Frozen("table", {}, {"keys": self.keys, "weights": self.weights})

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        return cls(frozen.tensors["keys"], frozen.tensors["weights"])


def tabulate(game: Compiled, policy: Policy) -> Array:
    """float64 [information states, actions], remembered for as long as a small game's policy lives."""
    known = _tables.setdefault(policy, {}) if game.small else {}
    if game not in known:
        table = np.empty(game.tree.legal.shape)
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            table[rows] = policy.probabilities(game, game.tree.node[rows])
        check_table(game.tree, table)
        known[game] = table
    return known[game]


def joint_tables(game: Compiled, seated: LineUp, seats: Iterable[int]) -> Iterator[Array]:
    """For the player in each of these seats: the one table that plays as the whole line-up of policies."""
    tables = [tabulate(game, cast(Policy, player)) for player in seated.players]
    movers = game.tree.turn[game.tree.node]
    for seat in seats:
        yield np.choose(seated.seating[seat, movers, None], tables)


def to_tabular(game: Game, player: Player) -> Player:
    """The same player at its cheapest for an actor: in a small game a table, needing no torch or solver."""
    if type(player) is Group:
        return Group(tuple(to_tabular(game, member) for member in player.members))
    if isinstance(player, Table | Uniform) or not isinstance(player, Policy):
        return player
    if not (isinstance(game, Compiled) and game.small):
        return player
    known = _tabular.setdefault(player, {})
    if game not in known:
        known[game] = Table(game.tree.keys, tabulate(game, player))
    return known[game]
