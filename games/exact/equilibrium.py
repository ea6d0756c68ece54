"""Perfect play of a compiled game."""

import logging
from dataclasses import dataclass

import numpy as np

from games.common.cache import cached
from games.compilation.compiled import Compiled
from games.exact import markov
from games.exact.response import best_response
from games.game import Array, States

_LARGEST_PROGRAMME = 60_000  # sequences; past this CFR+ takes over
_PROGRAMME_SECONDS = 60  # as it does past this, since size says little of how long the simplex will take
_CFR_WORK = 3e10  # sequences and payoff entries visited: under a minute
_CFR_ITERATIONS = 100_000

log = logging.getLogger("selfplay")


@dataclass(frozen=True)
class Equilibrium:
    value: float  # the first seat's
    gap: float  # the exploitability that remains; 0 by backward induction
    values: Array  # [nodes] the first seat's, except halfway through a simultaneous move; empty if hidden
    mixed: Array  # [n] ascending: the information states with a hidden or simultaneous move
    strategies: Array  # [n, actions] how to play them


def equilibrium(game: Compiled) -> Equilibrium:
    """Solved once, and kept on disk unless one backward sweep is enough."""
    return game.memo(_equilibrium)


def perfect_play(game: Compiled, states: States) -> Array:
    """[batch, actions]: uniform among the best moves, or where a move is unseen, the equilibrium's mix."""
    return _play(game, equilibrium(game), states)


def _play(game: Compiled, solved: Equilibrium, states: States) -> Array:
    infos = game.tree.info[states]
    if game.hidden:
        return solved.strategies[infos]
    values = markov.child_values(game.tree, solved.values, states.astype(np.int32))
    best = values >= values.max(axis=1, keepdims=True) - 1e-11 * np.abs(game.payoffs).max()
    policy: Array = best / best.sum(axis=1, keepdims=True)
    unseen = np.isin(infos, solved.mixed)
    policy[unseen] = solved.strategies[np.searchsorted(solved.mixed, infos[unseen])]
    return policy


def _equilibrium(game: Compiled) -> Equilibrium:
    game.require_scalar("perfect play")
    if not (game.hidden or game.simultaneous):
        values, mixed, strategies = markov.solve(game.tree)
        return Equilibrium(float(values[0]) + 0.0, 0.0, values, mixed, strategies)
    stored = cached("equilibrium", f"{game.identity.digest}|{game.hidden}", lambda: _solve(game))
    solved = Equilibrium(0.0, 0.0, **stored)
    response = best_response(game, _play(game, solved, game.tree.node))
    first, second = response.payoffs  # the value lies between -second and first
    value = first if game.players == 1 else (first - second) / 2
    return Equilibrium(value, 0.0 if game.players == 1 else response.exploitability, **stored)


def _solve(game: Compiled) -> dict[str, Array]:
    log.info("%s: solving for an equilibrium, once", game.name)
    if not game.hidden:
        values, mixed, strategies = markov.solve(game.tree)
        order = np.argsort(mixed)
        strategies /= strategies.sum(axis=1, keepdims=True)
        return {"values": values, "mixed": mixed[order], "strategies": strategies[order]}
    table = _solve_hidden(game)
    return {"values": np.zeros(0), "mixed": np.arange(len(table)), "strategies": table}


def _solve_hidden(game: Compiled) -> Array:
    from games.exact.saddle_point import cfr_plus, linear_programme  # scipy is slow to import

    form = game.sequences
    sequences = int(form.legal.sum())
    if sequences <= _LARGEST_PROGRAMME and (table := linear_programme(form, _PROGRAMME_SECONDS)) is not None:
        return table
    log.info("%s: too hard for a linear programme, so CFR+ finds a near equilibrium", game.name)
    return cfr_plus(form, min(_CFR_ITERATIONS, int(_CFR_WORK / (10 * sequences + 2 * len(form.payoff)))))
