"""A network's shape as plain data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from typing import Any, Self

from games.plugins.user_code import UserCode


@dataclass(frozen=True)
class Board:
    """How the inputs are convolved: one 3×3 layer, then residual blocks of two."""

    planes: int
    rows: int
    columns: int
    channels: int
    blocks: int
    scalars: int = 0  # inputs after the planes, each of which is spread over a plane of its own
    pooling: bool = False  # in each block, the channels' means over the board shift every cell
    cell_outputs: tuple[int, ...] | None = None
    """Where each run of outputs starts that has one for each cell, made from that cell's channels alone.

    The dense layers then see only the channels' means. With None, they see every cell and make every output.
    """

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def features(self) -> int:
        """How many numbers the dense layers are given."""
        return self.channels * (self.cells if self.cell_outputs is None else 1)

    @property
    def outputs(self) -> int:
        return self.cells * len(self.cell_outputs or ())

    def to_json(self) -> dict[str, Any]:
        """Without parts that it lacks, so that members keep their hashes."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        starts = stored.get("cell_outputs")
        return cls(**{**stored, "cell_outputs": None if starts is None else tuple(starts)})


@dataclass(frozen=True)
class InARow:
    """The board whose open lines are counted for the network."""

    rows: int
    columns: int
    k: int
    gravity: bool


@dataclass(frozen=True)
class Tuples:
    """The n-tuples of a board's cells whose contents each pick a learned vector."""

    planes: int  # the first so many tell what a cell holds
    rows: int
    columns: int
    gravity: bool  # an empty cell that can be played now is of a kind of its own
    width: int  # of a vector
    images: tuple[tuple[tuple[int, ...], ...], ...]  # of each tuple under the symmetries. They share a table

    @property
    def kinds(self) -> int:
        return 1 + self.planes + self.gravity

    @property
    def patterns(self) -> list[int]:
        """How many rows each table has."""
        return [self.kinds ** len(images[0]) for images in self.images]

    @property
    def weights(self) -> int:
        return self.width * sum(self.patterns)

    @property
    def outputs(self) -> int:
        return self.width * sum(map(len, self.images))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "images": tuple(tuple(map(tuple, each)) for each in stored["images"])})


@dataclass(frozen=True)
class Architecture:
    """From float32 [batch, inputs] to [batch, outputs].

    In order: convolutions of a `board`, or else counts of its `lines` and vectors of its `tuples`, where
    given; the `hidden` layers; residual `blocks`; and a linear output. A user's `module` replaces them all.
    """

    inputs: int
    outputs: int
    hidden: tuple[int, ...]  # the width of each layer
    layer_norm: bool = False
    module: UserCode | None = None
    blocks: int = 0  # of two layers each, as wide as the last hidden one
    board: Board | None = None
    lines: InARow | None = None
    tuples: Tuples | None = None

    @property
    def multiplications(self) -> int:
        """For one observation, leaving out a user's module and the counts of lines."""
        count, inputs, outputs = 0, self.inputs, self.outputs
        if self.tuples:
            inputs += self.tuples.outputs
        if board := self.board:
            inputs, outputs = board.features, outputs - board.outputs
            planes = board.planes + board.scalars + 2 * board.blocks * board.channels
            count = board.channels * (9 * board.cells * planes + board.outputs)
        widths = (inputs, *self.hidden, *self.hidden[-1:] * 2 * self.blocks, outputs)
        return count + sum(before * after for before, after in pairwise(widths))

    def to_json(self) -> dict[str, Any]:
        parts = {**asdict(self), "hidden": list(self.hidden), "board": self.board and self.board.to_json()}
        return {name: value for name, value in parts.items() if value or name in ("hidden", "layer_norm")}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        module = UserCode(**fields["module"]).checked() if "module" in fields else None
        board = Board.from_json(fields["board"]) if "board" in fields else None
        lines = InARow(**fields["lines"]) if "lines" in fields else None
        tuples = Tuples.from_json(fields["tuples"]) if "tuples" in fields else None
        parts = {"module": module, "board": board, "lines": lines, "tuples": tuples}
        return cls(**{**fields, **parts, "hidden": tuple(fields["hidden"])})
