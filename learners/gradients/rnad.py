"""Regularised Nash dynamics (Perolat et al. 2022), whose last iterate nears an equilibrium.

Each move pays its player less, and the opponent more, for straying from a *regularisation policy*. NeuRD
(Hennes et al. 2020) finds the equilibrium of that game, which then becomes the next regularisation policy. It
departs from the paper in these ways:

- In each game one seat explores, and learns. A separate network values its actions, by Retrace.
- A log barrier stands in for NeuRD's threshold on logits, which would clip noisy advantages and so bias them.
- Equal observations in a round are merged, and weighted by the root of their count.
- The member is the policy itself: it is neither the target network nor rounded.
"""

from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from actors.networks.policy import NetworkPolicy, softmax
from actors.networks.weights import read_weights, write_weights
from actors.players.frozen import Storable
from actors.players.player import Noisy
from actors.rollouts.histories import Histories, RecordHistories, merge_histories
from actors.rollouts.jobs import Batch, Request
from games.common.jit import kernel
from games.game import Array, Game
from learners.common.losses import squared_error
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.returns import largest_return
from learners.common.schedules import Schedule
from learners.common.starting import weights_of
from learners.common.state import nest, part
from learners.common.threads import side_by_side
from learners.footprint import DECISION_BYTES, Footprint, MoveCost
from learners.learner import Learner, RequiredMix, Round, ShardSettings

if TYPE_CHECKING:
    from torch import Tensor

_LEAST = 1e-30  # a probability whose logarithm is taken, even an illegal action's
_MOST_BONUS = 3  # of the barrier, in largest returns: more than any move can lose, so no logit runs away


class RnadSettings(ShardSettings):
    """`eta` and `barrier` are shares of the largest return in the first round."""

    network: NetworkSettings = NetworkSettings()  # of the policy, and of a separate one for action values
    device: Device = "auto"
    learning_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    value_rate: Schedule = Schedule(start=3e-3, end=3e-3)
    batch_size: PositiveInt = 1024  # the most distinct observations in a step
    eta: PositiveFloat = 0.05  # the price of straying from the regularisation policy
    period: Schedule = Schedule(start=100, end=100)  # rounds between two of those
    target_rate: float = Field(0.02, gt=0, le=1)  # how far the next one moves towards the policy in a round
    barrier: Schedule = Schedule(start=0.003, end=0.003)
    exploration: float = Field(0.5, ge=0, le=1)  # the learning seat's chance of a uniformly random move
    trace: float = Field(0.3, ge=0, le=1)  # Retrace's λ


class Rnad(Learner):
    Settings = RnadSettings
    settings: RnadSettings
    measured = "the last iterate of the policy network"
    lag = 0

    def __init__(self, game: Game, settings: RnadSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        architecture = settings.network.architecture(game, game.actions)
        self.actor = Network(architecture, settings.device, rng, betas=(0.0, 0.999), shards=settings.shards)
        self.critic = Network(architecture, settings.device, rng, shards=settings.shards)
        # The two latest regularisation policies, and the running mean of the weights that will be the next.
        self.anchors = {name: deepcopy(self.actor) for name in ("older", "newer", "target")}
        self.phase = 0.0  # the share of the period that has passed
        self.unit = 0.0  # of rewards; 0 until one has been seen

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        return unobservable(game) if game.players == 2 else f"it needs two players, and {game.name} has one"

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return RequiredMix("self", "each seat's rewards depend on how far the other strays")

    @classmethod
    def footprint(cls, game: Game, settings: RnadSettings) -> Footprint:
        return Footprint(settings.network.training_bytes(game, copies=9), per_decision=DECISION_BYTES)

    @classmethod
    def move_cost(cls, game: Game, settings: RnadSettings) -> MoveCost:
        return settings.network.move_cost(game, 3, settings.batch_size)

    def start_from(self, member: Storable) -> None:
        weights = weights_of(member, self.policy())
        for network in (self.actor, *self.anchors.values()):
            write_weights(network.module, weights)

    def requests(self, round: Round) -> list[Request]:
        current, recorder = self.policy(), RecordHistories(observations=True)
        return [Request(Noisy(current, self.settings.exploration), current, max(round.games, 2), recorder)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        histories, settings = merge_histories([batch.record for batch in batches[0]]), self.settings
        if not histories.own.any():
            return {}
        seen = histories.decisions
        self.unit = self.unit or largest_return(seen.rewards, seen.last)
        inputs = self.actor.tensor(seen.observations)
        policy, q = softmax(self.actor.predict(inputs), seen.legal), self.critic.predict(inputs)
        strays = settings.eta * (_log(policy) - _log(softmax(self._regularisation(inputs), seen.legal)))
        returns = regularised_returns(histories, policy, q, strays, self.unit or 1.0, settings.trace)
        taken, totals = seen.by_action(histories.own), seen.by_action(returns * histories.own)
        means = np.where(taken, totals / np.maximum(taken, 1), q)
        bonus = np.minimum(settings.barrier.at(round.played) / np.maximum(policy, _LEAST), _MOST_BONUS)
        visits = taken.sum(axis=1, keepdims=True)
        weights = np.sqrt(visits) / np.sqrt(visits).mean()
        forces = weights * _centred(means - strays + bonus, seen.legal) / settings.eta
        targets, shares = map(self.critic.tensor, (means, weights * taken / np.maximum(visits, 1)))
        learned = round.rng.permutation(np.flatnonzero(visits))
        losses = side_by_side(
            partial(self._step_actor, inputs, self.actor.tensor(forces), round.played),
            partial(self._step_critic, inputs, targets, shares, round.played),
            np.array_split(learned, -(-len(learned) // settings.batch_size)),
        )
        self._advance(round)
        # Measured after the last step, so that one which breaks the network is reported, not played.
        policy = softmax(self.actor.predict(inputs[: settings.batch_size]), seen.legal[: settings.batch_size])
        policy_loss, value_loss = np.mean(losses, axis=0).tolist()
        entropy = -float((policy * _log(policy)).sum(axis=1).mean())
        return {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}

    def policy(self) -> NetworkPolicy:
        return self.actor.policy()

    def state(self) -> dict[str, Array]:
        anchors = {name: read_weights(network.module) for name, network in self.anchors.items()}
        parts = nest(actor=self.actor.state(), critic=self.critic.state(), **anchors)
        return parts | {"unit": np.array([self.unit]), "phase": np.array([self.phase])}

    def restore(self, state: dict[str, Array]) -> None:
        self.actor.restore(part(state, "actor"))
        self.critic.restore(part(state, "critic"))
        for name, network in self.anchors.items():
            write_weights(network.module, part(state, name))
        self.unit, self.phase = state["unit"].item(), state["phase"].item()

    def _regularisation(self, inputs: "Tensor") -> Array:
        """Its logits. The change from the older policy to the newer takes the first half of a period."""
        newer, left = self.anchors["newer"].predict(inputs), 1 - 2 * self.phase
        return newer + left * (self.anchors["older"].predict(inputs) - newer) if left > 0 else newer

    def _advance(self, round: Round) -> None:
        older, newer, target = self.anchors.values()
        target.follow(self.actor, self.settings.target_rate)
        self.phase += 1 / max(self.settings.period.at(round.played), 1)
        if self.phase >= 1:
            self.phase = 0.0
            older.follow(newer, 1)
            newer.follow(target, 1)

    def _step_actor(self, inputs: "Tensor", forces: "Tensor", played: int, rows: Array) -> float:
        """NeuRD: unlike a policy gradient, it pushes on an action's logit however unlikely that action is."""
        loss = -(self.actor(inputs[rows]) * forces[rows]).sum() / len(rows)
        self.actor.optimizer_step(loss, self.settings.learning_rate.at(played))
        return float(loss.item())

    def _step_critic(
        self, inputs: "Tensor", means: "Tensor", shares: "Tensor", played: int, rows: Array
    ) -> float:
        loss = squared_error(self.critic(inputs[rows]), means[rows], shares[rows] / len(rows))
        self.critic.optimizer_step(loss, self.settings.value_rate.at(played))
        return loss.item()


def regularised_returns(
    histories: Histories, policy: Array, q: Array, strays: Array, unit: float, trace: float
) -> Array:
    """[steps]: what the exploring seat wins after each, by Retrace (Munos et al. 2016).

    `q` guesses at these, and `strays` is what each action costs its mover. Like the `policy`, they are
    [situations, actions].
    """
    seen = histories.decisions
    costs, values = ((policy * each).sum(axis=1)[seen.situations] for each in (strays, q - strays))
    taken = seen.situations, seen.actions
    traces = trace * np.minimum(policy[taken] / seen.behaviour_probs, 1)
    return _retrace(seen.rewards / unit, seen.last, histories.own, costs, values, q[taken], traces)


@kernel
def _retrace(
    rewards: Array, last: Array, own: Array, costs: Array, values: Array, q: Array, traces: Array
) -> Array:
    returns, ahead = np.empty(len(last)), 0.0
    for step in range(len(last) - 1, -1, -1):
        if last[step]:
            ahead = rewards[step] if own[step] else -rewards[step]
        returns[step] = ahead
        ahead = values[step] + traces[step] * (ahead - q[step]) if own[step] else ahead + costs[step]
    return returns


def _centred(columns: Array, legal: Array) -> Array:
    return np.asarray((columns - columns.mean(axis=1, keepdims=True, where=legal)) * legal)


def _log(policy: Array) -> Array:
    return np.asarray(np.log(np.maximum(policy, _LEAST)))
