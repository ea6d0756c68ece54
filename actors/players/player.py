"""What every player can do. Players never change once made, and hold no game."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from games.common.jit import kernel
from games.compatibility import renamed_fields
from games.game import Array, Game, States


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

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        return sample(self.probabilities(game, states), rng)


class Uniform(Policy):
    def probabilities(self, game: Game, states: States) -> Array:
        return normalise(game.legal(states))

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        if type(self).probabilities is not Uniform.probabilities:  # a subclass's own
            return super().act(game, states, rng)
        return Choice(*_sample_uniformly(game.legal(states), rng.random(len(states))))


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
        uniform = normalise(game.legal(states))
        return (1 - self.noise) * self.policy.probabilities(game, states) + self.noise * uniform


def normalise(weights: Array, legal: Array | None = None) -> Array:
    """float64 rows that sum to 1. With `legal`, they are masked first, and uniform if nothing is left."""
    if legal is not None:
        weights = np.where(legal, weights, 0)
        weights = np.where(weights.any(axis=1, keepdims=True), weights, legal)
    if weights.dtype == bool:
        return _uniform(weights)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True, dtype=np.float64))


def greedy(values: Array, legal: Array) -> Array:
    """bool [batch, actions]: the legal actions of highest value."""
    values = np.where(legal, values, -np.inf)
    return np.asarray(legal & (values == values.max(axis=1, keepdims=True)))


def sample(probabilities: Array, rng: np.random.Generator) -> Choice:
    return Choice(*_sample(probabilities, rng.random(len(probabilities))))


@kernel
def _uniform(chosen: Array) -> Array:
    probabilities = np.empty(chosen.shape)
    for row in range(len(chosen)):
        count = 0
        for action in range(chosen.shape[1]):
            count += chosen[row, action]
        share = 1 / count if count else np.nan
        for action in range(chosen.shape[1]):
            probabilities[row, action] = chosen[row, action] * share
    return probabilities


@kernel
def _sample(probabilities: Array, draws: Array) -> tuple[Array, Array]:
    """The first action whose cumulative probability is above the draw's share of the total."""
    actions, probs = np.empty(len(draws), np.int64), np.empty(len(draws), probabilities.dtype)
    cumulative = np.empty(probabilities.shape[1], probabilities.dtype)
    for row in range(len(draws)):
        total = cumulative[0] = probabilities[row, 0]
        for action in range(1, len(cumulative)):
            total = cumulative[action] = total + probabilities[row, action]
        threshold, chosen = draws[row] * total, 0
        for action in range(len(cumulative) - 1, -1, -1):
            chosen = action if cumulative[action] > threshold else chosen
        actions[row], probs[row] = chosen, probabilities[row, chosen]
    return actions, probs


@kernel
def _sample_uniformly(legal: Array, draws: Array) -> tuple[Array, Array]:
    """What `_sample` would choose from uniform probabilities, without making them."""
    actions, probs = np.empty(len(draws), np.int64), np.empty(len(draws))
    listed = np.empty(legal.shape[1], np.int64)
    for row in range(len(draws)):
        count = 0
        for action in range(len(listed)):
            listed[np.uint64(count)] = action
            count += legal[row, action]
        place = draws[row] * count
        pick = int(place)
        if not 1e-4 < place - pick < 1 - 1e-4:  # so near an edge, the rounding of the sums may decide
            pick = _pick_by_sums(count, draws[row])
        actions[row], probs[row] = listed[np.uint64(pick)], 1 / count
    return actions, probs


@kernel
def _pick_by_sums(count: int, draw: float) -> int:
    total, cumulative, pick = 0.0, 0.0, 0
    for _ in range(count):
        total += 1 / count
    for _ in range(count - 1):
        cumulative += 1 / count
        pick += cumulative <= draw * total
    return pick
