"""A module's weights as numpy arrays."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from games.game import Array

if TYPE_CHECKING:
    from torch import nn


def read_weights(module: "nn.Module") -> dict[str, Array]:
    """Copies, which later training does not change."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def write_weights(module: "nn.Module", weights: Mapping[str, Array]) -> None:
    for name, tensor in module.state_dict().items():  # several times faster than `load_state_dict`
        if tensor.shape != weights[name].shape:
            raise ValueError(f"{name} has shape {list(tensor.shape)}, not {list(weights[name].shape)}")
        tensor.copy_(tensor.new_tensor(weights[name]))
