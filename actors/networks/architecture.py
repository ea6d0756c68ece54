"""A network's shape as plain data, and its weights as numpy arrays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from games.game import Array

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Architecture:
    """A perceptron from float32 [batch, inputs] to [batch, outputs]."""

    inputs: int
    outputs: int
    hidden: tuple[int, ...]  # the width of each layer
    layer_norm: bool = False

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "hidden": list(self.hidden)}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "hidden": tuple(fields["hidden"])})

    def build(self, seed: int = 0) -> "nn.Module":
        """On the CPU, with weights that depend on `seed` alone. Torch's own generator is left as it was."""
        import torch

        torch.set_num_threads(1)  # sums split over threads round differently, so runs would not repeat
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return self._layers()

    def _layers(self) -> "nn.Module":
        from torch import nn

        widths = (self.inputs, *self.hidden)
        layers: list[nn.Module] = []
        for before, after in pairwise(widths):
            layers.append(nn.Linear(before, after))
            if self.layer_norm:
                layers.append(nn.LayerNorm(after))
            layers.append(nn.ReLU(inplace=True))
        return nn.Sequential(*layers, nn.Linear(widths[-1], self.outputs))


def read_weights(module: "nn.Module") -> dict[str, Array]:
    """Copies, which later training does not change."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def write_weights(module: "nn.Module", weights: Mapping[str, Array]) -> None:
    import torch

    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
