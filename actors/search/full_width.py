"""Minimax without pruning, and expectimax over chance, so that every node searched has an exact value.

The trees of a batch of roots grow together, a level at a time, and equal nodes are searched once.
Depth counts the players' moves, as in `alpha_beta`. Values are the first seat's expected final payoff.
"""

from typing import NamedTuple

import numpy as np

from actors.search.alpha_beta import MAX_DEPTH
from actors.values.functions import ValueFunction, signs_of
from games.common.numbering import distinct
from games.errors import UserError
from games.game import Array, Game, Moves, States
from games.rules import CHANCE, TERMINAL

WIDEST = 1 << 20  # moves out of one level

_LEAVES_AT_ONCE = 1 << 17
_MOST_LEVELS = 1000


class MinimaxOutput(NamedTuple):
    values: Array  # [roots]
    best: Array  # bool [roots, actions] the moves that have the root's value
    leaves: States  # [roots, actions] where best play ends after each legal move; by chance's lowest outcomes
    inner: States  # [nodes] every node that was expanded, the roots included
    inner_values: Array  # [nodes]


class _Level(NamedTuple):
    states: States  # [nodes]
    turns: Array  # [nodes]
    moves: Moves  # out of the nodes that are expanded
    children: Array  # [moves] nodes of the next level


def search_trees(game: Game, roots: States, depth: int, function: ValueFunction) -> MinimaxOutput:
    """Search from states where a player is to move, with `function` at the leaves."""
    parts = min(len(roots), -(-len(roots) * game.actions**depth // _LEAVES_AT_ONCE))
    waiting, found = np.array_split(roots, max(parts, 1))[::-1], []
    while waiting:
        part = waiting.pop()
        firsts, copies = distinct(game.state_hashes(part))
        if levels := _grow(game, part[firsts], depth, function):
            found.append(_back_up(game, levels, copies, function))
        elif len(part) > 1:
            waiting += np.array_split(part, 2)[::-1]
        else:
            raise UserError(f"a search of {game.name} to depth {depth} is too wide; lower learner.depth")
    return MinimaxOutput(*map(np.concatenate, zip(*found, strict=True)))


def _grow(game: Game, states: States, depth: int, function: ValueFunction) -> list[_Level] | None:
    """None if a level would be too wide."""
    levels, depths = [], np.full(len(states), depth, np.uint64)
    for _ in range(_MOST_LEVELS):
        turns = game.turn(states)
        inner = np.flatnonzero((turns != TERMINAL) & ((depths > 0) | ~function.has_value(game, turns)))
        rows, moves, probs = game.moves(states[inner])
        if len(rows) > WIDEST:
            return None
        rows = inner[rows]
        after, depths = game.step(states[rows], moves), depths[rows] - (turns[rows] >= 0)
        firsts, children = distinct(game.state_hashes(after) * np.uint64(MAX_DEPTH + 1) + depths)
        levels.append(_Level(states, turns, Moves(rows, moves, probs), children))
        if not len(rows):
            return levels
        states, depths = after[firsts], depths[firsts]
    raise UserError(f"a search cannot average over the endless runs of chance moves in {game.name}; use td")


def _back_up(game: Game, levels: list[_Level], roots: Array, function: ValueFunction) -> MinimaxOutput:
    """`roots` are nodes of the first level."""
    values, leaves, inner, inner_values = np.zeros(0), levels[-1].states[:0], [], []
    for states, turns, moves, children in reversed(levels):
        below, signs = values[children], signs_of(turns)
        starts = np.flatnonzero(np.diff(moves.rows, prepend=-1))
        parents, values = moves.rows[starts], game.payoff(states).copy()
        unfinished = turns != TERMINAL
        unfinished[parents] = False
        if unfinished.any():
            values[unfinished] += signs[unfinished] * function(function.features(game, states[unfinished]))
        greatest = signs[parents] * np.maximum.reduceat(signs[moves.rows] * below, starts)
        mean = np.add.reduceat(moves.probs * below, starts)
        values[parents] = np.where(turns[parents] == CHANCE, mean, greatest)
        best = np.flatnonzero((below == values[moves.rows]) | (turns[moves.rows] == CHANCE))
        deeper, leaves = leaves, states.copy()
        leaves[parents] = deeper[children[best[np.searchsorted(best, starts)]]]
        inner.append(states[parents])
        inner_values.append(values[parents])
    chosen = np.zeros((len(values), game.actions), bool)
    chosen[moves.rows[best], moves.moves[best]] = True
    ends = np.repeat(states[:, None], game.actions, axis=1)
    ends[moves.rows, moves.moves] = deeper[children]
    return MinimaxOutput(
        values[roots], chosen[roots], ends[roots], *map(np.concatenate, (inner, inner_values))
    )
