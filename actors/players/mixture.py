"""A hidden draw among pure strategies, made once per game and seat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.player import Policy, normalise
from actors.players.table import Table
from games.compilation.compiled import Compiled
from games.exact.sequence_form import realisation
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class Mixture(Policy, Storable):
    """For games with perfect recall. Each component plays one seat, and lists the moves that it can make.

    In each information state, the chance of an action is the weight of the components that go there and
    take it, over that of all that go there. Against any opponent, every line of play is then exactly as
    likely as if one component had been drawn at the start (Kuhn 1953). Where none goes, it is uniform.
    """

    keys: Array  # uint64 [rows] the information states that any component goes to, ascending
    actions: int
    moves: Array  # `row * actions + action`; component c's are `first[c]` to `first[c + 1]`
    first: Array  # [components + 1]
    shares: Array  # [components] the chance of being drawn; each seat's sum to 1
    _table: Table = field(init=False, repr=False)

    def __post_init__(self) -> None:
        shares = np.repeat(self.shares, np.diff(self.first))
        weights = np.bincount(self.moves, shares, len(self.keys) * self.actions)
        object.__setattr__(self, "_table", Table(self.keys, weights.reshape(-1, self.actions)))

    @classmethod
    def of(cls, game: Compiled, strategies: Sequence[Array], shares: Array) -> Self:
        """`strategies` are as `pure_strategies` gives them. Those without a share are left out."""
        kept = [strategy for strategy, share in zip(strategies, shares, strict=True) if share]
        infos, actions = np.divmod(np.concatenate(kept).astype(np.int64), game.actions)
        used = np.bincount(infos, minlength=len(game.tree.keys)) > 0
        moves = (np.cumsum(used) - 1)[infos] * game.actions + actions
        return cls(
            game.tree.keys[used],
            game.actions,
            moves.astype(np.min_scalar_type(moves.max(initial=0))),
            np.cumsum([0, *map(len, kept)]),
            shares[shares != 0],
        )

    def probabilities(self, game: Game, states: States) -> Array:
        return self._table.probabilities(game, states)

    def freeze(self) -> Frozen:
        tensors = {"keys": self.keys, "moves": self.moves, "first": self.first, "shares": self.shares}
        return Frozen("mixture", {"actions": self.actions}, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        return cls(actions=frozen.settings["actions"], **frozen.tensors)


def own_reach(game: Compiled, table: Array) -> Array:
    """[information states, actions]: the chance that a seat's own choices lead to each, and take it.

    It reads only what each player remembers of its own play, and nothing of payoffs or chance.
    """
    return realisation(game.sequences, table)[:-1].reshape(table.shape)


def pure_strategies(game: Compiled, choice: Array) -> tuple[Array, Array]:
    """Each seat's sequences, ascending, when it takes the action `choice` [information states]."""
    table = np.zeros(game.tree.legal.shape)
    table[np.arange(len(table)), choice] = 1
    played = np.flatnonzero(own_reach(game, table)).astype(np.int32)
    seats = game.sequences.seat[played // game.actions]
    return played[seats == 0], played[seats == 1]


def mixed_table(game: Compiled, tables: Iterable[Array], weights: Array) -> Array:
    """The table that plays as a hidden draw among these does, for a game with perfect recall.

    `weights` [2, tables] are each seat's chances of drawing each. Where no table that a seat may draw would
    have gone, as after a forced opening, it plays their weighted mean.
    """
    reached, mean = np.zeros((2, *game.tree.legal.shape))
    for table, by_seat in zip(tables, weights.T, strict=True):
        shares = by_seat[game.sequences.seat][:, None]
        reached += shares * own_reach(game, table)
        mean += shares * table
    return normalise(np.where(reached.any(axis=1, keepdims=True), reached, mean))
