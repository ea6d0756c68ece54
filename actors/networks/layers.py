"""The torch module behind an `Architecture`. Importing this imports torch."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from actors.networks.architecture import Architecture, Board
from actors.networks.line_features import LineFeatures
from actors.networks.user_module import UserModule


class Residual(nn.Sequential):
    """Adds what its layers make of the input to the input."""

    def forward(self, inputs: Tensor) -> Tensor:
        change: Tensor = super().forward(inputs)  # type: ignore[no-untyped-call]
        return change.add_(inputs)


class Planes(nn.Module):
    """[batch, inputs] as [batch, planes, rows, columns], with a cell's planes together in memory.

    The convolutions that follow keep that layout, in which they are fastest.
    """

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.shape = board.planes, board.rows, board.columns

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.reshape(-1, *self.shape).permute(0, 2, 3, 1).contiguous().permute(0, 3, 1, 2)


class Cells(nn.Module):
    """[batch, channels, rows, columns] flattened cell by cell, which after `Planes` copies nothing."""

    def forward(self, planes: Tensor) -> Tensor:
        return planes.permute(0, 2, 3, 1).flatten(1)


def build_module(architecture: Architecture, seed: int = 0) -> nn.Module:
    """On the CPU, with weights that depend on `seed` alone. Torch's own generator is left as it was."""
    torch.set_num_threads(1)  # sums split over threads round differently, so runs would not repeat
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if architecture.module is None:
            return _stack(architecture)
        return UserModule(architecture.module, architecture.inputs, architecture.outputs)


def _stack(architecture: Architecture) -> nn.Sequential:
    def norm(width: int) -> list[nn.Module]:
        return [nn.LayerNorm(width)] if architecture.layer_norm else []

    layers: list[nn.Module] = []
    inputs = architecture.inputs
    if board := architecture.board:
        layers, inputs = _convolutions(board), board.channels * board.rows * board.columns
    elif architecture.lines:
        features = LineFeatures(architecture.lines)
        layers, inputs = [features], features.outputs
    widths = (inputs, *architecture.hidden)
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), *norm(after), nn.ReLU(inplace=True)]
    width = widths[-1]
    for _ in range(architecture.blocks):
        layers.append(
            Residual(nn.Linear(width, width), *norm(width), nn.ReLU(inplace=True), nn.Linear(width, width))
        )
    return nn.Sequential(*layers, nn.Linear(width, architecture.outputs))


def _convolutions(board: Board) -> list[nn.Module]:
    def convolution(planes: int = board.channels) -> nn.Module:
        return nn.Conv2d(planes, board.channels, 3, padding=1)

    first = convolution(board.planes)
    blocks = [Residual(convolution(), nn.ReLU(inplace=True), convolution()) for _ in range(board.blocks)]
    return [Planes(board), first, nn.ReLU(inplace=True), *blocks, Cells()]
