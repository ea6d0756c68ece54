"""Running a network's snapshot, on the CPU unless this process has a GPU. Importing this imports torch."""

import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.weights import write_weights
from games.game import Array

_BLOCK = 32  # rows. bfloat16 kernels are generated for each size of batch, so sizes are rounded up

# Modules whose snapshots are gone. Making and initialising one costs far more than overwriting its weights.
_spare: dict[tuple[Architecture, bool], deque[nn.Module]] = defaultdict(lambda: deque(maxlen=4))
_device = "cpu"


def gpu_problem() -> str | None:
    """Why torch cannot use a GPU here. A card too old for its build fails only when it is used."""
    if not torch.cuda.is_available():
        return "torch finds no GPU" if torch.version.cuda else "torch was built without CUDA"
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except Exception as error:  # torch has no one class for failures of the driver, the build and the card
        reason = str(error).strip().partition("\n")[0]
        return f"the installed torch cannot use the GPU ({reason})"
    return None


def use_device(device: str) -> None:
    """For the snapshots that this process runs from now on."""
    global _device
    _device = device
    _spare.clear()


def suits_bfloat16(architecture: Architecture, device: str = "cpu") -> bool:
    """Whether the device has bfloat16 instructions. A user's module may not expect the type."""
    if architecture.module is not None:
        return False
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())  # older releases have only this


class Inference:
    def __init__(self, architecture: Architecture, weights: Mapping[str, Array], bfloat16: bool) -> None:
        self._bfloat16 = bfloat16 = bfloat16 and suits_bfloat16(architecture, _device)
        spare = _spare[architecture, bfloat16]
        try:
            self._module = spare.pop()
        except IndexError:
            self._module = build_module(architecture).eval().to(_device)
            if bfloat16:
                self._module.bfloat16()
        write_weights(self._module, weights)
        weakref.finalize(self, spare.append, self._module)
        self._layers = _unwrapped(self._module)

    def __call__(self, observations: Array) -> Array:
        """float32 [batch, outputs]."""
        inputs, count = torch.from_numpy(np.require(observations, np.float32, ["C", "W"])), len(observations)
        with torch.inference_mode():
            if _device != "cpu":
                dtype = torch.bfloat16 if self._bfloat16 else torch.float32
                return np.asarray(self._forward(inputs.to(_device, dtype)).float().cpu().numpy())
            if not self._bfloat16:
                return np.asarray(self._forward(inputs).numpy())
            padded = torch.zeros(count + -count % _BLOCK, inputs.shape[1], dtype=torch.bfloat16)
            padded[:count] = inputs
            return np.asarray(self._forward(padded).float().numpy()[:count])

    def _forward(self, tensor: Tensor) -> Tensor:
        for layer in self._layers:
            tensor = layer(tensor)
        return tensor


def _unwrapped(module: nn.Module) -> list[Callable[[Tensor], Tensor]]:
    """The same operations in order. On a small batch, going through modules takes as long as they do."""
    if type(module) is nn.Sequential:
        return [call for layer in module for call in _unwrapped(layer)]
    if type(module) is nn.Linear:
        return [partial(nn.functional.linear, weight=module.weight, bias=module.bias)]
    return [torch.relu_ if type(module) is nn.ReLU and module.inplace else module]
