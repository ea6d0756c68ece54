"""The settings of a network's layers, which can be checked without torch."""

import math
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from pydantic import (
    Field,
    PositiveInt,
    field_serializer,
    field_validator,
    model_validator,
)

from actors.networks.architecture import Architecture, Board, InARow, Tuples
from actors.settings import added
from actors.values.ntuples import MOST_WEIGHTS, cell_symmetries, usual_tuples
from games.errors import UserError
from games.game import Game
from games.plugins.user_code import UserCode
from games.spec import bad_tuples
from learners.common.network import Device, choose_device
from learners.footprint import MoveCost
from learners.learner import Settings


class NetworkSettings(Settings):
    hidden: tuple[PositiveInt, ...] = (64, 64)  # the width of each layer
    blocks: int = Field(default=0, ge=0, le=100)  # residual, after those layers and as wide as the last
    channels: int = Field(default=0, ge=0, le=1024)  # of 3×3 convolutions before those layers; 0 for none
    conv_blocks: int = Field(default=2, ge=0, le=100)  # residual, after the first convolution
    pooling: bool = added(False)  # global, in each of those blocks
    cell_heads: bool = added(False)  # a cell's outputs come from its own channels, and the rest from means
    lines: int = Field(default=0, ge=0)  # in place of convolutions, count open lines of this length
    embedding: int = added(0, ge=0, le=256)  # the width of a vector for each n-tuple's contents; 0 for none
    tuples: tuple[tuple[int, ...], ...] | None = added(None)  # their cells; by default the game's usual ones
    tuple_planes: int | None = added(None, ge=1)  # they read only so many of the board's planes
    gravity: bool = False  # stones fall, so lines and tuples single out the cells that are filled next
    layer_norm: bool = True  # in all but the convolutions
    module: UserCode | None = None  # `PATH.py:Class[:key=value,...]`, in place of those layers

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_layer(cls, value: Any) -> Any:
        return (value,) if type(value) in (int, float) else value

    @field_validator("module", mode="plain")
    @classmethod
    def _read_module(cls, value: Any) -> UserCode | None:
        if value is None or isinstance(value, UserCode):
            return value
        if not (isinstance(value, str) and UserCode.is_reference(value)):
            raise ValueError("should name a torch module, as in my_network.py:MyNetwork")
        return UserCode.read(value)

    @field_serializer("module")
    def _name_module(self, code: UserCode | None) -> str | None:
        return module_name(code) if code else None

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        if self.blocks and not self.hidden:
            raise ValueError("residual blocks are as wide as the last hidden layer, so `hidden` needs one")
        if self.channels and self.lines:
            raise ValueError(
                "takes convolutions or counts of lines, not both; set `channels` or `lines` to 0"
            )
        if self.channels and self.embedding:
            raise ValueError("takes convolutions or n-tuples, not both; set `channels` or `embedding` to 0")
        if (self.tuples is not None or self.tuple_planes) and not self.embedding:
            raise ValueError("n-tuples pick vectors whose width is `embedding`, so set that too")
        if (self.pooling or self.cell_heads) and not self.channels:
            raise ValueError("`pooling` and `cell_heads` are parts of convolutions, so set `channels` too")
        return self

    def architecture(self, inputs: Game | int | tuple[int, ...], outputs: int) -> Architecture:
        """`inputs` is the game whose observations it is given, or else their count or their shape."""
        game = inputs if isinstance(inputs, Game) else None
        shape = inputs.observation_shape if isinstance(inputs, Game) else tuple(np.ravel(inputs).tolist())
        inputs = math.prod(shape)
        if self.module is None:
            board = self._board(game, shape, outputs) if self.channels else None
            lines = self._in_a_row(shape) if self.lines else None
            tuples = self._tuples(game) if self.embedding else None
            return Architecture(
                inputs, outputs, self.hidden, self.layer_norm, None, self.blocks, board, lines, tuples
            )
        from actors.networks.layers import build_module
        from actors.networks.user_module import check_module

        architecture = Architecture(inputs, outputs, (), module=self.module)
        check_module(partial(build_module, architecture), inputs)
        return architecture

    def multiplications(self, game: Game) -> int:
        """For a `MoveCost`: of a network with an output for each action."""
        return self.architecture(game, game.actions).multiplications

    def move_cost(self, game: Game, reuse: float, batch_size: int) -> MoveCost:
        updates = self._table_weights(game) / batch_size  # a step updates every row, read or not
        return MoveCost(self.multiplications(game), reuse, table_updates=updates)

    def training_bytes(self, game: Game, copies: int = 3) -> dict[str, int]:
        """For a `Footprint`. A learner's state has `copies` of the weights, counting Adam's two moments.

        They are held twice while it is saved. What a user's module takes is not known until it is built.
        """
        if self.module:
            return {}
        layers = sum(before * after for before, after in pairwise(self._widths(game)))
        convolutions = 18 * self.conv_blocks * self.channels**2
        tables = self._table_weights(game)
        parts = {"network.hidden": layers, "network.channels": convolutions, "network.embedding": tables}
        return {max(parts, key=parts.__getitem__): 2 * copies * 4 * sum(parts.values())}

    def batch_bytes(self, game: Game, batch_size: int, device: Device) -> int:
        """A batch's rows, and on the CPU its activations, which may be bfloat16."""
        rows = batch_size * 4 * game.observation_size
        cells = _cells(game)
        activations = (
            batch_size * 2 * (sum(self._widths(game)[1:]) + 2 * self.conv_blocks * self.channels * cells)
        )
        if self.module or activations < 1 << 30:  # too few to be worth importing torch for
            return rows
        return rows + activations * (choose_device(device).type == "cpu")

    def _table_weights(self, game: Game) -> int:
        return self._tuples(game).weights if self.embedding else 0

    def _widths(self, game: Game) -> tuple[int, ...]:
        """Of the dense layers, from their input to a single output."""
        inputs = self.channels * (1 if self.cell_heads else _cells(game)) or game.observation_size
        inputs += self._tuples(game).outputs if self.embedding else 0
        return inputs, *self.hidden, *self.hidden[-1:] * 2 * self.blocks, 1

    def _board(self, game: Game | None, observed: tuple[int, ...], outputs: int) -> Board:
        shape = (game and game.board_shape) or observed
        if len(shape) != 3:
            raise UserError(
                "convolutions need a board of planes, rows and columns, and here the network is given a flat "
                f"list of {shape[0]} numbers; declare one in the game's spec, or set network.channels=0"
            )
        planes, rows, columns = shape
        scalars = math.prod(observed) - math.prod(shape)
        starts = _cell_outputs(game, outputs) if self.cell_heads else None
        return Board(planes, rows, columns, self.channels, self.conv_blocks, scalars, self.pooling, starts)

    def _in_a_row(self, shape: tuple[int, ...]) -> InARow:
        if len(shape) != 3 or shape[0] != 2 or self.lines > max(shape[1:]):
            raise UserError(
                f"counting lines of {self.lines} needs two planes of stones with room for one, as in "
                f"connect_four and mnk, and here the network is given {'×'.join(map(str, shape))} numbers; "
                "set network.lines=0"
            )
        return InARow(shape[1], shape[2], self.lines, self.gravity)

    def _tuples(self, game: Game | None) -> Tuples:
        if game is None:
            raise UserError("for network.embedding, the learner must pass the game itself to `architecture`")
        if not game.board_shape:
            raise UserError(
                "n-tuples need a board; declare one in the game's spec, or set network.embedding=0"
            )
        planes, rows, columns = game.board_shape
        if (self.tuple_planes or 0) > planes:
            raise UserError(f"network.tuple_planes is {self.tuple_planes}, but the board has {planes}")
        chosen = usual_tuples(game) if self.tuples is None else self.tuples
        if problem := bad_tuples(chosen, game.board_shape):
            raise UserError(f"network.tuples: {problem}")
        symmetries = cell_symmetries(game)
        images = tuple(_distinct(symmetries[:, list(cells)].tolist()) for cells in chosen)
        tuples = Tuples(self.tuple_planes or planes, rows, columns, self.gravity, self.embedding, images)
        if tuples.weights > MOST_WEIGHTS:
            raise UserError(
                f"network.tuples need more than {MOST_WEIGHTS:,} weights; use fewer or shorter ones, "
                "or lower network.embedding or network.tuple_planes"
            )
        return tuples


def _distinct(images: list[list[int]]) -> tuple[tuple[int, ...], ...]:
    """One order of each set of cells, since another would tell the network nothing more."""
    return tuple({frozenset(cells): tuple(cells) for cells in images}.values())


def _cells(game: Game) -> int:
    return math.prod((game.board_shape or ())[1:])


def _cell_outputs(game: Game | None, outputs: int) -> tuple[int, ...]:
    """The actions start with the cells, and whatever else is about cells follows the actions."""
    if game is None or game.actions < _cells(game):
        raise UserError(
            "cell heads need a game whose first actions are its cells; set network.cell_heads=false"
        )
    return tuple(start for start in (0, game.actions) if start + _cells(game) <= outputs)


def module_name(code: UserCode) -> str:
    """As a run stores it: without folders."""
    return f"{code.file}:{code.name}:{code.options}".removesuffix(":")
