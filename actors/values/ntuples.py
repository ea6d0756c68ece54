"""N-tuple networks (Lucas 2008): a board's value is a sum of weights, each picked by what a few cells hold.

A tuple is read in every turning and flipping that leaves the rules as they are, and all its images share
one table. With two players there is a table for each seat to move.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from actors.values.functions import ValueFunction
from games.builtin.mnk import MnkGame
from games.builtin.twenty_forty_eight import TwentyFortyEight
from games.common.jit import kernel
from games.compilation.compiled import Compiled, source_of
from games.game import Array, Game, States

Tuples = Sequence[Sequence[int]]
"""Cells are numbered row by row from the top left."""

PLAYABLE = 3  # under gravity, the cell that a column's next stone fills; 0 is empty, and 1 and 2 are stones

_TILES = 16  # exponents that 2048's tuples tell apart; the two above 32,768 count as that
_LONGEST_LINE = 6
_MOST_WEIGHTS = 1 << 26
_MOST_TUPLES = 1 << 10


@dataclass(frozen=True, eq=False)
class NTuples(ValueFunction):
    """A board picks the weights at `offsets + board @ strides`: one lookup for each image of each tuple."""

    kind = "ntuples"

    strides: Array  # int32 [columns, lookups]
    offsets: Array  # int32 [lookups]
    weights: Array  # float32
    squash: bool  # the sum goes through tanh, for payoffs from -1 to 1

    @classmethod
    def blank(cls, game: Game, tuples: Tuples | None, squash: bool) -> Self:
        """With the game's usual tuples, unless others are given. All must have passed `refusal`."""
        tuples, images, radix = tuples or _usual_tuples(game), _symmetries(game), _radix(game)
        strides = np.zeros((len(tuples), len(images), images.shape[1] + game.players - 1), np.int32)
        for own, cells in zip(strides, tuples, strict=True):
            np.put_along_axis(own, images[:, cells], radix ** np.arange(len(cells)), axis=1)
            own[:, images.shape[1] :] = radix ** len(cells)
        sizes = np.array([game.players * radix ** len(cells) for cells in tuples])
        offsets = np.repeat(sizes.cumsum() - sizes, len(images)).astype(np.int32)
        by_column = np.ascontiguousarray(strides.reshape(len(offsets), -1).T)
        return cls(by_column, offsets, np.zeros(sizes.sum(), np.float32), squash)

    @staticmethod
    def features(game: Game, states: States) -> Array:
        """uint8 [batch, columns]: a column for each cell, and with two players one for the seat to move."""
        if isinstance(game, Compiled):
            return NTuples.features(game.source, game.origins(states))
        if isinstance(game, TwentyFortyEight):
            return np.minimum(game.tiles(states), _TILES - 1)
        assert isinstance(game, MnkGame)
        return _boards(game.stones(states), game.turn(states), game.slots, PLAYABLE * game.gravity)

    def __call__(self, inputs: Array) -> Array:
        sums = _sums(self.strides, self.offsets, self.weights, inputs)
        return np.tanh(sums) if self.squash else sums

    def lookups(self, inputs: Array) -> Array:
        """int32 [batch, lookups]: which weights each board picks."""
        return _lookups(self.strides, self.offsets, inputs)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = {"strides": self.strides, "offsets": self.offsets, "weights": self.weights}
        return {"squash": self.squash}, tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls(**tensors, squash=settings["squash"])


def refusal(game: Game, tuples: Tuples | None = None) -> str | None:
    """Why these tuples, or the usual ones, cannot be laid over the game."""
    if not isinstance(source_of(game), MnkGame | TwentyFortyEight):
        return "n-tuples need the board of 2048, connect_four or mnk; use function=table or function=network"
    if tuples is None:
        return None
    if not 1 <= len(tuples) <= _MOST_TUPLES:
        return f"there must be from 1 to {_MOST_TUPLES:,} tuples, not {len(tuples):,}"
    board = range(_symmetries(game).shape[1])
    for cells in tuples:
        if not cells or len(set(cells).intersection(board)) < len(cells):
            return f"a tuple names distinct cells from 0 to {board[-1]}, and one is {list(cells)}"
    if sum(game.players * _radix(game) ** len(cells) for cells in tuples) > _MOST_WEIGHTS:
        return f"these tuples need more than {_MOST_WEIGHTS:,} weights; use fewer or shorter ones"
    return None


def _usual_tuples(game: Game) -> Tuples:
    """For k in a row: the winning lines and the blocks of 2×3 and 2×4 cells, less each other's images."""
    source = source_of(game)
    if not isinstance(source, MnkGame):
        return (0, 1, 2, 3, 4), (4, 5, 6, 7, 8), (0, 1, 2, 4, 5), (4, 5, 6, 8, 9)
    grid, length = np.arange(source.slots.size).reshape(source.rows, -1), min(source.k, _LONGEST_LINE)
    shapes = list(sliding_window_view(source.windows, length, axis=1).reshape(-1, length))
    for block in ((2, 3), (3, 2), (2, 4), (4, 2)):
        if (np.array(block) <= grid.shape).all():
            shapes += list(sliding_window_view(grid, block).reshape(-1, block[0] * block[1]))
    images = _symmetries(game)
    return sorted({min(map(tuple, np.sort(images[:, cells]).tolist())) for cells in shapes})


def _symmetries(game: Game) -> Array:
    """[symmetries, cells]. Both kinds of board are observed as planes, so the first plane has them."""
    source = source_of(game)
    return game.symmetries().observations[:, : source.slots.size if isinstance(source, MnkGame) else 16]


def _radix(game: Game) -> int:
    source = source_of(game)
    return PLAYABLE + source.gravity if isinstance(source, MnkGame) else _TILES


@kernel
def _boards(stones: Array, turns: Array, slots: Array, playable: int) -> Array:
    boards = np.zeros((len(stones), slots.size + 1), np.uint8)
    for i in range(len(stones)):
        boards[i, -1] = turns[i]
        for action in range(len(slots)):
            for height in range(slots.shape[1]):
                cell = slots[action, height]
                held = stones[i, 0, cell] + 2 * stones[i, 1, cell]
                boards[i, cell] = held or playable
                if not held:
                    break
    return boards


@kernel
def _lookups(strides: Array, offsets: Array, boards: Array) -> Array:
    """Each board's from the last one's, since in a search or a game they differ in few cells."""
    lookups, picked = np.empty((len(boards), len(offsets)), np.int32), offsets.copy()
    for i in range(len(boards)):
        for column in range(len(strides)):
            change = np.int32(boards[i, column]) - np.int32(boards[i - 1, column] if i else 0)
            if change != 0:
                for lookup in range(len(offsets)):
                    picked[lookup] += change * strides[column, lookup]
        for lookup in range(len(offsets)):
            lookups[i, lookup] = picked[lookup]
    return lookups


@kernel
def _sums(strides: Array, offsets: Array, weights: Array, boards: Array) -> Array:
    """In float64, which holds a sum of float32s all but exactly: so mirror images tie."""
    sums = np.zeros(len(boards))
    for start in range(0, len(boards), 64):
        lookups = _lookups(strides, offsets, boards[start : start + 64])
        for i in range(len(lookups)):
            total = 0.0
            for lookup in range(len(offsets)):
                total += weights[np.uint32(lookups[i, lookup])]
            sums[start + i] = total
    return sums
