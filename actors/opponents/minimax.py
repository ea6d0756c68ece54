"""Perfect play where it is within reach, and depth-limited search anywhere that nothing is hidden."""

import logging
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from actors.players.plans import PlanPolicy
from actors.players.player import Noisy, Policy, greedy, normalise
from actors.search import cost
from actors.search.evaluation import Evaluator
from actors.search.players import (
    deduplicated,
    depth_limited,
    first_best,
    imperfect_information,
    require_minimax,
)
from games.capabilities import solver_of
from games.compilation.compiled import Compiled
from games.errors import unknown
from games.exact import markov
from games.exact.equilibrium import equilibrium, perfect_play
from games.exact.factored_equilibrium import factored_equilibrium
from games.factorisation.form import factorisation_of, overall_size
from games.game import Array, Game, States

_TIES = ("random", "first")
_SUBSTITUTE_SECONDS = 60 / 400  # a game
_USEFUL_SIMULATIONS = 50

log = logging.getLogger("selfplay")


@dataclass(frozen=True, eq=False)
class Perfect(Policy):
    """Uniformly random among the best moves; with hidden or simultaneous moves, an equilibrium.

    With `first` it takes the lowest-numbered best move, unless all are sure to lose.
    """

    first: bool = False

    def probabilities(self, game: Game, states: States) -> Array:
        if isinstance(game, Compiled) and not self.first:
            return perfect_play(game, states)
        values = action_values(game, states)
        assert values is not None
        legal, top = np.isfinite(values), values.max(axis=1, keepdims=True)
        if isinstance(game, Compiled):
            worst = np.array([game.payoffs.min(), -game.payoffs.max()])[game.turn(states), None]
            return first_best(
                perfect_play(game, states) > 0, legal, lost=(top < 0) & np.isclose(top, worst, 1e-11, 0)
            )
        best = greedy(values, legal)
        return first_best(best, legal, lost=top < 0) if self.first else normalise(best)

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        values = action_values(game, states)
        return self.probabilities(game, states), None if values is None else values.max(axis=1)


def minimax(
    game: Game,
    depth: int | None = None,
    noise: float = 0.0,
    ties: str = "random",
    value: Evaluator | None = None,
) -> Policy:
    """Perfect, unless `depth` limits it; then `value` may replace the game's evaluation at the leaves."""
    require_minimax(game)
    _check_noise(noise)
    if ties not in _TIES:
        raise ValueError(unknown("value of ties", ties, _TIES))
    if depth is None and value is not None:
        raise ValueError("value judges the positions where a search stops, so give a depth too")
    first = ties == "first"
    policy = _perfect(game, first) if depth is None else depth_limited(game, depth, first, value)
    return Noisy(policy, noise) if noise else policy


def maxn(game: Game, depth: int, noise: float = 0.0) -> Policy:
    """Each mover maximises its own payoff, `depth` moves ahead."""
    _check_noise(noise)
    policy = depth_limited(game, depth, False, None)
    return Noisy(policy, noise) if noise else policy


def can_solve(game: Game) -> bool:
    """Whether `action_values` has answers: nothing is unseen, and the game is compiled or has a solver."""
    if not game.scalar or imperfect_information(game):
        return False
    return isinstance(game, Compiled) or solver_of(game) is not None


def action_values(game: Game, states: States) -> Array | None:
    """float64 [batch, actions]: the mover's payoff with perfect play after each action; -inf if illegal."""
    if not can_solve(game):
        return None
    if isinstance(game, Compiled):
        return markov.child_values(game.tree, equilibrium(game).values, states.astype(np.int32))
    solver = solver_of(game)
    assert solver
    return deduplicated(game, states, lambda _, distinct: solver.action_values(distinct))


def substitute(game: Game) -> str:
    """The strongest baseline short of perfect play that gets through 400 games in about a minute."""
    if imperfect_information(game):
        return "random"
    simulations = cost.most_simulations(game, _SUBSTITUTE_SECONDS)
    depth = cost.deepest(game, _SUBSTITUTE_SECONDS)
    exact = isinstance(game, Compiled) and not game.scalar  # max-n goes deep there, with exact results
    if not (game.has_evaluation or exact) and simulations >= _USEFUL_SIMULATIONS:
        return f"mcts:simulations={simulations}"
    return search_name(game, depth) if depth else "random"


def search_name(game: Game, depth: int) -> str:
    """The baseline that looks so many moves ahead in this game."""
    return f"{'minimax' if game.scalar else 'maxn'}:depth={depth}"


def _check_noise(noise: float) -> None:
    if not 0 <= noise <= 1:
        raise ValueError(f"noise is a probability from 0 to 1, not {noise:g}")


def _perfect(game: Game, first: bool) -> Policy:
    if solver := solver_of(game):
        solver.require()
    elif game.inexact:
        raise ValueError(f"{game.name} cannot be solved, because {game.inexact}; use {substitute(game)}")
    elif not (isinstance(game, Compiled) or factorisation_of(game)):
        raise ValueError(
            f"{game.name} is too large for perfect play{overall_size(game)}; use {substitute(game)}"
        )
    elif first and (secret := imperfect_information(game)):
        raise ValueError(f"with the {secret} of {game.name}, perfect play must mix its moves; leave out ties")
    return _factored(game) if factorisation_of(game) else Perfect(first)


@lru_cache(maxsize=1)
def _factored(game: Game) -> PlanPolicy:
    """It carries its plans, so that no actor has to solve the game again."""
    solved = factored_equilibrium(game)
    log.info("minimax is an equilibrium of %s with a remaining gap of %.2g", game.name, solved.gap)
    return PlanPolicy(solved.plans)
