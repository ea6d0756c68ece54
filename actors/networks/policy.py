"""A network that plays."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from actors.networks.architecture import Architecture
from actors.players import sampling
from actors.players.frozen import Frozen, Storable
from actors.players.player import Policy, greedy, normalise
from games.game import Array, Game, States

if TYPE_CHECKING:
    from actors.networks.inference import Inference


@dataclass(frozen=True, eq=False)
class NetworkPolicy(Policy, Storable):
    """The first outputs score the actions; any others, such as a value, are for its learner."""

    architecture: Architecture
    weights: dict[str, Array]
    greedy: bool = False  # uniform among the best scores, in place of their softmax

    def probabilities(self, game: Game, states: States) -> Array:
        scores, legal = self.outputs(game.observe(states))[:, : game.actions], game.legal(states)
        return normalise(greedy(scores, legal)) if self.greedy else softmax(scores, legal)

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

    @cached_property
    def _precise(self) -> "Inference":
        return self._inference(bfloat16=False)

    @cached_property
    def _rough(self) -> "Inference":
        return self._inference(bfloat16=True)

    def _inference(self, bfloat16: bool) -> "Inference":
        from actors.networks.inference import Inference  # an actor that is sent tables never loads torch

        return Inference(self.architecture, self.weights, bfloat16)


def softmax(logits: Array, legal: Array) -> Array:
    """float64 [batch, actions]: 0 for illegal actions, whatever their logits hold."""
    return normalise(np.exp(sampling.less_largest(logits.astype(np.float64, "C"), legal)))
