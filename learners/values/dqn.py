"""Deep Q-learning (Mnih et al. 2015), with the opponent as part of the environment.

It departs from the paper in learning by Adam after each round of games, in a penalty on large weights, in
taking the maximum over legal actions only, and in scaling rewards where the paper clips them.
"""

import math
from collections.abc import Iterable
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights, write_weights
from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import RecordTrajectories, Trajectories
from actors.values.explorers import QNetwork
from games.game import Array, Game
from games.lazy import Deferred
from learners.common.buffers import ReplayBuffer
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.schedules import Schedule
from learners.common.starting import weights_of
from learners.common.state import nest, part
from learners.footprint import Footprint, MoveCost, buffer_row_bytes, trajectory_bytes
from learners.learner import Learner, Round, ShardSettings
from learners.values.exploration import Exploration, Explorer
from learners.values.value_settings import ValueSettings

if TYPE_CHECKING:
    import torch
    from torch import Tensor
else:
    torch = Deferred("torch")


class DqnSettings(ValueSettings, ShardSettings):
    exploration: Exploration = Exploration(start=1, end=0.1, games=100_000)
    network: NetworkSettings = NetworkSettings()
    device: Device = "auto"
    learning_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    replay: PositiveInt = Field(200_000, le=10**9)  # decisions
    batch_size: PositiveInt = Field(256, le=1 << 16)
    reuse: PositiveFloat = 2.0  # decisions sampled for each new one
    target_steps: PositiveInt = 50  # between copies of the network into the target network
    l2: NonNegativeFloat = 1e-6  # times the sum of squared weights
    unit: PositiveFloat = 1.0  # the shaped reward that the network counts as 1, and where Huber's loss bends


class TransitionBatch(NamedTuple):
    """Decisions, which the replay buffer holds as one row each."""

    observations: Array  # float32 [steps, observation_size]
    legal: Array  # bool [steps, actions]
    actions: Array  # [steps]
    rewards: Array  # [steps] shaped, in units
    last: Array  # bool [steps] the seat's last decision; otherwise the next row is its next

    def rows(self) -> Array:
        ends = np.column_stack([self.actions, self.rewards, self.last])
        return np.concatenate([self.observations, self.legal, ends], axis=1, dtype=np.float32)

    @classmethod
    def from_rows(cls, rows: Array, inputs: int) -> "TransitionBatch":
        actions, rewards, last = rows[:, -3:].T
        return cls(rows[:, :inputs], rows[:, inputs:-3] == 1, actions.astype(np.int64), rewards, last == 1)


def targets(rewards: Array, last: Array, ahead: Array, legal: Array, discount: float) -> Array:
    """[batch]: each reward, plus the discounted value of the best legal action at the seat's next decision.

    `ahead` and `legal` [batch, actions] are of that next decision, and ignored where there is none.
    """
    return np.asarray(rewards + discount * np.where(last, 0, np.where(legal, ahead, -np.inf).max(axis=1)))


def huber(values: "Tensor", actions: "Tensor", wanted: "Tensor") -> "Tensor":
    """The mean Huber loss between `values` [batch, actions] of the `actions` taken and `wanted` [batch]."""
    return torch.nn.functional.huber_loss(values.gather(1, actions[:, None])[:, 0], wanted)


def squared_weights(parameters: Iterable["Tensor"]) -> "Tensor | int":
    """The sum that L2 penalises. Biases and the gains of normalisation, which have one dimension, go free.

    So do negligible weights: those of unused inputs would shrink on into denormals, which some CPUs crawl on.
    """
    return sum(weights.hardshrink(1e-8).square().sum() for weights in parameters if weights.dim() > 1)


class Dqn(Learner):
    Settings = DqnSettings
    settings: DqnSettings
    measured = "the greedy policy"
    update_only = "network.adam.", "target.", "replay."

    def __init__(self, game: Game, settings: DqnSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        architecture = settings.network.architecture(game, game.actions)
        self.network = Network(architecture, settings.device, rng, shards=settings.shards)
        self.target = deepcopy(self.network)
        self.explorer = Explorer(game, settings.exploration, by_state=False)
        self.replay = ReplayBuffer(settings.replay, game.observation_size + game.actions + 3)
        self.steps = 0

    @classmethod
    def refusal(cls, game: Game, settings: DqnSettings) -> str | None:
        return unobservable(game) or settings.refusal(game)

    @classmethod
    def footprint(cls, game: Game, settings: DqnSettings) -> Footprint:
        batch = settings.network.batch_bytes(game, settings.batch_size, settings.device)
        return Footprint(
            settings.network.training_bytes(game, copies=4) | {"batch_size": batch},
            {"replay": (settings.replay, buffer_row_bytes(game))},
            trajectory_bytes(game, observations=True),
        )

    @classmethod
    def move_cost(cls, game: Game, settings: DqnSettings) -> MoveCost:
        return settings.network.move_cost(game, settings.reuse, settings.batch_size)

    def start_from(self, member: Storable) -> None:
        """The target network follows at the first step."""
        write_weights(self.network.module, weights_of(member, self.policy()))

    def requests(self, round: Round) -> list[Request]:
        explorer = self.explorer.player(QNetwork(self.policy()), round.played)
        recorder = RecordTrajectories(observations=True)
        return [Request(explorer, None, round.games, recorder, self.settings.seated)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        before = self.replay.seen
        for batch in batches[0]:
            self._store(batch.record)
        steps = math.ceil((self.replay.seen - before) * self.settings.reuse / self.settings.batch_size)
        if not steps:
            return {}
        loss, value = np.mean([self._step(round) for _ in range(steps)], axis=0).tolist()
        return {"td_loss": loss, "target": value * self.settings.unit, "replay": len(self.replay)}

    def policy(self) -> NetworkPolicy:
        return self.network.policy(greedy=True)

    def state(self) -> dict[str, Array]:
        return {"steps": np.array([self.steps])} | nest(
            network=self.network.state(),
            target=read_weights(self.target.module),
            explorer=self.explorer.state(),
            replay=self.replay.state(),
        )

    def restore(self, state: dict[str, Array]) -> None:
        self.steps = state["steps"].item()
        self.network.restore(part(state, "network"))
        write_weights(self.target.module, part(state, "target"))
        self.explorer.restore(part(state, "explorer"))
        self.replay.restore(part(state, "replay"))

    def _store(self, seen: Trajectories) -> None:
        assert seen.observations is not None
        rewards = self.settings.rewards.shape(seen.rewards, seen.last) / self.settings.unit
        self.replay.add(
            TransitionBatch(seen.observations, seen.legal, seen.actions, rewards, seen.last).rows()
        )
        self.explorer.count(seen.keys, seen.actions)

    def _step(self, round: Round) -> tuple[float, float]:
        """One step of Adam. Returns Huber's loss and the mean target."""
        network, settings = self.network, self.settings
        if self.steps % settings.target_steps == 0:
            self.target.module.load_state_dict(network.module.state_dict())
        self.steps += 1
        drawn = self.replay.sample(settings.batch_size, round.rng)
        now, then = (TransitionBatch.from_rows(rows, self.game.observation_size) for rows in drawn)
        ahead = self.target.predict(network.tensor(then.observations))
        wanted = targets(now.rewards, now.last, ahead, then.legal, settings.discount)
        values = network(network.tensor(now.observations))
        loss = huber(values, network.tensor(now.actions), network.tensor(wanted))
        penalty = settings.l2 * squared_weights(network.module.parameters())
        network.optimizer_step(loss + penalty, settings.learning_rate.at(round.played))
        return loss.item(), wanted.mean()
