"""Perfect play of a compiled game."""

import logging
from dataclasses import dataclass

import numpy as np

from games.cache import cached
from games.compiled import Compiled
from games.exact import markov, sequence_form
from games.exact.response import best_response
from games.game import Array, States

_LARGEST_PROGRAMME = 60_000  # sequences; past this CFR+ takes over
_CFR_WORK = 2e10  # table cells and payoff entries visited: about a minute

log = logging.getLogger("selfplay")


@dataclass(frozen=True)
class Equilibrium:
    value: float  # the first seat's
    gap: float  # the exploitability that remains; 0 by backward induction
    values: Array  # [nodes] the first seat's; empty with hidden information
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
    form = game.sequences
    if form.legal.sum() <= _LARGEST_PROGRAMME:
        table = sequence_form.linear_programme(form)
    else:
        table = sequence_form.cfr_plus(form, int(_CFR_WORK / (6 * form.legal.size + 2 * len(form.payoff))))
    return {"values": np.zeros(0), "mixed": np.arange(len(table)), "strategies": table}
