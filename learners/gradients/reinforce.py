"""REINFORCE (Williams 1992) for both players of a zero-sum game at once, with extra-gradient steps.

The method is that of Li, Zhou, Feng and Feng (2023) as their abstract gives it; this is not a
reproduction of their experiments. A step takes two rounds. The first estimates both seats' gradients and
moves to a trial point; the second plays fresh games there, and applies their gradient from the original
parameters.

A table holds probabilities, and is projected back onto the simplex. A network gives logits, takes plain
gradient steps, and serves both seats. Baselines are learned from earlier rounds only, so they add no bias.
"""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat

from actors.networks.policy import NetworkPolicy, softmax
from actors.networks.weights import write_weights
from actors.players.frozen import Storable
from actors.players.player import normalise
from actors.players.table import Table
from actors.rollouts.decisions import Decisions, RecordDecisions, merge
from actors.rollouts.jobs import Batch, Request
from games.errors import UserError
from games.game import Array, Game
from games.lazy import Deferred
from learners.common.losses import squared_error
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.returns import largest_return, sampled_returns
from learners.common.rows import Rows
from learners.common.schedules import Schedule, probability
from learners.common.starting import weights_of
from learners.common.state import nest, part
from learners.footprint import DECISION_BYTES, Footprint, MoveCost
from learners.gradients.extragradient import (
    Iterate,
    ascend,
    entropy_gradient,
    logit_gradient,
    probability_gradient,
    project,
)
from learners.learner import Learner, RequiredMix, Round, ShardSettings

if TYPE_CHECKING:
    import torch
else:
    torch = Deferred("torch")

_BASELINE_MEMORY = 0.5  # the share of a table's earlier visits that its baseline keeps at each update


class ReinforceSettings(ShardSettings):
    method: Literal["extragradient", "simultaneous", "alternating"] = "extragradient"
    step_size: Schedule = Schedule(start=0.2, end=0.2)
    entropy: Schedule = Schedule(start=0, end=0)
    visit_power: float = Field(0.5, ge=0, le=1)  # a state weighs its visits per game to this power
    exploration: Annotated[Schedule, AfterValidator(probability)] = Schedule(
        start=0.01, end=0.01
    )  # of a table
    network: NetworkSettings | None = None  # None for a table
    device: Device = "auto"
    baseline_rate: PositiveFloat = 3e-3  # Adam's, for a network's baseline


class Reinforce(Learner):
    Settings = ReinforceSettings
    settings: ReinforceSettings
    lag = 0
    measured = "the last iterate"

    def __init__(self, game: Game, settings: ReinforceSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.model = NetworkModel(game, settings, rng) if settings.network else TableModel(game, settings)
        self.unit = 0.0  # of rewards; 0 until one has been seen

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        if game.players != 2:
            return "it trains two players against each other; for one, use ppo"
        if settings.shards > 1 and not settings.network:
            return "shards are for a network, and this has a table"
        return unobservable(game) if settings.network else None

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return RequiredMix("self", "both players' gradients must come from the same games")

    @classmethod
    def footprint(cls, game: Game, settings: ReinforceSettings) -> Footprint:
        networks = settings.network.training_bytes(game, copies=5) if settings.network else {}
        return Footprint(networks, per_decision=DECISION_BYTES)

    @classmethod
    def move_cost(cls, game: Game, settings: ReinforceSettings) -> MoveCost:
        return MoveCost(settings.network.multiplications(game), 2) if settings.network else MoveCost()

    def start_from(self, member: Storable) -> None:
        """A member holds no baseline, so that is learned afresh."""
        if not isinstance(self.model, NetworkModel):
            raise UserError("its table cannot start from a member; a learner.network can")
        self.model.start_from(member)

    def requests(self, round: Round) -> list[Request]:
        player = self.model.policy("probe")
        seats = (round.index % 2,) if self.settings.method == "alternating" else (0, 1)
        recorder = RecordDecisions(observations=self.settings.network is not None)
        return [Request(player, player, round.games, recorder, seats)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        settings, seen = self.settings, merge([batch.record for batch in batches[0]])
        self.unit = self.unit or largest_return(seen.rewards, seen.last)
        returns = sampled_returns(seen.rewards, seen.last) / (self.unit or 1.0)
        weights = (seen.by_situation() / round.games) ** settings.visit_power
        advantages = self.model.advantages(seen, returns, weights)
        gradient = self.model.gradient(seen, advantages, weights, settings.entropy.at(round.played))
        trial = settings.method == "extragradient" and round.index % 2 == 0
        self.model.move(settings.step_size.at(round.played) * gradient, trial, round.played)
        # Measured after the move, so that one which breaks a network is reported, not played.
        policy, steps = self.model.probabilities(seen), max(len(returns), 1)
        entropies = -(policy * np.log(np.where(policy > 0, policy, 1))).sum(axis=1)
        return {
            "baseline_loss": float(np.square(advantages).sum() / steps),
            "entropy": float(entropies[seen.situations].sum() / steps),
            "gradient_norm": float(np.sqrt(np.square(gradient).sum())),
        }

    def policy(self) -> Storable:
        return self.model.policy("point")

    def state(self) -> dict[str, Array]:
        return nest(model=self.model.state()) | {"unit": np.array([self.unit])}

    def restore(self, state: dict[str, Array]) -> None:
        self.model.restore(part(state, "model"))
        self.unit = state["unit"].item()


class TableModel:
    """Probabilities for each information state met so far, and its recent mean return as the baseline."""

    def __init__(self, game: Game, settings: ReinforceSettings) -> None:
        self._exploration, blank = settings.exploration, np.zeros(game.actions)
        self.rows = Rows(
            point=blank, probe=blank, legal=blank.astype(bool), won=np.zeros(()), visits=np.zeros(())
        )

    def policy(self, at: Literal["point", "probe"]) -> Table:
        keys, rows = self.rows.by_key()
        return Table(keys, self.rows[at][rows])

    def probabilities(self, seen: Decisions) -> Array:
        """[situations, actions], at the probe."""
        rows = self._find(seen)
        return self.rows["probe"][rows]

    def advantages(self, seen: Decisions, returns: Array, weights: Array) -> Array:
        """[steps]: `returns` less the baseline, which then learns from them."""
        rows = self._find(seen)
        won, visits = self.rows["won"], self.rows["visits"]
        baseline = won[rows] / np.maximum(visits[rows], 1)
        won[rows] = _BASELINE_MEMORY * won[rows] + seen.by_situation(returns)
        visits[rows] = _BASELINE_MEMORY * visits[rows] + seen.by_situation()
        return np.asarray(returns - baseline[seen.situations])

    def gradient(self, seen: Decisions, advantages: Array, weights: Array, entropy: float) -> Array:
        """[rows, actions], at the probe. `weights` are [situations]."""
        rows = self._find(seen)
        per_visit = probability_gradient(seen, advantages) + entropy * entropy_gradient(
            self.rows["probe"][rows]
        )
        gradient = np.zeros(self.rows["probe"].shape)
        gradient[rows] = weights[:, None] * per_visit
        return gradient

    def move(self, step: Array, trial: bool, played: int) -> None:
        point, probe = self.rows["point"], self.rows["probe"]
        onto_simplex = partial(project, legal=self.rows["legal"], exploration=self._exploration.at(played))
        point[:], probe[:] = ascend(Iterate(point, probe), step, trial, onto_simplex)

    def state(self) -> dict[str, Array]:
        return self.rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)

    def _find(self, seen: Decisions) -> Array:
        """Each situation's row. A new one starts uniform, as it was played."""
        known, rows = len(self.rows), self.rows.find(seen.keys)
        new, legal = rows[rows >= known], seen.legal[rows >= known]
        self.rows["legal"][new] = legal
        self.rows["point"][new] = self.rows["probe"][new] = normalise(legal)
        return rows


class NetworkModel:
    """A network whose parameters are one vector, and a value network as the baseline."""

    def __init__(self, game: Game, settings: ReinforceSettings, rng: np.random.Generator) -> None:
        assert settings.network
        self.actor, self.critic = (
            Network(
                settings.network.architecture(game, outputs), settings.device, rng, shards=settings.shards
            )
            for outputs in (game.actions, 1)
        )
        self._baseline_rate = settings.baseline_rate
        self._parameters = [weight for weight in self.actor.module.parameters() if weight.requires_grad]
        start = _flatten(self._parameters)
        self.iterate = Iterate(start, start)

    def start_from(self, member: Storable) -> None:
        write_weights(self.actor.module, weights_of(member, self.actor.policy()))
        start = _flatten(self._parameters)
        self.iterate = Iterate(start, start)

    def policy(self, at: Literal["point", "probe"]) -> NetworkPolicy:
        self._load(getattr(self.iterate, at))
        return self.actor.policy()

    def probabilities(self, seen: Decisions) -> Array:
        """[situations, actions], at the probe."""
        self._load(self.iterate.probe)
        return softmax(self.actor.predict(self.actor.tensor(seen.observations)), seen.legal)

    def advantages(self, seen: Decisions, returns: Array, weights: Array) -> Array:
        """[steps]: `returns` less the baseline, which then learns from them."""
        tensor = self.critic.tensor
        values = self.critic(tensor(seen.observations))[:, 0]
        means = seen.by_situation(returns) / seen.by_situation()
        self.critic.optimizer_step(squared_error(values, tensor(means), tensor(weights)), self._baseline_rate)
        return np.asarray(returns - values.detach().cpu().numpy()[seen.situations])

    def gradient(self, seen: Decisions, advantages: Array, weights: Array, entropy: float) -> Array:
        """[parameters], at the probe. `weights` are [situations]."""
        self._load(self.iterate.probe)
        logits = self.actor(self.actor.tensor(seen.observations))
        policy = softmax(logits.detach().cpu().numpy(), seen.legal)
        per_visit = logit_gradient(seen, advantages, policy) + entropy * policy * entropy_gradient(policy)
        upstream = self.actor.tensor(weights[:, None] * per_visit)
        return _flatten(torch.autograd.grad(logits, self._parameters, upstream, materialize_grads=True))

    def move(self, step: Array, trial: bool, played: int) -> None:
        self.iterate = ascend(self.iterate, step, trial)

    def state(self) -> dict[str, Array]:
        return self.iterate._asdict() | nest(critic=self.critic.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.iterate = Iterate(state["point"].copy(), state["probe"].copy())
        self.critic.restore(part(state, "critic"))

    def _load(self, vector: Array) -> None:
        rest = self.actor.tensor(vector)
        for weight in self._parameters:
            weight.detach().copy_(rest[: weight.numel()].view(weight.shape))
            rest = rest[weight.numel() :]


def _flatten(tensors: Iterable["torch.Tensor"]) -> Array:
    return np.concatenate([tensor.detach().cpu().numpy().ravel() for tensor in tensors])
