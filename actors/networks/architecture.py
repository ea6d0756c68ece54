"""A network's shape as plain data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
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


@dataclass(frozen=True)
class InARow:
    """The board whose open lines are counted for the network."""

    rows: int
    columns: int
    k: int
    gravity: bool


@dataclass(frozen=True)
class Architecture:
    """From float32 [batch, inputs] to [batch, outputs].

    In order: convolutions of a `board` or counts of its `lines`, if either is given; the `hidden` layers;
    residual `blocks`; and a linear output. A user's `module` replaces them all.
    """

    inputs: int
    outputs: int
    hidden: tuple[int, ...]  # the width of each layer
    layer_norm: bool = False
    module: UserCode | None = None
    blocks: int = 0  # of two layers each, as wide as the last hidden one
    board: Board | None = None
    lines: InARow | None = None

    @property
    def multiplications(self) -> int:
        """For one observation, leaving out a user's module and the counts of lines."""
        count, inputs = 0, self.inputs
        if board := self.board:
            inputs = board.channels * board.rows * board.columns
            count = 9 * inputs * (board.planes + 2 * board.blocks * board.channels)
        widths = (inputs, *self.hidden, *self.hidden[-1:] * 2 * self.blocks, self.outputs)
        return count + sum(before * after for before, after in pairwise(widths))

    def to_json(self) -> dict[str, Any]:
        fields = {**asdict(self), "hidden": list(self.hidden)}
        return {name: value for name, value in fields.items() if value or name in ("hidden", "layer_norm")}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        module = UserCode(**fields["module"]).checked() if "module" in fields else None
        board = Board(**fields["board"]) if "board" in fields else None
        lines = InARow(**fields["lines"]) if "lines" in fields else None
        parts = {"hidden": tuple(fields["hidden"]), "module": module, "board": board, "lines": lines}
        return cls(**{**fields, **parts})
