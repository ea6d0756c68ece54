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
class Architecture:
    """From float32 [batch, inputs] to [batch, outputs]: a perceptron, unless a user's `module` is given."""

    inputs: int
    outputs: int
    hidden: tuple[int, ...]  # the width of each layer
    layer_norm: bool = False
    module: UserCode | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {**asdict(self), "hidden": list(self.hidden)}
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        module = UserCode(**fields["module"]) if "module" in fields else None
        return cls(**{**fields, "hidden": tuple(fields["hidden"]), "module": module})

    def build(self, seed: int = 0) -> "nn.Module":
        """On the CPU, with weights that depend on `seed` alone. Torch's own generator is left as it was."""
        import torch

        torch.set_num_threads(1)  # sums split over threads round differently, so runs would not repeat
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            if self.module is None:
                return self._layers()
            from actors.networks.user_module import UserModule

            return UserModule(self.module, self.inputs, self.outputs)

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
