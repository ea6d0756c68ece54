"""A network with a policy and a value, and the players that search with one."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from actors.alphazero.gumbel import EDGES_AT_ONCE, SearchConfig, SearchOutput, search
from actors.alphazero.value_head import value_count
from actors.networks.architecture import Architecture
from actors.networks.policy import NetworkPolicy, check_temperature
from actors.players.frozen import Frozen
from actors.players.player import EXPECTED_PAYOFF, Choice, Player, Policy, for_mover, normalise, sample
from actors.search import cost
from actors.search.players import cannot_copy, deduplicated, imperfect_information
from games.errors import UserError
from games.game import Array, Game, States

VALUE_SCALE = 0.3

_LONGEST_MOVE = 3600  # seconds
_SPECULATION = 8  # simulations. Further ahead, wrong guesses cost what the larger batch saves
_LONG_SEARCH = 32  # simulations


@dataclass(frozen=True, eq=False)
class PolicyValue(NetworkPolicy):
    """Plays its best-scored move. The tanh of its last output is what the mover has yet to win.

    Unless the game is scalar, the other sides' values come just before that; see `value_head`.
    """

    greedy: bool = True
    unit: float = 1.0  # the payoff that a value of 1 stands for
    value_scale: float = VALUE_SCALE  # of its searches, unless they are given another

    def values(self, game: Game, states: States) -> Array:
        """float64 [batch]: the first seat's expected final payoff."""
        own = self._evaluate(game, False, states)[:, -1].astype(np.float64)
        return game.payoff(states) + for_mover(game, states, self.unit * own)

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        outputs = self._evaluate(game, False, states)
        values = game.payoff_of(states, game.turn(states)) + self.unit * outputs[:, -1]
        return self._policy(outputs[:, : game.actions], game.legal(states)), values

    def search(
        self,
        game: Game,
        states: States,
        simulations: int,
        value_scale: float | None = None,
        noise: Array | None = None,
        bfloat16: bool = False,
        seconds: float | None = None,
    ) -> SearchOutput:
        value_scale = self.value_scale if value_scale is None else value_scale
        # Other batches round differently, so self-play and the short searches of ratings keep theirs.
        speculation = _SPECULATION if noise is None and simulations >= _LONG_SEARCH else 0
        config = SearchConfig(simulations, value_scale, self.unit, seconds, speculation)
        return search(game, states, partial(self._evaluate, game, bfloat16), config, noise)

    def with_options(
        self, game: Game, simulations: int = 0, seconds: float | None = None, temperature: float | None = None
    ) -> Player:
        if simulations < 0:
            raise ValueError(f"simulations must be 0, for no search, or more, not {simulations}")
        if not simulations and seconds is None:
            return super().with_options(game, temperature=temperature)
        work = self.architecture.multiplications
        if reason := unsearchable(game) or (seconds is None and too_costly(game, work, simulations)):
            raise ValueError(reason)
        check_temperature(temperature or 0)
        if seconds is None:
            return SearchPolicy(self, simulations, temperature or 0)
        if not 0 < seconds <= _LONGEST_MOVE:
            raise ValueError(f"seconds must be above 0 and at most {_LONGEST_MOVE:,}, not {seconds:g}")
        most = EDGES_AT_ONCE // game.actions - 1
        return TimedSearch(self, min(simulations or most, most), seconds, temperature or 0)

    def freeze(self) -> Frozen:
        settings = {"architecture": self.architecture.to_json(), "unit": self.unit}
        if self.value_scale != VALUE_SCALE:  # otherwise left out, so that members keep their hashes
            settings["value_scale"] = self.value_scale
        return Frozen("policy-value", settings, self.weights)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        architecture = Architecture.from_json(frozen.settings["architecture"])
        value_scale = frozen.settings.get("value_scale", VALUE_SCALE)
        return cls(architecture, frozen.tensors, unit=frozen.settings["unit"], value_scale=value_scale)

    def _evaluate(self, game: Game, bfloat16: bool, states: States) -> Array:
        if not len(states):
            return np.empty((0, self.architecture.outputs), np.float32)
        outputs = self.outputs(game.observe(states), bfloat16)
        if not np.isfinite(outputs).all():  # the tree's kernels would index by them
            raise UserError("the network's outputs are not finite; train it again with a smaller step size")
        values = outputs[:, -value_count(game) :]
        values[:] = np.tanh(values)
        return outputs


@dataclass(frozen=True, eq=False)
class SearchPolicy(Policy):
    """Plays the best move that its search finds. The search is not random, so it can be measured exactly."""

    network: PolicyValue
    simulations: int
    temperature: float = 0.0  # above 0, it draws from the search's improved policy instead

    @property
    def costly(self) -> bool:
        return True

    def probabilities(self, game: Game, states: States) -> Array:
        return self.probabilities_and_values(game, states)[0]

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        found = deduplicated(game, states, self._search)
        return np.ascontiguousarray(found[:, :-1]), found[:, -1]

    def _search(self, game: Game, states: States) -> Array:
        """[batch, actions + 1]: the probabilities, and then the value."""
        found = self.network.search(game, states, self.simulations)
        return np.column_stack([_played(game, found, self.temperature), self.network.unit * found.values])


@dataclass(frozen=True, eq=False)
class TimedSearch(Player):
    """It searches each position alone for so long. Its moves depend on the machine, so it is no `Policy`."""

    network: PolicyValue
    simulations: int  # at most
    seconds: float
    temperature: float

    @property
    def costly(self) -> bool:
        return True

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        actions, values = np.empty(len(states), np.int64), np.empty(len(states))
        for row in range(len(states)):
            found = self.network.search(game, states[row : row + 1], self.simulations, seconds=self.seconds)
            [actions[row]], [values[row]] = (
                sample(_played(game, found, self.temperature), rng).actions,
                found.values,
            )
        return Choice(actions, np.full(len(states), np.nan), {EXPECTED_PAYOFF: self.network.unit * values})


def _played(game: Game, found: SearchOutput, temperature: float) -> Array:
    """float64 [batch, actions]."""
    if not temperature and not game.scalar:  # evenly among proven ties, as the other seats' searches assume
        return normalise(found.policies == np.take_along_axis(found.policies, found.actions[:, None], axis=1))
    if not temperature:
        return np.asarray(found.actions[:, None] == np.arange(found.policies.shape[1]), np.float64)
    shares = found.policies.astype(np.float64)
    return normalise((shares / shares.max(axis=1, keepdims=True)) ** (1 / temperature))


def unsearchable(game: Game) -> str | None:
    """Why the tree search cannot play this game, if it cannot."""
    secret = imperfect_information(game)
    return cannot_copy(game) or (secret and f"tree search would reveal the {secret} of {game.name}")


def too_costly(game: Game, multiplications: int, simulations: int) -> str | None:
    """Why a search of this size, by a network of that cost, is refused, if it is."""
    most = min(cost.most_guided(game, multiplications), EDGES_AT_ONCE // game.actions - 1)
    if simulations <= most:
        return None
    return f"simulations={simulations} would run for hours in {game.name}; use simulations={most} or fewer"
