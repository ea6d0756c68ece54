"""Players that explore an action less, the more often it has been taken."""

from dataclasses import dataclass

import numpy as np

from actors.networks.policy import NetworkPolicy
from actors.players.player import Greedy, Policy, normalise
from actors.players.value_table import look_up
from games.game import Array, Game, States


@dataclass(frozen=True, eq=False)
class QNetwork(Greedy):
    """A network whose outputs are action values, as an explorer needs it."""

    network: NetworkPolicy

    def action_values(self, game: Game, states: States) -> Array:
        return self.network.outputs(game.observe(states))


@dataclass(frozen=True, eq=False)
class ActionCounts:
    """How often each action has been taken: in each of `keys`, or without them, in all states together."""

    keys: Array | None  # uint64 [rows] information states, ascending
    counts: Array  # [rows, actions], or without keys [actions]

    def at(self, game: Game, states: States) -> Array:
        """[batch, actions], or [actions] where it is the same for all."""
        return self.counts if self.keys is None else look_up(self.keys, self.counts, game.keys(states))


@dataclass(frozen=True, eq=False)
class CountBasedEpsilonGreedy(Policy):
    """ε-greedy with an ε for each action: `noise / (1 + decay * t)`, once it has been taken t times."""

    policy: Policy
    taken: ActionCounts
    noise: float
    decay: float

    @property
    def costly(self) -> bool:
        return self.policy.costly

    def probabilities(self, game: Game, states: States) -> Array:
        explored = normalise(game.legal(states)) * self.noise / (1 + self.decay * self.taken.at(game, states))
        left = np.maximum(1 - explored.sum(axis=1, keepdims=True), 0)  # rounding could take it below 0
        return np.asarray(explored + left * self.policy.probabilities(game, states))


@dataclass(frozen=True, eq=False)
class Boltzmann(Policy):
    """A softmax in which an action taken t times has an inverse temperature of `sharpness * log(t + 1)`.

    It is over each action's shortfall from the best. Over the values themselves, unequal temperatures
    would make play depend on where their zero lies.
    """

    policy: Greedy
    taken: ActionCounts
    sharpness: float

    @property
    def costly(self) -> bool:
        return self.policy.costly

    def probabilities(self, game: Game, states: States) -> Array:
        legal, values = game.legal(states), self.policy.action_values(game, states).astype(np.float64)
        best = np.where(legal, values, -np.inf).max(axis=1, keepdims=True)
        shortfalls = best - np.where(legal, values, best)
        return normalise(np.exp(-self.sharpness * np.log1p(self.taken.at(game, states)) * shortfalls), legal)
