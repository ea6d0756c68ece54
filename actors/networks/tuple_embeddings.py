"""A first layer that looks up a learned vector for what each n-tuple of cells holds. It imports torch.

A dense layer needs many weights and games to tell apart the patterns of an edge. A table has a row for each.
"""

import numpy as np
import torch
from torch import Tensor, nn

from actors.networks.architecture import Tuples

_GAIN = 2  # on the vectors, and so on the size of Adam's steps for them


class TupleEmbeddings(nn.Module):
    """From observations to what `beside` makes of them, followed by one vector for each image of a tuple."""

    ranks: Tensor  # [planes, 1] from the number of planes down to 1
    strides: Tensor  # [cells, lookups]
    offsets: Tensor  # [lookups] where each one's table starts

    def __init__(self, tuples: Tuples, beside: nn.Module) -> None:
        super().__init__()
        self.tuples, self.beside = tuples, beside
        lookups = [cells for images in tuples.images for cells in images]
        strides = np.zeros((len(lookups), tuples.rows * tuples.columns), np.int64)
        for own, cells in zip(strides, lookups, strict=True):
            own[list(cells)] = tuples.kinds ** np.arange(len(cells))
        starts = np.cumsum(tuples.patterns) - tuples.patterns
        constants = {
            "ranks": np.arange(tuples.planes, 0, -1, dtype=np.float32)[:, None],
            "strides": strides.T,
            "offsets": starts.repeat([len(images) for images in tuples.images]),
        }
        for name, array in constants.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)
        self.tables = nn.Parameter(0.01 * torch.randn(tuples.weights))  # flat, so Muon leaves it to Adam

    def forward(self, observations: Tensor) -> Tensor:
        # In float64, which no autocast rounds. A product of integers would be several times slower.
        rows = (self._kinds(observations).double() @ self.strides.double()).long() + self.offsets
        vectors = self.tables.view(-1, self.tuples.width).index_select(0, rows.flatten())
        return torch.cat([self.beside(observations), _GAIN * vectors.view(-1, self.tuples.outputs)], dim=1)

    def _kinds(self, observations: Tensor) -> Tensor:
        """[batch, cells]: the rank of the first plane that marks each cell, or 0. Above those, gravity's."""
        planes, columns = self.tuples.planes, self.tuples.columns
        cells = self.tuples.rows * columns
        marked = observations[:, : planes * cells].reshape(-1, planes, cells).sign().abs()
        kinds = (marked * self.ranks).amax(1)
        if self.tuples.gravity:
            filled = kinds.sign()
            beneath = nn.functional.pad(filled[:, columns:], (0, columns), value=1)
            kinds = kinds + (planes + 1) * beneath * (1 - filled)
        return kinds
