"""Deep CFR (Brown et al. 2019) from whole games, with the baseline of DREAM (Steinberger et al. 2020).

One network is fitted to a memory of regrets, and regret matching on its outputs is the current policy.
Another is fitted to a memory of the policies played, and is the member. It departs from the papers so:

- A round's games are one iteration, for both seats. The networks serve both, and are never started afresh.
- Equal observations share a row of a memory, which takes out the noise that a reservoir would add. A full
  memory drops the rows that were visited least, counting a visit in iteration t as t.
- The baseline sees the mover's observation and the opponent's last one, which stand in for the whole history.
  It learns from each round's returns, with no replay.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveInt

from actors.networks.policy import NetworkPolicy
from actors.networks.regret_matching import RegretMatching, match_regrets
from actors.rollouts.decisions import Decisions
from actors.rollouts.histories import Histories, merge_histories
from actors.rollouts.jobs import Batch, Request
from games.common.numbering import distinct
from games.game import Array, Game
from learners.common.losses import cross_entropy, squared_error
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.returns import largest_return
from learners.common.rows import Rows
from learners.common.schedules import Schedule
from learners.common.state import nest, part
from learners.footprint import DECISION_BYTES, Footprint, MoveCost
from learners.learner import Round, ShardSettings
from learners.regrets.outcome_sampling import OutcomeSampling, estimate, traversals

if TYPE_CHECKING:
    from torch import Tensor

_REGRET_SCALE = 30  # a mean regret soon is a small share of the largest return, and would be hard to fit


class DeepCfrSettings(ShardSettings):
    network: NetworkSettings = NetworkSettings()  # of each of the three
    device: Device = "auto"
    exploration: float = Field(0.7, gt=0, le=1)  # the traverser's chance of a uniformly random move
    memory: PositiveInt = 1_000_000  # distinct observations, in each of the two
    batch_size: PositiveInt = 1024  # distinct inputs in a step; a memory with no more gives them all
    learning_rate: Schedule = Schedule(start=4e-3, end=4e-3)
    regret_steps: PositiveInt = 6  # of Adam in a round
    average_steps: PositiveInt = 2
    baseline_steps: int = Field(2, ge=0)  # 0 leaves the baseline out


class Memory:
    """Weighted means of one vector for each action, by observation."""

    def __init__(self, game: Game, capacity: int) -> None:
        self._capacity = capacity
        self.rows = Rows(
            observations=np.zeros(game.observation_size, np.float32),
            legal=np.zeros(game.actions, bool),
            totals=np.zeros(game.actions),
            weights=np.zeros(()),
            visits=np.zeros(()),
        )

    def add(self, seen: Decisions, totals: Array, weights: Array, visits: Array) -> None:
        """All are by situation. Those without visits are left out."""
        met = np.flatnonzero(visits)
        rows = self.rows.find(seen.keys[met])
        self.rows["observations"][rows], self.rows["legal"][rows] = seen.observations[met], seen.legal[met]
        for name, column in {"totals": totals, "weights": weights, "visits": visits}.items():
            self.rows[name][rows] += column[met]
        if len(self.rows) > self._capacity:  # a quarter goes at once, so that this is seldom done
            kept = np.argsort(-self.rows["visits"], kind="stable")[: self._capacity - self._capacity // 4]
            self.rows.restore({name: column[kept] for name, column in self.rows.state().items()})

    def read(self, rows: Array) -> tuple[Array, Array, Array, Array]:
        """Observations, legal actions, means, and the root of the visits, so that rare states count too."""
        observations, legal, totals, weights, visits = (
            self.rows[name].take(rows, 0) for name in ("observations", "legal", "totals", "weights", "visits")
        )
        return observations, legal, totals / weights[:, None], np.sqrt(visits)


class DeepCfr(OutcomeSampling):
    Settings = DeepCfrSettings
    settings: DeepCfrSettings
    measured = "the average network"

    def __init__(self, game: Game, settings: DeepCfrSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        own = settings.network.architecture(game, game.actions)
        dense = settings.network.model_dump(include={"hidden", "blocks", "layer_norm"})
        paired = NetworkSettings(**dense).architecture(2 * game.observation_size, game.actions)
        self.networks = {
            name: Network(architecture, settings.device, rng, shards=settings.shards)
            for name, architecture in {"regrets": own, "average": own, "baseline": paired}.items()
        }
        self.memories = {name: Memory(game, settings.memory) for name in ("regrets", "average")}
        self.unit = 0.0  # of rewards; 0 until one has been seen

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        return super().refusal(game, settings) or unobservable(game)

    @classmethod
    def footprint(cls, game: Game, settings: DeepCfrSettings) -> Footprint:
        return Footprint(settings.network.training_bytes(game, copies=9), per_decision=DECISION_BYTES)

    @classmethod
    def move_cost(cls, game: Game, settings: DeepCfrSettings) -> MoveCost:
        return settings.network.move_cost(game, 4, settings.batch_size)

    def requests(self, round: Round) -> list[Request]:
        current = RegretMatching(self.networks["regrets"].policy())
        return [traversals(current, self.settings.exploration, round.games, observations=True)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        seen = merge_histories([batch.record for batch in batches[0]])
        decisions, iteration = seen.decisions, round.index + 1
        if not len(decisions.keys):
            return {}
        self.unit = self.unit or largest_return(decisions.rewards, decisions.last)
        unit, (pairs, rows) = self.unit or 1.0, _paired(seen)
        policy = match_regrets(self._predict("regrets", decisions.observations), decisions.legal)
        baselines = self._predict("baseline", pairs) * unit * bool(self.settings.baseline_steps)
        found = estimate(seen, policy, baselines, rows, self.game.markov)
        for name, steps in ("regrets", seen.own), ("average", ~seen.own):
            weights, visits = (
                iteration * decisions.by_situation(each) for each in (found.weights * steps, steps)
            )
            totals = iteration * found.regrets / unit if name == "regrets" else weights[:, None] * policy
            self.memories[name].add(decisions, totals, weights, visits)
        return {
            "regret_loss": self._fit_regrets(round),
            "average_loss": self._fit_average(round),
            "baseline_loss": self._fit_baseline(pairs, rows, decisions.actions, found.returns / unit, round),
        }

    def policy(self) -> NetworkPolicy:
        return self.networks["average"].policy()

    def state(self) -> dict[str, Array]:
        networks = {name: network.state() for name, network in self.networks.items()}
        memories = {f"{name}_memory": memory.rows.state() for name, memory in self.memories.items()}
        return nest(**networks, **memories) | {"unit": np.array([self.unit])}

    def restore(self, state: dict[str, Array]) -> None:
        for name, network in self.networks.items():
            network.restore(part(state, name))
        for name, memory in self.memories.items():
            memory.rows.restore(part(state, f"{name}_memory"))
        self.unit = state["unit"].item()

    def _fit_regrets(self, round: Round) -> float:
        network, memory = self.networks["regrets"], self.memories["regrets"]

        def loss(rows: Array) -> "Tensor":
            observations, legal, means, weights = memory.read(rows)
            inputs, targets, weighted = map(
                network.tensor,
                (observations, _REGRET_SCALE * means, legal * weights[:, None] / weights.sum()),
            )
            return squared_error(network(inputs), targets, weighted)

        return self._fit(network, loss, len(memory.rows), self.settings.regret_steps, round)

    def _fit_average(self, round: Round) -> float:
        network, memory = self.networks["average"], self.memories["average"]

        def loss(rows: Array) -> "Tensor":
            observations, legal, means, weights = memory.read(rows)
            inputs, targets, mask = map(
                network.tensor, (observations, means * weights[:, None] / weights.sum(), legal)
            )
            return cross_entropy(network(inputs), targets, mask)

        return self._fit(network, loss, len(memory.rows), self.settings.average_steps, round)

    def _fit_baseline(self, pairs: Array, rows: Array, actions: Array, returns: Array, round: Round) -> float:
        network, shape = self.networks["baseline"], (len(pairs), self.game.actions)
        cells = np.ravel_multi_index((rows, actions), shape)
        visits, totals = (
            np.bincount(cells, each, shape[0] * shape[1]).reshape(shape) for each in (None, returns)
        )
        means = totals / np.maximum(visits, 1)

        def loss(some: Array) -> "Tensor":
            inputs, targets, weights = map(
                network.tensor, (pairs[some], means[some], visits[some] / visits[some].sum())
            )
            return squared_error(network(inputs), targets, weights)

        return self._fit(network, loss, len(pairs), self.settings.baseline_steps, round)

    def _fit(
        self, network: Network, loss: Callable[[Array], "Tensor"], count: int, steps: int, round: Round
    ) -> float:
        """The last step's loss. `loss` takes some of `count` rows."""
        size, last = self.settings.batch_size, 0.0
        for _ in range(steps * bool(count)):
            found = loss(np.arange(count) if count <= size else round.rng.integers(count, size=size))
            network.optimizer_step(found, self.settings.learning_rate.at(round.played))
            last = found.item()
        return last

    def _predict(self, name: str, inputs: Array) -> Array:
        network = self.networks[name]
        return network.predict(network.tensor(inputs)).astype(np.float64)


def _paired(seen: Histories) -> tuple[Array, Array]:
    """Distinct pairs of the mover's observation and the opponent's last, or zeros; and each step's pair."""
    decisions, steps = seen.decisions, np.arange(len(seen.seats))
    begins = np.roll(decisions.last, 1)
    turns = np.maximum.accumulate(steps * (begins | (seen.seats != np.roll(seen.seats, 1))))
    blank = len(decisions.keys)
    others = np.where(begins[turns], blank, decisions.situations[turns - 1])
    some, rows = distinct(decisions.situations * np.int64(blank + 1) + others)
    observations = np.pad(decisions.observations, ((0, 1), (0, 0)))
    return np.hstack([observations[decisions.situations[some]], observations[others[some]]]), rows
