"""The torch module behind an `Architecture`. Importing this imports torch."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from actors.networks.architecture import Architecture, Board
from actors.networks.convolutions import CellHeads, Cells, GlobalPooling, Planes
from actors.networks.line_features import LineFeatures
from actors.networks.tuple_embeddings import TupleEmbeddings
from actors.networks.user_module import UserModule


class Residual(nn.Sequential):
    """Adds what its layers make of the input to the input."""

    def forward(self, inputs: Tensor) -> Tensor:
        change: Tensor = super().forward(inputs)  # type: ignore[no-untyped-call]
        return change.add_(inputs)


def build_module(architecture: Architecture, seed: int = 0) -> nn.Module:
    """On the CPU, with weights that depend on `seed` alone. Torch's own generator is left as it was."""
    torch.set_num_threads(1)  # sums split over threads round differently, so runs would not repeat
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if architecture.module is None:
            return _stack(architecture)
        return UserModule(architecture.module, architecture.inputs, architecture.outputs)


def _stack(architecture: Architecture) -> nn.Sequential:
    if board := architecture.board:
        trunk, dense = _convolutions(board), _dense(architecture, board.features, board.outputs)
        if board.cell_outputs is None:
            return nn.Sequential(*trunk, Cells(), *dense)
        return nn.Sequential(*trunk, CellHeads(board, nn.Sequential(*dense)))
    first: list[nn.Module] = []
    inputs = architecture.inputs
    if architecture.lines:
        features = LineFeatures(architecture.lines)
        first, inputs = [features], features.outputs
    if tuples := architecture.tuples:
        first, inputs = [TupleEmbeddings(tuples, nn.Sequential(*first))], inputs + tuples.outputs
    return nn.Sequential(*first, *_dense(architecture, inputs))


def _dense(architecture: Architecture, inputs: int, other_outputs: int = 0) -> list[nn.Module]:
    def norm(width: int) -> list[nn.Module]:
        return [nn.LayerNorm(width)] if architecture.layer_norm else []

    layers: list[nn.Module] = []
    widths = (inputs, *architecture.hidden)
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), *norm(after), nn.ReLU(inplace=True)]
    width = widths[-1]
    for _ in range(architecture.blocks):
        layers.append(
            Residual(nn.Linear(width, width), *norm(width), nn.ReLU(inplace=True), nn.Linear(width, width))
        )
    outputs = architecture.outputs - other_outputs  # none, if every output is a cell's
    return [*layers, nn.Linear(width, outputs)] if outputs else []


def _convolutions(board: Board) -> list[nn.Module]:
    def convolution(planes: int = board.channels) -> nn.Module:
        return nn.Conv2d(planes, board.channels, 3, padding=1)

    def block() -> nn.Module:
        pooling = [GlobalPooling(board.channels)] if board.pooling else []
        return Residual(convolution(), nn.ReLU(inplace=True), *pooling, convolution())

    first = convolution(board.planes + board.scalars)
    return [Planes(board), first, nn.ReLU(inplace=True), *(block() for _ in range(board.blocks))]
