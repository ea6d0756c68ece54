"""A network that plays by regret matching."""

from dataclasses import dataclass

import numpy as np

from actors.networks.policy import NetworkPolicy
from actors.players.player import Policy, greedy, normalise
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class RegretMatching(Policy):
    """A network's outputs as regrets."""

    network: NetworkPolicy

    def probabilities(self, game: Game, states: States) -> Array:
        return match_regrets(self.network.outputs(game.observe(states)), game.legal(states))


def match_regrets(regrets: Array, legal: Array) -> Array:
    """In proportion to the positive regrets or, where there are none, the largest (Brown et al. 2019)."""
    positive = np.where(legal, np.maximum(regrets, 0), 0).astype(np.float64)
    return normalise(np.where(positive.any(axis=1, keepdims=True), positive, greedy(regrets, legal)))
