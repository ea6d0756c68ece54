"""A network that plays."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from actors.networks.architecture import Architecture
from actors.players import sampling
from actors.players.frozen import Frozen, Storable
from actors.players.player import Player, Policy, greedy, normalise
from games.game import Array, Game, States

if TYPE_CHECKING:
    from actors.networks.inference import Inference


@dataclass(frozen=True, eq=False)
class NetworkPolicy(Policy, Storable):
    """The first outputs score the actions; any others, such as a value, are for its learner."""

    architecture: Architecture
    weights: dict[str, Array]
    greedy: bool = False  # uniform among the best scores, in place of their softmax
    temperature: float = field(default=1.0, kw_only=True)  # of that softmax; an option, so it is not stored

    def probabilities(self, game: Game, states: States) -> Array:
        return self._policy(self.outputs(game.observe(states))[:, : game.actions], game.legal(states))

    def with_options(self, game: Game, *, temperature: float | None = None) -> Player:
        if temperature is None:
            return self
        check_temperature(temperature)
        return replace(self, greedy=not temperature, temperature=temperature or 1.0)

    def outputs(self, observations: Array, bfloat16: bool = False) -> Array:
        """float32 [batch, outputs]. `bfloat16` gives up precision for speed, on a CPU where that pays."""
        return (self._rough if bfloat16 else self._precise)(observations)

    def freeze(self) -> Frozen:
        settings = {"architecture": self.architecture.to_json(), "greedy": self.greedy}
        return Frozen("network", settings, self.weights)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        architecture = Architecture.from_json(frozen.settings["architecture"])
        return cls(architecture, frozen.tensors, frozen.settings["greedy"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_precise", "_rough")}

    def _policy(self, scores: Array, legal: Array) -> Array:
        if self.greedy:
            return normalise(greedy(scores, legal))
        return softmax(scores if self.temperature == 1 else scores / self.temperature, legal)

    @cached_property
    def _precise(self) -> "Inference":
        return self._inference(bfloat16=False)

    @cached_property
    def _rough(self) -> "Inference":
        return self._inference(bfloat16=True)

    def _inference(self, bfloat16: bool) -> "Inference":
        from actors.networks.inference import Inference  # an actor that is sent tables never loads torch

        return Inference(self.architecture, self.weights, bfloat16)


def check_temperature(temperature: float) -> None:
    if temperature and not 1e-3 <= temperature <= 1e3:
        raise ValueError(f"temperature is 0, for the best move, or from 0.001 to 1000, not {temperature:g}")


def softmax(logits: Array, legal: Array) -> Array:
    """float64 [batch, actions]: 0 for illegal actions, whatever their logits hold."""
    return normalise(np.exp(sampling.less_largest(logits.astype(np.float64, "C"), legal)))
