"""A fixed first layer for games of k in a row, which a small network is slow to learn. It imports torch."""

import numpy as np
import torch
from torch import Tensor, nn

from actors.networks.architecture import InARow
from games import geometry

_WEIGHTS = (2, 1 / 2, 1 / 8)  # of the sums over lines that lack at most 1, 2 and 3 stones: all come near 1
_HEIGHTS = 3  # how many of a column's next free cells are singled out


class LineFeatures(nn.Module):
    """From two planes of stones to those planes and, for each side and empty cell, sums over its open lines.

    A line is open to a side if the other has no stone in it. In the sum over lines that lack at most n
    stones, one that lacks m counts n + 1 - m. With gravity, the sums at each column's next free cells follow.
    """

    tally: Tensor  # [2 * cells, 2 * lines] a side's stones in a line, less k for each of the other's
    offsets: Tensor  # [sums, 1]
    members: Tensor  # [lines, cells]
    weights: Tensor  # [2 * sums, 1]
    beneath: Tensor  # [cells, cells] 1 where the first is the second, or under it
    columns: Tensor  # [cells, columns]

    def __init__(self, board: InARow) -> None:
        super().__init__()
        self.gravity, self.cells, k = board.gravity, board.rows * board.columns, board.k
        members = np.eye(self.cells)[geometry.lines(board.rows, board.columns, k)].sum(axis=1)
        self.lines = len(members)
        constants = {
            "tally": np.kron([[1, -k], [-k, 1]], members.T),
            "offsets": np.minimum(np.arange(len(_WEIGHTS))[:, None] + 2 - k, 1),
            "members": members,
            "weights": np.repeat(_WEIGHTS, 2)[:, None],
            "beneath": np.kron(np.tri(board.rows), np.eye(board.columns)),
            "columns": np.tile(np.eye(board.columns), (board.rows, 1)),
        }
        for name, array in constants.items():
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)
        self.outputs = 2 * self.cells + len(self.weights) * (
            self.cells + self.gravity * _HEIGHTS * board.columns
        )

    def forward(self, stones: Tensor) -> Tensor:
        lines = (stones @ self.tally).unsqueeze(1).add(self.offsets).relu_()
        sums = lines.reshape(-1, 2 * len(_WEIGHTS), self.lines) @ self.members
        empty = 1 - stones[:, : self.cells] - stones[:, self.cells :]
        sums = sums * self.weights * empty.unsqueeze(1)
        parts = [stones, sums.flatten(1)]
        if self.gravity:
            height = (empty @ self.beneath).unsqueeze(1)
            parts += [
                ((sums * (height == n).to(sums.dtype)) @ self.columns).flatten(1)
                for n in range(1, _HEIGHTS + 1)
            ]
        return torch.cat(parts, dim=1)
