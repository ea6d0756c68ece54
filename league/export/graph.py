"""Traces a network, with its legal mask, ties and noise, into an ONNX graph. Importing this imports torch."""

import io
import logging
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from torch import Tensor, nn

from actors.networks.layers import build_module
from actors.networks.policy import NetworkPolicy
from actors.networks.user_module import UserModule
from actors.networks.weights import write_weights
from games.errors import UserError
from games.game import Array

_OPSET = 17  # the first with layer normalisation, and old enough for most runtimes
_TESTED_TORCH = "2.13"

log = logging.getLogger("selfplay")


class _PolicyGraph(nn.Module):
    """It gives the probabilities and, if `valued`, the logits and the value."""

    def __init__(self, network: NetworkPolicy, noise: float, actions: int, valued: bool) -> None:
        super().__init__()
        module = build_module(network.architecture)
        write_weights(module, network.weights)
        self.scorer = module.own if isinstance(module, UserModule) else module
        self.greedy, self.temperature = network.greedy, network.temperature
        self.noise, self.actions, self.valued = noise, actions, valued

    def forward(self, observation: Tensor, legal: Tensor) -> tuple[Tensor, ...]:
        outputs = self.scorer(observation.clone())
        logits = outputs[:, : self.actions]
        scores = torch.where(legal, logits, -torch.inf)
        if self.greedy:
            probs = _evenly(scores == scores.amax(1, keepdim=True))
        else:
            probs = (scores if self.temperature == 1 else scores / self.temperature).softmax(1)
        if self.noise:
            probs = (1 - self.noise) * probs + self.noise * _evenly(legal)
        return (probs, logits, outputs[:, -1].tanh()) if self.valued else (probs,)


class _MixtureGraph(nn.Module):
    """Every member is run on every row, since some runtimes have no branches."""

    def __init__(self, members: Sequence[_PolicyGraph]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, observation: Tensor, legal: Tensor, member: Tensor) -> tuple[Tensor, ...]:
        drawn = (member[:, None] == torch.arange(len(self.members))).float()
        outputs = zip(*(graph(observation, legal) for graph in self.members), strict=True)
        stacks = [torch.stack(each, 1) for each in outputs]
        return tuple((each * (drawn[:, :, None] if each.dim() == 3 else drawn)).sum(1) for each in stacks)


def _evenly(among: Tensor) -> Tensor:
    return among.float() / among.float().sum(1, keepdim=True)


def trace(
    name: str,
    networks: Sequence[NetworkPolicy],
    noise: float,
    inputs: Mapping[str, Array],
    outputs: list[str],
) -> onnx.ModelProto:
    """`inputs` are examples of `observation`, `legal` and, for several networks, `member`.

    `outputs` name the probabilities alone, or the logits and the value too.
    """
    count, actions = inputs["legal"].shape
    graphs = [_PolicyGraph(network, noise, actions, len(outputs) > 1) for network in networks]
    module = (_MixtureGraph(graphs) if len(graphs) > 1 else graphs[0]).eval()
    # Neither one row nor all of them, so that checking both finds a size that the trace has fixed.
    rows = [0, -1] if count != 2 else [0, 1, 0]
    with warnings.catch_warnings(record=True, action="always") as raised:
        _require_exporter()
        try:
            model = _export(module, {key: torch.tensor(each[rows]) for key, each in inputs.items()}, outputs)
        except Exception as error:
            raise UserError(f"{name} cannot be written as ONNX: {_reason(error)}") from None
    if any(warning.category.__name__ == "TracerWarning" for warning in raised or ()):
        log.warning("%s turns tensors into Python values, which ONNX keeps as constants", name)
    return model


class _Sum(nn.Module):
    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return first + second


def _require_exporter() -> None:
    """Torch has deprecated its tracing exporter. When that goes, the network must not get the blame."""
    try:
        _export(_Sum(), {"first": torch.ones(2), "second": torch.ones(2)}, ["sum"])
    except Exception as error:
        raise UserError(
            f"the tracing ONNX exporter of torch {torch.__version__} does not work ({_reason(error)}). "
            f"Export where torch is {_TESTED_TORCH}, which loads the same members: "
            f"pip install 'torch=={_TESTED_TORCH}.*'"
        ) from None


def _export(module: nn.Module, inputs: Mapping[str, Tensor], outputs: list[str]) -> onnx.ModelProto:
    file = io.BytesIO()
    torch.onnx.export(
        module,
        tuple(inputs.values()),
        file,  # type: ignore[arg-type]
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={each: {0: "batch"} for each in (*inputs, *outputs)},
        opset_version=_OPSET,
        dynamo=False,  # the other exporter needs onnxscript
    )
    return onnx.load_from_string(file.getvalue())


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
