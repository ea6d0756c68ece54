"""Max-n (Luckhardt and Irani 1986) with expectation over chance, for many states at once.

A position has a value for every seat, and each mover takes a move that is best for itself. Moves that are
equal for the mover may differ for the others. It is taken to choose uniformly among them, as the baseline
itself does, so a tie favours no seat and no action's number. Nothing can be pruned.

Depth counts the players' moves, as in `alpha_beta`.
"""

from functools import lru_cache

import numpy as np

from actors.search.alpha_beta import MAX_DEPTH
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game, Moves, States
from games.rules import CHANCE, TERMINAL

ROUNDING = 1e-11  # of the largest value: sums that differ by less are equal

_RANDOM_GAMES = 64


def search(game: Game, states: States, depth: int) -> Array:
    """float64 [batch, actions]: each action's value for the mover; -inf where it is illegal."""
    values = np.full((len(states), game.actions), -np.inf)
    rows, moves = np.nonzero(game.legal(states))
    try:
        found = _after(game, states[rows], moves, np.full(len(rows), depth - 1))
    except RecursionError:
        raise UserError(
            f"maxn cannot average over the endless runs of chance moves in {game.name}; use mcts"
        ) from None
    values[rows, moves] = found[np.arange(len(rows)), game.turn(states)[rows]]
    return values


def _after(game: Game, states: States, moves: Array, depths: Array) -> Array:
    """[batch, players]: the values after each state's move, with `depths` moves to spare."""
    if isinstance(game, Compiled):  # equal nodes once, which bounds the work by the graph's size
        nodes = game.step(states, moves)
        pairs = nodes.astype(np.int64) * MAX_DEPTH + depths
        _, firsts, copies = np.unique(pairs, return_index=True, return_inverse=True)
        return _values(game, nodes[firsts], depths[firsts])[copies]
    values, at_once = np.empty((len(states), game.players)), 256 if isinstance(game, Interpreted) else 4096
    for start in range(0, len(states), at_once):
        rows = slice(start, start + at_once)
        values[rows] = _values(game, game.step(states[rows], moves[rows]), depths[rows])
    return values


def _values(game: Game, states: States, depths: Array) -> Array:
    values, turns = np.empty((len(states), game.players)), game.turn(states)
    over = turns == TERMINAL
    if over.any():
        values[over] = game.returns(states[over])
    if (leaf := ~over & (depths == 0)).any():
        guessed = game.has_evaluation or game.spec.intermediate_rewards or game.scalar
        values[leaf] = game.evaluations(states[leaf]) if guessed else _even_share(game)
    if len(inner := np.flatnonzero(~over & (depths > 0))):
        out = game.moves(states[inner])
        parents = inner[out.rows]
        below = _after(game, states[parents], out.moves, depths[parents] - (turns[parents] != CHANCE))
        values[inner] = _back_up(out, turns[parents], below)
    return values


def _back_up(out: Moves, turns: Array, below: Array) -> Array:
    """[states, players], from who makes each move out of them and the values `below` [moves, players]."""
    rows, _, probs = out
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    own = below[np.arange(len(rows)), np.maximum(turns, 0)]
    good_enough = np.maximum.reduceat(own, starts) - ROUNDING * np.maximum.reduceat(np.abs(own), starts)
    weights = np.where(turns == CHANCE, probs, own >= good_enough[rows])[:, None]
    return np.asarray(np.add.reduceat(weights * below, starts) / np.add.reduceat(weights, starts))


@lru_cache(maxsize=8)
def _even_share(game: Game) -> float:
    """A seat's mean payoff in random play. Where a loss pays 0, an open game must be worth more than that."""
    return float(game.returns(game.play_out(game.start(_RANDOM_GAMES), np.random.default_rng(0))).mean())
