"""A network with a policy and a value, and the players that search with one."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from actors.alphazero.gumbel import EDGES_AT_ONCE, SearchConfig, SearchOutput, search
from actors.networks.architecture import Architecture
from actors.networks.policy import NetworkPolicy
from actors.players.frozen import Frozen
from actors.players.player import Player, Policy
from actors.search import cost
from actors.search.players import deduplicated, imperfect_information
from games.errors import UserError
from games.game import Array, Game, States

VALUE_SCALE = 0.3


@dataclass(frozen=True, eq=False)
class PolicyValue(NetworkPolicy):
    """Plays its best-scored move. The tanh of its last output is what the mover has yet to win."""

    greedy: bool = True
    unit: float = 1.0  # the payoff that a value of 1 stands for
    value_scale: float = VALUE_SCALE  # of its searches, unless they are given another

    def values(self, game: Game, states: States) -> Array:
        """float64 [batch]: the first seat's expected final payoff."""
        own = self._evaluate(game, False, states)[:, -1].astype(np.float64)
        return np.asarray(game.payoff(states) + self.unit * own * (1 - 2 * game.turn(states)))

    def search(
        self,
        game: Game,
        states: States,
        simulations: int,
        value_scale: float | None = None,
        noise: Array | None = None,
        bfloat16: bool = False,
    ) -> SearchOutput:
        config = SearchConfig(
            simulations, self.value_scale if value_scale is None else value_scale, self.unit
        )
        return search(game, states, partial(self._evaluate, game, bfloat16), config, noise)

    def with_options(self, game: Game, simulations: int = 0) -> Player:
        if simulations < 0:
            raise ValueError(f"simulations must be 0, for no search, or more, not {simulations}")
        work = self.architecture.multiplications
        if simulations and (reason := unsearchable(game) or too_costly(game, work, simulations)):
            raise ValueError(reason)
        return SearchPolicy(self, simulations) if simulations else self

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
        outputs[:, -1] = np.tanh(outputs[:, -1])
        return outputs


@dataclass(frozen=True, eq=False)
class SearchPolicy(Policy):
    """Plays the best move that its search finds. Nothing is random, so it can be measured exactly."""

    network: PolicyValue
    simulations: int

    @property
    def costly(self) -> bool:
        return True

    def probabilities(self, game: Game, states: States) -> Array:
        return np.eye(game.actions).take(deduplicated(game, states, self._best), axis=0)

    def _best(self, game: Game, states: States) -> Array:
        return self.network.search(game, states, self.simulations).actions


def unsearchable(game: Game) -> str | None:
    """Why the tree search cannot play this game, if it cannot."""
    secret = imperfect_information(game)
    return secret and f"tree search would reveal the {secret} of {game.name}"


def too_costly(game: Game, multiplications: int, simulations: int) -> str | None:
    """Why a search of this size, by a network of that cost, is refused, if it is."""
    most = min(cost.most_guided(game, multiplications), EDGES_AT_ONCE // game.actions - 1)
    if simulations <= most:
        return None
    return f"simulations={simulations} would run for hours in {game.name}; use simulations={most} or fewer"
