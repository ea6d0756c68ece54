"""A value function under training: a table, n-tuples or a network. `td` and `bootstrap` share it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from actors.networks.weights import write_weights
from actors.players.frozen import Storable
from actors.search.afterstate_players import AfterstatePlayer
from actors.search.players import cannot_copy, imperfect_information
from actors.values import ntuples
from actors.values.functions import NetworkValues, TableValues, ValueFunction
from actors.values.ntuples import NTuples
from actors.values.rewards import Rewards
from games.common.jit import kernel, prefetch
from games.compilation.compiled import Compiled, source_of
from games.errors import UserError
from games.game import Array, Game
from learners.common.network import Device, Network
from learners.common.network_settings import NetworkSettings
from learners.common.observations import unobservable
from learners.common.returns import lambda_returns
from learners.common.rows import Rows
from learners.common.schedules import Schedule
from learners.common.starting import check_architecture, wrong_kind
from learners.footprint import MoveCost
from learners.learner import Round, ShardSettings
from learners.values.value_settings import ValueSettings

_STEPS_AT_ONCE = 1 << 11  # so that their lookups stay in the processor's cache
_AHEAD = 3  # steps, by which weights are asked for before they are needed


class FunctionSettings(ValueSettings, ShardSettings):
    function: Literal["auto", "table", "ntuples", "network"] = "auto"
    # For a table or n-tuples:
    step_size: Schedule = Schedule(start=0.5, end=0.5)  # shared among the weights that a state picks
    coherence: bool = True  # each weight scales its step by how much its errors have agreed
    tuples: tuple[tuple[int, ...], ...] | None = None
    cell_kinds: int | None = Field(None, ge=2)  # that tuples tell apart; by default all
    # For a network:
    network: NetworkSettings = NetworkSettings()
    learning_rate: Schedule = Schedule(start=1e-3, end=1e-3)
    batch_size: PositiveInt = 256
    device: Device = "cpu"

    def kind(self, game: Game) -> str:
        """`function`, with `auto` decided."""
        if self.function != "auto":
            return self.function
        if self.network.embedding:
            return "network"
        if self.tuples is not None or (game.spec.tuples is not None and not isinstance(game, Compiled)):
            return "ntuples"
        return "table" if isinstance(game, Compiled) or unobservable(game) else "network"

    def move_cost(self, game: Game, depth: int) -> MoveCost:
        if self.kind(game) != "network":
            return MoveCost(depth=depth)
        return replace(self.network.move_cost(game, 1, self.batch_size), depth=depth)

    def network_bytes(self, game: Game) -> dict[str, int]:
        """For a `Footprint`. N-tuples have a limit of their own."""
        return self.network.training_bytes(game) if self.kind(game) == "network" else {}

    def refusal(self, game: Game) -> str | None:
        if reason := cannot_copy(game):
            return f"{reason}; use q_learning or ppo"
        if secret := imperfect_information(game):
            return f"looking at the position after a move would reveal its {secret}; use q_learning or nfsp"
        if self.shards > 1 and self.kind(game) != "network":
            return f"shards are for function=network, and this has function={self.kind(game)}"
        if self.kind(game) == "ntuples":
            return super().refusal(game) or ntuples.refusal(game, self.tuples, self.cell_kinds)
        if self.kind(game) == "table" and max(self.step_size.start, self.step_size.end) > 1:
            return "a table's step_size should stay between 0 and 1"
        if self.tuples is not None or self.cell_kinds:
            return f"tuples and cell_kinds are for function=ntuples, and this is a {self.kind(game)}"
        return super().refusal(game) or (unobservable(game) if self.kind(game) == "network" else None)


class Steps(NamedTuple):
    """Decisions in order, each worth `known + signs * function(inputs)` to the seat that made it."""

    inputs: Array  # [steps, ...]
    signs: Array  # int8 [steps] 0 where all is known
    known: Array  # [steps]
    rewards: Array  # [steps]
    last: Array  # bool [steps] otherwise the next step is the seat's next
    skipped: Array  # bool [steps] what followed is not to be learned from

    @classmethod
    def towards(cls, inputs: Array, targets: Array) -> "Steps":
        """Plain regression: each step is a game of its own."""
        every = np.ones(len(targets), bool)
        return cls(inputs, every.astype(np.int8), np.zeros(len(targets)), targets, every, ~every)


class Approximator(ABC):
    reads: type[ValueFunction]
    update_only: tuple[str, ...] = ()  # as a `Learner`'s

    def __init__(self, settings: FunctionSettings) -> None:
        self.settings = settings

    def start_from(self, member: Storable) -> None:
        if not isinstance(member, AfterstatePlayer):
            raise wrong_kind(member, "afterstate values, as td and bootstrap make")
        if (kind := member.function.kind) != self.reads.kind:
            raise UserError(f"that member has function={kind}, not {self.reads.kind}; set learner.function")
        self._adopt(member.function)

    @abstractmethod
    def function(self) -> ValueFunction:
        """A snapshot."""

    @abstractmethod
    def learn(self, steps: Steps, lambda_: float, round: Round) -> float:
        """Move each step's value towards its λ-return, and return the sum of squared errors."""

    @abstractmethod
    def state(self) -> dict[str, Array]: ...

    @abstractmethod
    def restore(self, state: dict[str, Array]) -> None: ...

    @abstractmethod
    def _adopt(self, function: ValueFunction) -> None: ...


def approximator(game: Game, settings: FunctionSettings, rng: np.random.Generator) -> Approximator:
    if (kind := settings.kind(game)) == "network":
        return _Network(game, settings, rng)
    return _Table(settings) if kind == "table" else _Tuples(game, settings)


class _Linear(Approximator):
    """Learns step by step from the end of each game, so that a result reaches the first move in one pass."""

    squash = False

    @abstractmethod
    def _look_up(self, inputs: Array, wanted: Array) -> tuple[Array, Array, Array]:
        """Which weights [steps, lookups] the `wanted` inputs pick; all the weights; and their history."""

    def learn(self, steps: Steps, lambda_: float, round: Round) -> float:
        own = self.settings
        rule = _Rule(own.step_size.at(round.played), own.coherence, self.squash, own.discount, lambda_)
        squared = later = 0.0
        for start in reversed(range(0, len(steps.last), _STEPS_AT_ONCE)):
            # Copies, since numba would compile again for each mix of read-only arrays.
            inputs, *part = (column[start : start + _STEPS_AT_ONCE].copy() for column in steps)
            error, later = _learn(*self._look_up(inputs, part[0] != 0), tuple(part), rule, later)
            squared += error
        return squared


class _Table(_Linear):
    reads = TableValues

    def __init__(self, settings: FunctionSettings) -> None:
        super().__init__(settings)
        self._rows = Rows(weights=np.zeros((), np.float32), history=np.zeros(2, np.float32))

    def function(self) -> TableValues:
        keys, rows = self._rows.by_key()
        return TableValues(keys, self._rows["weights"][rows])

    def state(self) -> dict[str, Array]:
        return self._rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._rows.restore(state)

    def _look_up(self, inputs: Array, wanted: Array) -> tuple[Array, Array, Array]:
        lookups = np.zeros((len(inputs), 1), np.int32)
        lookups[wanted, 0] = self._rows.find(inputs[wanted])
        return lookups, self._rows["weights"], self._rows["history"]

    def _adopt(self, function: ValueFunction) -> None:
        assert isinstance(function, TableValues)
        rows = self._rows.find(function.keys)
        self._rows["weights"][rows] = function.weights


class _Tuples(_Linear):
    reads = NTuples
    update_only = ("history",)

    def __init__(self, game: Game, settings: FunctionSettings) -> None:
        super().__init__(settings)
        self.squash = settings.rewards == Rewards() and _pays_at_most_one(game)
        blank = NTuples.blank(game, settings.tuples, self.squash, settings.cell_kinds)
        # Each weight lies beside its history, since learning mostly waits for memory.
        rows = np.zeros((len(blank.weights), 3), np.float32)
        self._own, self._history = replace(blank, weights=rows[:, 0]), rows[:, 1:]

    def function(self) -> NTuples:
        return replace(self._own, weights=self._own.weights.copy())

    def state(self) -> dict[str, Array]:
        return {"weights": self._own.weights.copy(), "history": self._history.copy()}  # without the gaps

    def restore(self, state: dict[str, Array]) -> None:
        self._own.weights[:], self._history[:] = state["weights"], state["history"]

    def _look_up(self, inputs: Array, wanted: Array) -> tuple[Array, Array, Array]:
        return self._own.lookups(inputs), self._own.weights, self._history

    def _adopt(self, function: ValueFunction) -> None:
        assert isinstance(function, NTuples)
        own = self._own
        if len(function.weights) != len(own.weights) or not np.array_equal(function.strides, own.strides):
            raise UserError("that member has other tuples; set learner.tuples and cell_kinds as in its run")
        if function.squash != self.squash:
            raise UserError(
                "only one of that member and this learner has shaped rewards; set learner.rewards"
            )
        self._own.weights[:] = function.weights


def _pays_at_most_one(game: Game) -> bool:
    """Whether it is only won, drawn or lost, for a stake within the range of tanh."""
    if game.players == 1 or game.graded or game.spec.intermediate_rewards:
        return False
    rules = source_of(game)
    return bool(np.abs(rules.playouts(rules.start(16), np.random.default_rng(0))).max() <= 1)


class _Network(Approximator):
    """Works out a job's returns, then makes one shuffled pass over them, each in a random symmetry."""

    reads = NetworkValues
    update_only = ("adam.",)

    def __init__(self, game: Game, settings: FunctionSettings, rng: np.random.Generator) -> None:
        super().__init__(settings)
        self._network = Network(
            settings.network.architecture(game, 1), settings.device, rng, shards=settings.shards
        )
        self._symmetries = game.symmetries().observations

    def function(self) -> NetworkValues:
        return NetworkValues(self._network.policy())

    def learn(self, steps: Steps, lambda_: float, round: Round) -> float:
        network, own = self._network, self.settings
        values = steps.known + steps.signs * network.predict(network.tensor(steps.inputs))[:, 0]
        rewards = np.where(steps.skipped, values, steps.rewards)
        returns = lambda_returns(rewards, values, steps.last | steps.skipped, own.discount, lambda_)
        targets = (returns - steps.known) * steps.signs
        order = round.rng.permutation(np.flatnonzero((steps.signs != 0) & ~steps.skipped))
        for start in range(0, len(order), own.batch_size):
            rows = order[start : start + own.batch_size]
            images = self._symmetries[round.rng.integers(len(self._symmetries), size=len(rows))]
            outputs = network(network.tensor(steps.inputs[rows[:, None], images]))[:, 0]
            loss = (outputs - network.tensor(targets[rows])).square().mean()
            network.optimizer_step(loss, own.learning_rate.at(round.played))
        return float(np.square(returns - values)[order].sum())

    def state(self) -> dict[str, Array]:
        return self._network.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._network.restore(state)

    def _adopt(self, function: ValueFunction) -> None:
        assert isinstance(function, NetworkValues)
        check_architecture(function.network.architecture, self._network.architecture)
        write_weights(self._network.module, function.network.weights)


class _Rule(NamedTuple):
    step_size: float
    coherence: bool
    squash: bool
    discount: float
    lambda_: float


@kernel
def _learn(
    lookups: Array, weights: Array, history: Array, steps: tuple[Array, ...], rule: _Rule, later: float
) -> tuple[float, float]:
    """Update `weights`, and `history` [weights, 2]: each one's sum of errors, and of their sizes.

    `later` is what the step after the last is worth. Returns the squared errors, and the same of the first.
    """
    signs, known, rewards, last, skipped = steps
    squared, share = 0.0, np.float32(rule.step_size / lookups.shape[1])
    for step in range(len(signs) - 1, -1, -1):
        target = rewards[step] + (0.0 if last[step] else rule.discount * later)
        for lookup in range(lookups.shape[1] if step >= _AHEAD else 0):
            prefetch(weights, lookups[step - _AHEAD, lookup])
        if not signs[step]:
            later = target
            continue
        total = 0.0
        for lookup in range(lookups.shape[1]):
            total += weights[np.uint32(lookups[step, lookup])]
        value = known[step] + signs[step] * (np.tanh(total) if rule.squash else total)
        if skipped[step]:
            later = value
            continue
        # Under tanh this is the gradient of the cross-entropy, which does not vanish at a sure result.
        error = np.float32(signs[step] * (target - value))
        for lookup in range(lookups.shape[1]):
            at, change = np.uint32(lookups[step, lookup]), share * error
            if rule.coherence:
                if history[at, 1]:
                    change *= abs(history[at, 0]) / history[at, 1]
                history[at, 0] += error
                history[at, 1] += abs(error)
            weights[at] += change
            total += float(change)
        value = known[step] + signs[step] * (np.tanh(total) if rule.squash else total)
        later = rule.lambda_ * target + (1 - rule.lambda_) * value
        squared += float(error * error)
    return squared, later
