"""Proximal policy optimisation (Schulman et al. 2017), with generalised advantage estimation.

With `entropy` and `kl` it is magnetic mirror descent (Sokota et al. 2023), the magnet being the uniform
policy. It departs from the papers in these ways:

- Equal observations in a round are merged, which is exact, and weighted by a power of their count.
- Advantages are not normalised by batch, which would keep changing the worth of the regularisers.
  Rewards are divided once and for all by the largest return of the first round.
- `kl` is measured from an anchor. By default that is the last round's policy, as in the paper; one that
  trails further behind damps cycling, and unlike more entropy moves no equilibrium.
- An optional log barrier keeps rare actions in play, so that the lines behind them are still learned.
- With a lag above 1, returns are V-trace's (Espeholt et al. 2018), and steps are clipped around the policy as
  it was before the update, not around the older one that played (Hilton et al. 2022).
"""

from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights, write_weights
from actors.players.frozen import Storable
from actors.rollouts.decisions import Decisions, RecordDecisions, merge
from actors.rollouts.jobs import Batch, Request
from games.game import Array, Game
from learners.common.losses import (
    clipped_surrogate,
    divergence,
    entropy,
    log_barrier,
    log_softmax,
    squared_error,
)
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.returns import lambda_returns, largest_return, vtrace
from learners.common.schedules import Schedule
from learners.common.starting import weights_of
from learners.common.state import nest, part
from learners.common.threads import side_by_side
from learners.footprint import DECISION_BYTES, Footprint, MoveCost
from learners.learner import Learner, Round, ShardSettings

if TYPE_CHECKING:
    from torch import Tensor

Rows: TypeAlias = "Tensor | None"  # the indices of a minibatch; None for all


class PpoSettings(ShardSettings):
    network: NetworkSettings = NetworkSettings()  # of the policy, and of a separate one for values
    device: Device = "auto"
    lag: int = Field(1, ge=0, le=1)
    learning_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    value_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    momentum: float = Field(0.9, ge=0, lt=1)  # Adam's β1 for the policy; it feeds cycles in self-play
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 1024  # the most distinct observations in a step
    visit_power: float = Field(0.5, ge=0, le=1)  # an observation weighs its count to this power
    clip: PositiveFloat = 0.2
    discount: float = Field(1.0, ge=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    entropy: Schedule = Schedule(start=0.01, end=0.01)
    kl: Schedule = Schedule(start=0, end=0)  # from the anchor
    anchor_rate: float = Field(1.0, gt=0, le=1)  # how far it moves towards the policy after each round
    barrier: Schedule = Schedule(start=0, end=0)


class PpoTargets(NamedTuple):
    """What a round showed about each of its distinct observations. Sums are per visit."""

    weights: Any  # [situations] with a mean of 1
    returns: Any  # [situations]
    behaviour_probs: Any  # [situations, actions], like the next two: see `clipped_surrogate`
    gains: Any
    losses: Any


def targets(
    seen: Decisions, values: Array, unit: float, settings: PpoSettings, policy: Array | None = None
) -> PpoTargets:
    """`values` [situations] are in `unit`s, for the seat that acts.

    Given a `policy` [situations, actions], they are corrected to be as if that had played.
    """
    expected = values.astype(np.float64)[seen.situations]
    steps = seen.rewards / unit, expected, seen.last, settings.discount, settings.gae_lambda
    if policy is None:
        probs, returns = seen.behaviour_probs, lambda_returns(*steps)
    else:
        probs = policy[seen.situations, seen.actions].astype(np.float64)
        returns = vtrace(probs / seen.behaviour_probs, *steps)
    advantages, visits = returns - expected, seen.by_situation()
    weights = visits**settings.visit_power
    behaviour_probs = np.zeros(seen.legal.shape)
    behaviour_probs[seen.situations, seen.actions] = probs
    gains = seen.by_action(np.maximum(advantages, 0)) / visits[:, None]
    losses = seen.by_action(np.minimum(advantages, 0)) / visits[:, None]
    return PpoTargets(
        weights / weights.mean(), seen.by_situation(returns) / visits, behaviour_probs, gains, losses
    )


class Ppo(Learner):
    Settings = PpoSettings
    settings: PpoSettings
    measured = "the last iterate of the policy network"
    multiplayer = True
    update_only = "actor.adam.", "critic.", "anchor."

    def __init__(self, game: Game, settings: PpoSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.lag = settings.lag
        actor, critic = (settings.network.architecture(game, n) for n in (game.actions, 1))
        self.actor = Network(
            actor, settings.device, rng, betas=(settings.momentum, 0.999), shards=settings.shards
        )
        self.critic = Network(critic, settings.device, rng, shards=settings.shards)
        self.anchor = deepcopy(self.actor)
        self.unit = 0.0  # of rewards; 0 until one has been seen

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        return unobservable(game)

    @classmethod
    def footprint(cls, game: Game, settings: PpoSettings) -> Footprint:
        return Footprint(settings.network.training_bytes(game, copies=7), per_decision=DECISION_BYTES)

    @classmethod
    def move_cost(cls, game: Game, settings: PpoSettings) -> MoveCost:
        return settings.network.move_cost(game, 2 * settings.epochs, settings.batch_size)  # with the critic

    def start_from(self, member: Storable) -> None:
        """A member holds no values, so those are learned afresh."""
        weights = weights_of(member, self.policy())
        for network in (self.actor, self.anchor):
            write_weights(network.module, weights)

    def requests(self, round: Round) -> list[Request]:
        return [Request(self.policy(), None, round.games, RecordDecisions(observations=True))]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        seen = merge([batch.record for batch in batches[0]])
        if not len(seen.keys):
            return {}
        self.unit = self.unit or largest_return(seen.rewards, seen.last)
        inputs, legal = self.actor.tensor(seen.observations), self.actor.tensor(seen.legal)
        values = self._predict(self.critic, inputs)[:, 0]
        policy = self._log_policy(self.actor, inputs, legal).exp().cpu().numpy() if round.lag > 1 else None
        wanted = targets(seen, values, self.unit or 1.0, self.settings, policy)
        learned = PpoTargets(*map(self.actor.tensor, wanted))
        anchor = self._log_policy(self.anchor, inputs, legal) if self.settings.kl.at(round.played) else None
        epochs = range(self.settings.epochs)
        minibatches = [rows for _ in epochs for rows in self._minibatches(len(inputs), round.rng)]
        losses = side_by_side(
            partial(self._step_actor, inputs, legal, learned, anchor, round.played),
            partial(self._step_critic, inputs, learned, round.played),
            minibatches,
        )
        self.anchor.follow(self.actor, self.settings.anchor_rate)
        policy_loss, value_loss = np.mean(losses, axis=0).tolist()
        # Measured after the last step, so that one which breaks the network is reported, not played.
        entropies = entropy(self._log_policy(self.actor, *_take(minibatches[-1], inputs, legal)))
        return {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropies.mean().item()}

    def policy(self) -> NetworkPolicy:
        return self.actor.policy()

    def state(self) -> dict[str, Array]:
        parts = nest(
            actor=self.actor.state(), critic=self.critic.state(), anchor=read_weights(self.anchor.module)
        )
        return parts | {"unit": np.array([self.unit])}

    def restore(self, state: dict[str, Array]) -> None:
        self.actor.restore(part(state, "actor"))
        self.critic.restore(part(state, "critic"))
        write_weights(self.anchor.module, part(state, "anchor"))
        self.unit = state["unit"].item()

    def _step_actor(
        self,
        inputs: "Tensor",
        legal: "Tensor",
        learned: PpoTargets,
        anchor: "Tensor | None",
        played: int,
        rows: Rows,
    ) -> float:
        """One step on these rows, and its loss."""
        inputs, legal = _take(rows, inputs, legal)
        settings, learned = self.settings, PpoTargets(*_take(rows, *learned))
        log_policy = log_softmax(self.actor(inputs), legal)
        objective = clipped_surrogate(
            log_policy, learned.behaviour_probs, learned.gains, learned.losses, settings.clip
        )
        objective = objective + settings.entropy.at(played) * entropy(log_policy)
        if anchor is not None:
            objective = objective - settings.kl.at(played) * divergence(log_policy, *_take(rows, anchor))
        if barrier := settings.barrier.at(played):
            objective = objective - barrier * log_barrier(log_policy, legal)
        loss = -(learned.weights / len(inputs) * objective).sum()
        self.actor.optimizer_step(loss, settings.learning_rate.at(played))
        return float(loss.item())

    def _step_critic(self, inputs: "Tensor", learned: PpoTargets, played: int, rows: Rows) -> float:
        inputs, returns, weights = _take(rows, inputs, learned.returns, learned.weights)
        loss = squared_error(self.critic(inputs)[:, 0], returns, weights / len(inputs))
        self.critic.optimizer_step(loss, self.settings.value_rate.at(played))
        return loss.item()

    def _minibatches(self, count: int, rng: np.random.Generator) -> list[Rows]:
        """Indices that share out the rows evenly."""
        if count <= self.settings.batch_size:
            return [None]
        parts = np.array_split(rng.permutation(count), -(-count // self.settings.batch_size))
        return [self.actor.tensor(rows) for rows in parts]

    def _log_policy(self, network: Network, inputs: "Tensor", legal: "Tensor") -> "Tensor":
        return log_softmax(network.tensor(self._predict(network, inputs)), legal)

    def _predict(self, network: Network, inputs: "Tensor") -> Array:
        """A minibatch at a time, which stays in the cache and bounds the memory."""
        size = self.settings.batch_size
        return np.concatenate([network.predict(inputs[n : n + size]) for n in range(0, len(inputs), size)])


def _take(rows: Rows, *columns: "Tensor") -> list["Tensor"]:
    """`index_select` is three times as quick as indexing."""
    return [column if rows is None else column.index_select(0, rows) for column in columns]
