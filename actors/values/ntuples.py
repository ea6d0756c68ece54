"""N-tuple networks (Lucas 2008): a board's value is a sum of weights, each picked by what a few cells hold.

A tuple is read in every turning and flipping that leaves the rules as they are, and all its images share
one table. With two players there is a table for each seat to move.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from actors.values.functions import ValueFunction
from games import geometry
from games.capabilities import TupleWeights
from games.common.jit import kernel
from games.compilation.compiled import source_of
from games.game import Array, Game, States
from games.spec import across_planes, bad_tuples

Tuples = Sequence[Sequence[int]]
"""Cells are numbered row by row from the top left."""

_LINE = 4  # cells of the usual lines, where the game is not one of k in a row
_MOST_KINDS = 256
MOST_WEIGHTS = 1 << 26


@dataclass(frozen=True, eq=False)
class NTuples(ValueFunction):
    """A board picks the weights at `offsets + board @ strides`: one lookup for each image of each tuple."""

    kind = "ntuples"

    strides: Array  # int32 [columns, lookups]
    offsets: Array  # int32 [lookups]
    weights: Array  # float32
    squash: bool  # the sum goes through tanh, for payoffs from -1 to 1
    cell_kinds: int | None = None  # if fewer than the game's, a cell of a later kind counts as the last

    @classmethod
    def blank(cls, game: Game, tuples: Tuples | None, squash: bool, cell_kinds: int | None = None) -> Self:
        """With the game's usual tuples, unless others are given. All must have passed `refusal`."""
        tuples, images, radix = (
            tuples or usual_tuples(game),
            cell_symmetries(game),
            cell_kinds or game.cell_kinds,
        )
        strides = np.zeros((len(tuples), len(images), images.shape[1] + game.players - 1), np.int32)
        for own, cells in zip(strides, tuples, strict=True):
            np.put_along_axis(own, images[:, cells], radix ** np.arange(len(cells)), axis=1)
            own[:, images.shape[1] :] = radix ** len(cells)
        sizes = np.array([game.players * radix ** len(cells) for cells in tuples])
        offsets = np.repeat(sizes.cumsum() - sizes, len(images)).astype(np.int32)
        by_column = np.ascontiguousarray(strides.reshape(len(offsets), -1).T)
        return cls(by_column, offsets, np.zeros(sizes.sum(), np.float32), squash, cell_kinds)

    @staticmethod
    def features(game: Game, states: States) -> Array:
        """uint8 [batch, columns]: a column for each cell, and with two players one for the seat to move."""
        cells = game.cells(states)
        return cells if game.players == 1 else np.column_stack([cells, game.turn(states).view(np.uint8)])

    @property
    def arrays(self) -> TupleWeights:
        return TupleWeights(self.strides, self.offsets, self.weights, (self.cell_kinds or _MOST_KINDS) - 1)

    def __call__(self, inputs: Array) -> Array:
        sums = _sums(self.strides, self.offsets, self.weights, self._merged(inputs))
        return np.tanh(sums) if self.squash else sums

    def lookups(self, inputs: Array) -> Array:
        """int32 [batch, lookups]: which weights each board picks."""
        return _lookups(self.strides, self.offsets, self._merged(inputs))

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = {"strides": self.strides, "offsets": self.offsets, "weights": self.weights}
        return {"squash": self.squash} | ({"cell_kinds": self.cell_kinds} if self.cell_kinds else {}), tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls(**tensors, squash=settings["squash"], cell_kinds=settings.get("cell_kinds"))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """numpy gives an array of its own huge pages, which make lookups in an actor a quarter quicker."""
        vars(self).update(fields, weights=fields["weights"].copy())

    def _merged(self, inputs: Array) -> Array:
        return np.minimum(inputs, self.cell_kinds - 1) if self.cell_kinds else inputs


def refusal(game: Game, tuples: Tuples | None = None, cell_kinds: int | None = None) -> str | None:
    """Why these tuples, or the usual ones, cannot be laid over the game."""
    if not (game.board_shape and source_of(game).observation_size and game.cell_kinds <= _MOST_KINDS):
        return (
            f"n-tuples need the board of a game whose spec declares one, of under {_MOST_KINDS} planes; "
            "use function=table or function=network"
        )
    if cell_kinds and cell_kinds > game.cell_kinds:
        return f"its cells are of {game.cell_kinds} kinds, so cell_kinds cannot be {cell_kinds}"
    tuples = usual_tuples(game) if tuples is None else tuples
    if problem := bad_tuples(tuples, game.board_shape):
        return problem
    if sum(game.players * (cell_kinds or game.cell_kinds) ** len(cells) for cells in tuples) > MOST_WEIGHTS:
        return f"these tuples need more than {MOST_WEIGHTS:,} weights; use fewer or shorter ones"
    return None


def usual_tuples(game: Game) -> Tuples:
    if game.spec.tuples is not None:
        return game.spec.tuples
    assert game.board_shape
    _, rows, columns = game.board_shape
    k = game.spec.in_a_row or min(_LINE, max(rows, columns))
    return geometry.covering_tuples(rows, columns, k, game.cell_kinds, cell_symmetries(game))


def cell_symmetries(game: Game) -> Array:
    """[symmetries, cells]: those that move the cells of every plane alike, and leave the planes in place."""
    assert game.board_shape
    planes, rows, columns = game.board_shape
    moved = game.symmetries().observations[:, : planes * rows * columns]
    images = moved[:, : rows * columns]
    return np.asarray(
        images[(across_planes(images, planes) == moved).all(axis=1) & (images.max(axis=1) < rows * columns)]
    )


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
