"""The layers that work on a board. Importing this imports torch.

Between them, [batch, channels, rows, columns] keeps a cell's channels together in memory, which is fastest.
"""

import torch
from torch import Tensor, nn

from actors.networks.architecture import Board


class Planes(nn.Module):
    """[batch, inputs] as [batch, planes + scalars, rows, columns]."""

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board

    def forward(self, inputs: Tensor) -> Tensor:
        board, end = self.board, self.board.planes * self.board.cells
        cells = inputs[:, :end].reshape(-1, board.planes, board.rows, board.columns).permute(0, 2, 3, 1)
        if board.scalars:
            scalars = inputs[:, None, None, end:].expand(-1, board.rows, board.columns, -1)
            cells = torch.cat([cells, scalars], dim=3)
        return cells.contiguous().permute(0, 3, 1, 2)


class Cells(nn.Module):
    """[batch, channels, rows, columns] flattened cell by cell, which copies nothing."""

    def forward(self, planes: Tensor) -> Tensor:
        return planes.permute(0, 2, 3, 1).flatten(1)


class GlobalPooling(nn.Linear):
    """Shifts each channel by a function of all channels' means over the board (Wu 2019)."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, bias=False)

    def forward(self, planes: Tensor) -> Tensor:
        return planes + super().forward(planes.mean((2, 3)))[:, :, None, None]


class CellHeads(nn.Module):
    """A board's `cell_outputs`, and around them those that `dense` makes of the channels' means."""

    def __init__(self, board: Board, dense: nn.Sequential) -> None:
        super().__init__()
        self.starts, self.cells = board.cell_outputs or (), board.cells
        self.per_cell = nn.Linear(board.channels, len(self.starts)) if self.starts else None
        self.dense = dense

    def forward(self, planes: Tensor) -> Tensor:
        cells = planes.relu().permute(0, 2, 3, 1).flatten(1, 2)
        outputs: Tensor = self.dense(cells.mean(1)) if self.dense else cells[:, 0, :0]
        runs = self.per_cell(cells).unbind(2) if self.per_cell else ()
        for start, run in zip(self.starts, runs, strict=True):
            outputs = torch.cat([outputs[:, :start], run, outputs[:, start:]], dim=1)
        return outputs
