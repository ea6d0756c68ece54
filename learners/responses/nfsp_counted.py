"""Neural fictitious self-play (Heinrich and Silver 2016) from counts, on compiled games.

A Q-network learns the response from a replay memory, and a second network learns the average by
imitating the responses. It departs from the paper in these ways:

- Both memories are counts, which hold every game in a fixed space; there is no window or reservoir.
- Games are between the response and a random player, not between mixtures of response and average.
  `fictitious.py` says why the memories still describe the average; `anticipation` does the work
  of the paper's η. Later responses weigh more, unless `recency` is 0.
- One pair of networks serves both seats. They learn by Adam, on distinct observations weighted by the
  square root of their counts, so that rare states are fitted too.
"""

from typing import Any

import numpy as np
from pydantic import PositiveInt

from actors.networks.policy import NetworkPolicy
from actors.rollouts.recorders import Counts
from games.compilation.compiled import Compiled
from games.game import Array, Game
from learners.common.losses import cross_entropy, squared_error
from learners.common.schedules import Schedule
from learners.learner import Round
from learners.responses.fictitious import CountedFictitiousPlay, FictitiousSettings
from learners.responses.nfsp_networks import NetworkPair
from learners.responses.transitions import backup, visits

_MOST_INPUTS = 1 << 25  # numbers in the observations of all information states, which are kept in memory


class CountSettings(FictitiousSettings):
    response_rate: Schedule = Schedule(start=5e-3, end=5e-3)
    average_rate: Schedule = Schedule(start=1e-2, end=1e-3, games=5_000_000, shape="exponential")
    response_steps: PositiveInt = 8  # of Adam in a round
    average_steps: PositiveInt = 2
    batch_size: PositiveInt = 1024  # distinct observations in a step; a game with no more uses them all


class CountedNfsp(CountedFictitiousPlay):
    settings: CountSettings

    def __init__(
        self, game: Game, settings: CountSettings, rng: np.random.Generator, networks: NetworkPair
    ) -> None:
        super().__init__(game, settings, rng)
        assert isinstance(game, Compiled)
        self.networks = networks
        # A network cannot tell apart states that look alike, so they are fitted as one input.
        observations = game.observe(game.tree.node)
        firsts, self.input_of = distinct_rows(np.column_stack([observations, self.legal]))
        self.inputs = networks.response.tensor(observations[firsts])
        self.masks = networks.response.tensor(self.legal[firsts])

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        if reason := super().refusal(game, settings):
            return reason
        assert isinstance(game, Compiled)
        if len(game.tree.keys) * game.observation_size > _MOST_INPUTS:
            return (
                f"it keeps every observation in memory, and {game.name} has {len(game.tree.keys):,} of "
                f"{game.observation_size:,} numbers each"
            )
        return None

    def fit(self, seen: Counts, round: Round) -> dict[str, float]:
        return {"response_loss": self._fit_response(seen, round), "average_loss": self._fit_average(round)}

    def policy(self) -> NetworkPolicy:
        return self.networks.average.policy()

    def state(self) -> dict[str, Array]:
        return super().state() | self.networks.state()

    def restore(self, state: dict[str, Array]) -> None:
        super().restore(state)
        self.networks.restore(state)

    def _fit_response(self, seen: Counts, round: Round) -> float:
        """The last round's values serve as the target network."""
        network, rate = self.networks.response, self.settings.response_rate.at(round.played)
        unit = self.networks.unit = self.networks.unit or float(
            np.abs(seen.rewards).sum() / seen.counts.sum()
        )
        taken = visits(seen, self.legal.shape)
        counts, returns = self._pool(taken), self._pool(taken * backup(seen, self.values, self.legal))
        means = np.divide(returns, counts * unit, out=np.zeros(counts.shape), where=returns != 0)
        targets, weights = network.tensor(means), network.tensor(flatten_counts(counts))
        for _ in range(self.settings.response_steps):
            rows = self._minibatch(round.rng)
            loss = squared_error(network(self.inputs[rows]), targets[rows], weights[rows])
            network.optimizer_step(loss, rate)
        self.values = unit * network.predict(self.inputs).astype(np.float64)[self.input_of]
        return loss.item()

    def _fit_average(self, round: Round) -> float:
        network, rate = self.networks.average, self.settings.average_rate.at(round.played)
        weights = network.tensor(flatten_counts(self._pool(self.behaviour)))
        for _ in range(self.settings.average_steps):
            rows = self._minibatch(round.rng)
            loss = cross_entropy(network(self.inputs[rows]), weights[rows], self.masks[rows])
            network.optimizer_step(loss, rate)
        return loss.item()

    def _pool(self, table: Array) -> Array:
        """From [information states, actions] to [inputs, actions], by adding."""
        return np.column_stack([np.bincount(self.input_of, column) for column in table.T])

    def _minibatch(self, rng: np.random.Generator) -> Any:
        """An index into the inputs."""
        if len(self.inputs) <= self.settings.batch_size:
            return slice(None)
        return self.networks.response.tensor(rng.integers(len(self.inputs), size=self.settings.batch_size))


def distinct_rows(array: Array) -> tuple[Array, Array]:
    """Where each distinct row first occurs, and which of them each row is."""
    as_bytes = np.ascontiguousarray(array).view((np.void, array.shape[1] * array.itemsize)).ravel()
    _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, which


def flatten_counts(counts: Array) -> Array:
    """Weights [inputs, actions] that sum to 1. A row's go as the root of its total, in the same ratios."""
    totals = counts.sum(axis=1, keepdims=True)
    weights = np.divide(counts, np.sqrt(totals), out=np.zeros(counts.shape), where=totals > 0)
    return np.asarray(weights / (weights.sum() or 1))
