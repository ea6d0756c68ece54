"""A network's shape as plain data, and its weights as numpy arrays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from games.game import Array
from games.user_code import UserCode

if TYPE_CHECKING:
    from torch import nn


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
        module = UserCode(**fields["module"]) if "module" in fields else None
        board = Board(**fields["board"]) if "board" in fields else None
        lines = InARow(**fields["lines"]) if "lines" in fields else None
        parts = {"hidden": tuple(fields["hidden"]), "module": module, "board": board, "lines": lines}
        return cls(**{**fields, **parts})

    def build(self, seed: int = 0) -> "nn.Module":
        """On the CPU, with weights that depend on `seed` alone. Torch's own generator is left as it was."""
        import torch

        from actors.networks.layers import stack
        from actors.networks.user_module import UserModule

        torch.set_num_threads(1)  # sums split over threads round differently, so runs would not repeat
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            if self.module is None:
                return stack(self)
            return UserModule(self.module, self.inputs, self.outputs)


def read_weights(module: "nn.Module") -> dict[str, Array]:
    """Copies, which later training does not change."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def write_weights(module: "nn.Module", weights: Mapping[str, Array]) -> None:
    import torch

    for name, tensor in module.state_dict().items():  # several times faster than `load_state_dict`
        if tensor.shape != weights[name].shape:
            raise ValueError(f"{name} has shape {list(tensor.shape)}, not {list(weights[name].shape)}")
        tensor.copy_(torch.tensor(weights[name]))
