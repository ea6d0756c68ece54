"""What every player can do. Players never change once made, and hold no game."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from games.compatibility import renamed_fields
from games.game import Array, Game, States
from games.lazy import Deferred

if TYPE_CHECKING:
    from actors.players import sampling
else:
    sampling = Deferred("actors.players.sampling")  # `status` reads members, and must not wait for numba


EXPECTED_PAYOFF = "expected_payoff"
"""A `Choice`'s note from a search that is no `Policy`: the final payoff that the mover expects."""


@renamed_fields(chances="behaviour_probs")
class Choice(NamedTuple):
    actions: Array  # [batch]
    behaviour_probs: Array  # [batch] the probability that each had; NaN where the player cannot say
    notes: Mapping[str, Array] = {}  # [batch, ...] anything more for a recorder, such as search targets


class Player(ABC):
    @property
    def costly(self) -> bool:
        """True if asking it about every state of a large game would take too long."""
        return False

    @abstractmethod
    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        """Choose a legal action in each state, using only what the seat to move can see."""


class Policy(Player):
    """A player whose probabilities are known, so that it can be measured exactly."""

    @abstractmethod
    def probabilities(self, game: Game, states: States) -> Array:
        """float64 [batch, actions]: rows sum to 1, with 0 for illegal actions."""

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        """Also the final payoff [batch] that the mover expects: None without estimates, or NaN for one."""
        return self.probabilities(game, states), None

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        return sample(self.probabilities(game, states), rng)


class Uniform(Policy):
    def probabilities(self, game: Game, states: States) -> Array:
        return normalise(game.legal(states))

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        if type(self).probabilities is not Uniform.probabilities:  # a subclass's own
            return super().act(game, states, rng)
        return Choice(*sampling.sample_uniformly(game.legal(states), rng.random(len(states))))


class Greedy(Policy):
    """Plays uniformly among the legal actions of highest value."""

    @abstractmethod
    def action_values(self, game: Game, states: States) -> Array:
        """[batch, actions], for the seat to move. Those of illegal actions may be anything."""

    def probabilities(self, game: Game, states: States) -> Array:
        return normalise(greedy(self.action_values(game, states), game.legal(states)))


@dataclass(frozen=True, eq=False)
class Noisy(Policy):
    """Moves uniformly at random with probability `noise`, and otherwise as `policy` does."""

    policy: Policy
    noise: float

    @property
    def costly(self) -> bool:
        return self.policy.costly

    def probabilities(self, game: Game, states: States) -> Array:
        return self._with_noise(self.policy.probabilities(game, states), game.legal(states))

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        probabilities, values = self.policy.probabilities_and_values(game, states)
        return self._with_noise(probabilities, game.legal(states)), values

    def _with_noise(self, probabilities: Array, legal: Array) -> Array:
        return (1 - self.noise) * probabilities + self.noise * normalise(legal)


def for_mover(game: Game, states: States, values: Array) -> Array:
    """The first seat's values [batch] as the mover's, or the reverse."""
    game.require_scalar()
    return np.asarray(values * (1 - 2 * game.turn(states)))


def normalise(weights: Array, legal: Array | None = None) -> Array:
    """float64 rows that sum to 1. With `legal`, they are masked first, and uniform if nothing is left."""
    if legal is not None:
        weights = np.where(legal, weights, 0)
        weights = np.where(weights.any(axis=1, keepdims=True), weights, legal)
    if weights.dtype == bool:
        return sampling.uniform(weights)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True, dtype=np.float64))


def greedy(values: Array, legal: Array) -> Array:
    """bool [batch, actions]: the legal actions of highest value."""
    values = np.where(legal, values, -np.inf)
    return np.asarray(legal & (values == values.max(axis=1, keepdims=True)))


def sample(probabilities: Array, rng: np.random.Generator) -> Choice:
    return Choice(*sampling.sample(probabilities, rng.random(len(probabilities))))
