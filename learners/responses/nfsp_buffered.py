"""Neural fictitious self-play (Heinrich and Silver 2016) from a replay buffer and a reservoir, on any game.

In each game, each seat plays the ε-greedy response with probability η, and otherwise the average. Every
decision enters the replay buffer, from which DQN learns the response. The response's decisions also
enter the reservoir, which the average imitates. It departs from the paper in these ways:

- One pair of networks and memories serves all seats.
- The networks learn by Adam, after each round of games.
"""

import copy
import math
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights, write_weights
from actors.players.group import group_of
from actors.players.player import Noisy
from actors.rollouts.both_seats import RecordBothSeats
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import Trajectories
from games.game import Array, Game
from learners.common.buffers import ReplayBuffer, ReservoirBuffer
from learners.common.losses import cross_entropy, squared_error
from learners.common.observations import unobservable
from learners.common.schedules import Schedule, probability
from learners.common.state import nest, part
from learners.learner import Learner, Round, Settings
from learners.responses.nfsp_networks import NetworkPair

# A remembered decision is a row: the observation, the legal mask, and then these.
_ACTION, _REWARD, _LAST = -3, -2, -1


class BufferSettings(Settings):
    always: bool = False  # use the buffers even where counts would do
    anticipation: float = Field(default=0.1, gt=0, le=1)  # η
    exploration: Annotated[Schedule, AfterValidator(probability)] = Schedule(
        start=0.06, end=0.005, games=5_000_000, shape="exponential"
    )
    replay: PositiveInt = Field(default=200_000, le=10**9)  # decisions
    reservoir: PositiveInt = Field(default=1_000_000, le=10**9)
    response_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    average_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    batch_size: PositiveInt = Field(default=512, le=1 << 16)
    reuse: PositiveFloat = 2.0  # each network samples this many decisions for each new one
    target_steps: PositiveInt = 50  # between copies of the response into the target network


class BufferedNfsp(Learner):
    settings: BufferSettings

    def __init__(
        self, game: Game, settings: BufferSettings, rng: np.random.Generator, networks: NetworkPair
    ) -> None:
        super().__init__(game, settings, rng)
        self.networks = networks
        self.target = copy.deepcopy(networks.response)
        self.steps = 0  # taken by the response
        width = game.observation_size + game.actions + 3
        self.replay = ReplayBuffer(settings.replay, width)
        self.reservoir = ReservoirBuffer(settings.reservoir, width + _REWARD)

    @classmethod
    def refusal(cls, game: Game, settings: BufferSettings) -> str | None:
        if game.players == 1:
            return f"fictitious play needs two players, and {game.name} has one"
        return unobservable(game)

    def requests(self, round: Round) -> list[Request]:
        response = Noisy(
            self.networks.response.policy(greedy=True), self.settings.exploration.at(round.played)
        )
        average, eta = self.policy(), self.settings.anticipation
        size, requests = self.game.players, []
        responding = range(size, -1, -1)  # seats in a game
        shares = [math.comb(size, n) * eta**n * (1 - eta) ** (size - n) for n in responding]
        seats = (0, 1) if round.index % 2 else (1, 0)  # an odd game must not always favour one seat
        for count, games in zip(responding, round.rng.multinomial(round.games, shares), strict=True):
            player, *others = [response] * count + [average] * (size - count)
            table = group_of([others[place] for place in round.rng.permutation(size - 1)])
            requests.append(Request(player, table, int(games), RecordBothSeats(), seats))
        return requests

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        before = self.replay.seen
        for request in batches:
            for decisions, own in (batch.record for batch in request):
                rows = _rows(decisions)
                self.replay.add(rows)
                if request is not batches[-1]:  # in which no seat responds
                    self.reservoir.add(rows[own, :_REWARD], round.rng)
                if not self.networks.unit and decisions.rewards.any():
                    self.networks.unit = float(np.abs(decisions.rewards[decisions.rewards != 0]).mean())
        steps = math.ceil((self.replay.seen - before) * self.settings.reuse / self.settings.batch_size)
        metrics: dict[str, float] = {"replay": len(self.replay), "reservoir": len(self.reservoir)}
        if steps:
            metrics["response_loss"] = sum(self._update_best_response(round) for _ in range(steps)) / steps
        if steps and len(self.reservoir):
            metrics["average_loss"] = sum(self._update_average(round) for _ in range(steps)) / steps
        return metrics

    def policy(self) -> NetworkPolicy:
        return self.networks.average.policy()

    def state(self) -> dict[str, Array]:
        memories = nest(replay=self.replay.state(), reservoir=self.reservoir.state())
        target = nest(target=read_weights(self.target.module)) | {"steps": np.array([self.steps])}
        return self.networks.state() | memories | target

    def restore(self, state: dict[str, Array]) -> None:
        self.networks.restore(state)
        self.replay.restore(part(state, "replay"))
        self.reservoir.restore(part(state, "reservoir"))
        write_weights(self.target.module, part(state, "target"))
        self.steps = state["steps"].item()

    def _update_best_response(self, round: Round) -> float:
        """One step of DQN. Whole games are added, so the row after a decision is that seat's next."""
        network, size = self.networks.response, self.settings.batch_size
        if self.steps % self.settings.target_steps == 0:
            self.target.module.load_state_dict(network.module.state_dict())
        self.steps += 1
        rows, successors = self.replay.sample(size, round.rng)
        observations, legal = self._view(successors)
        ahead = np.where(legal, self.target.predict(network.tensor(observations)), -np.inf).max(axis=1)
        targets = rows[:, _REWARD] / (self.networks.unit or 1) + np.where(rows[:, _LAST], 0, ahead)
        values = network(network.tensor(self._view(rows)[0]))
        weights = network.tensor(self._one_hot(rows[:, _ACTION]) / size)
        loss = squared_error(values, network.tensor(targets[:, None]).expand_as(values), weights)
        network.optimizer_step(loss, self.settings.response_rate.at(round.played))
        return loss.item()

    def _update_average(self, round: Round) -> float:
        network, size = self.networks.average, self.settings.batch_size
        rows = self.reservoir.sample(size, round.rng)
        observations, legal = map(network.tensor, self._view(rows))
        loss = cross_entropy(network(observations), network.tensor(self._one_hot(rows[:, -1]) / size), legal)
        network.optimizer_step(loss, self.settings.average_rate.at(round.played))
        return loss.item()

    def _view(self, rows: Array) -> tuple[Array, Array]:
        """The observations and the legal masks."""
        inputs = self.game.observation_size
        return rows[:, :inputs], rows[:, inputs : inputs + self.game.actions] == 1

    def _one_hot(self, actions: Array) -> Array:
        return np.asarray(actions[:, None] == np.arange(self.game.actions), np.float32)


def _rows(seen: Trajectories) -> Array:
    assert seen.observations is not None
    ends = np.column_stack([seen.actions, seen.rewards, seen.last])
    return np.concatenate([seen.observations, seen.legal, ends], axis=1, dtype=np.float32)
