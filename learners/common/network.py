"""A network under training. Torch is imported when one is made, so settings can be checked without it."""

import logging
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    ValidationInfo,
)

from actors.networks.architecture import Architecture
from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights, write_weights
from games.compatibility import renamed_methods
from games.errors import UserError
from games.game import Array
from games.lazy import Deferred
from learners.common.muon import muon_step
from learners.common.state import nest, part

if TYPE_CHECKING:
    import torch
else:
    torch = Deferred("torch")

log = logging.getLogger("selfplay")
_said: set[str] = set()


def _gpu_problem() -> str | None:
    from actors.networks.inference import gpu_problem

    return gpu_problem()


def _present(device: str, info: ValidationInfo) -> str:
    here = (info.context or {}).get("here", True)  # a laptop may submit a run for a cluster's GPU
    if device == "cuda" and here and (problem := _gpu_problem()):
        raise ValueError(f"{problem}, so it should be cpu or auto")
    return device


Device = Annotated[Literal["auto", "cpu", "cuda"], AfterValidator(_present)]


def choose_device(device: Device) -> "torch.device":
    """Says what it has chosen, unless the CPU was asked for."""
    if device == "cpu":
        return torch.device("cpu")
    if (problem := _gpu_problem()) is None:
        name = torch.cuda.get_device_name()
        _say_once(
            logging.INFO,
            f"networks train on the GPU ({name}), where weights do not repeat exactly; "
            "with learner.device=cpu they do",
        )
        return torch.device("cuda" if device == "auto" else device)
    if device != "auto":
        raise UserError(f"{problem}; set learner.device to cpu or auto")
    if torch.cuda.is_available():
        _say_once(logging.WARNING, f"{problem}, so networks train on the CPU")
    else:
        _say_once(logging.INFO, "networks train on the CPU")
    return torch.device("cpu")


def _say_once(level: int, text: str) -> None:
    if text not in _said and log.isEnabledFor(level):
        _said.add(text)
        log.log(level, "%s", text)


@renamed_methods(descend="optimizer_step")
class Network:
    """A module and its optimiser, Adam.

    It calls torch's functional Adam, since `torch.optim.Adam` imports torch's compiler, which takes 3 s.
    """

    def __init__(
        self,
        architecture: Architecture,
        device: Device,
        rng: np.random.Generator,
        betas: tuple[float, float] = (0.9, 0.999),
        bfloat16: bool = False,
        muon: bool = False,
        shards: int = 1,
    ) -> None:
        """`bfloat16` speeds up arithmetic on a device that has it; the weights stay float32.

        With `muon`, that optimiser takes over the weight matrices of all layers but the last.
        With `shards`, each batch goes through the module in that many parts, which other processes may take.
        """
        from actors.networks.inference import suits_bfloat16
        from actors.networks.layers import build_module
        from learners.common.shards import declare

        self.architecture, self.device, self.betas = architecture, choose_device(device), betas
        self._bfloat16 = bfloat16 and suits_bfloat16(architecture, self.device.type)
        self.module = build_module(architecture, int(rng.integers(2**63))).to(self.device)
        self._shards = shards
        if shards > 1:
            declare(architecture, self.module)
        trained: list[torch.Tensor] = [p for p in self.module.parameters() if p.requires_grad]
        self._matrices = [p for p in trained if p.ndim > 1][:-1] if muon else []
        self._parameters = [p for p in trained if not any(p is matrix for matrix in self._matrices)]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        self._adam = {
            "mean": [torch.zeros_like(parameter) for parameter in self._parameters],
            "square": [torch.zeros_like(parameter) for parameter in self._parameters],
            "steps": [torch.zeros((), device=self.device) for _ in self._parameters],
        }

    def tensor(self, array: Array) -> "torch.Tensor":
        """On the network's device, with floats as float32. It may share the array's memory."""
        dtype = np.float32 if array.dtype.kind == "f" else array.dtype
        return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(self.device)

    def __call__(self, observations: "torch.Tensor") -> "torch.Tensor":
        from learners.common.shards import forward, sharded_forward

        if self._shards == 1 or not len(observations):
            return forward(self.module, observations, self._bfloat16)
        return sharded_forward(self.architecture, self.module, observations, self._bfloat16, self._shards)

    def predict(self, observations: "torch.Tensor") -> Array:
        """float32 [batch, outputs], with no gradient."""
        with torch.inference_mode():
            return self(observations).cpu().numpy()

    def optimizer_step(self, loss: "torch.Tensor", learning_rate: float) -> None:
        """One step down the gradient of `loss`."""
        from torch.optim.adam import adam

        gradients = torch.autograd.grad(loss, self._matrices + self._parameters, materialize_grads=True)
        others = gradients[len(self._matrices) :]
        with torch.no_grad():
            for matrix, gradient, momentum in zip(self._matrices, gradients, self._momenta, strict=False):
                matrix.sub_(muon_step(gradient, momentum, self.betas[0], self._bfloat16), alpha=learning_rate)
            adam(
                self._parameters,
                [gradient.contiguous() for gradient in others],  # the fused step ignores strides
                self._adam["mean"],
                self._adam["square"],
                [],
                self._adam["steps"],
                fused=True,
                amsgrad=False,
                beta1=self.betas[0],
                beta2=self.betas[1],
                lr=learning_rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )

    def follow(self, other: "Network", rate: float) -> None:
        """Move the weights this share of the way to those of a network like it."""
        for own, theirs in zip(self.module.parameters(), other.module.parameters(), strict=True):
            own.detach().lerp_(theirs.detach(), rate)

    def policy(self, greedy: bool = False) -> NetworkPolicy:
        return NetworkPolicy(self.architecture, read_weights(self.module), greedy)

    def state(self) -> dict[str, Array]:
        adam = {name: tensor.cpu().numpy().copy() for name, tensor in self._moments().items()}
        return nest(weights=read_weights(self.module), adam=adam)

    def restore(self, state: dict[str, Array]) -> None:
        write_weights(self.module, part(state, "weights"))
        for name, tensor in self._moments().items():
            tensor.copy_(torch.tensor(state[f"adam.{name}"]))

    def _moments(self) -> dict[str, "torch.Tensor"]:
        kinds = self._adam | {"momentum": self._momenta}
        return {f"{kind}.{i}": t for kind, tensors in kinds.items() for i, t in enumerate(tensors)}
