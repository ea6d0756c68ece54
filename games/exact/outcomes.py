"""How games between tables end."""

import numpy as np

from games.common.jit import kernel
from games.compilation.compiled import Compiled
from games.compilation.tree import Tree
from games.game import Array
from games.rules import CHANCE, TERMINAL


def payoff_distribution(game: Compiled, first: Array, second: Array) -> Array:
    """The probability of each of `game.payoffs`, which are the first seat's."""
    ends, kinds = game.memo(_endings)
    return np.bincount(kinds, _arrivals(game.tree, first, second)[ends], len(game.payoffs))


def capped_distribution(game: Compiled, first: Array, second: Array) -> Array:
    """The part of `payoff_distribution` that is games ended by the move limit."""
    if not game.spec.max_moves:
        return np.zeros(len(game.payoffs))
    ends, kinds = game.memo(_endings)
    return np.bincount(
        kinds, _arrivals(game.tree, first, second)[ends] * game.capped(ends), len(game.payoffs)
    )


def ending_distribution(game: Compiled, table: Array) -> tuple[Array, Array, Array]:
    """With one table in every seat: the distinct returns [endings, players], and the probability of each.

    Last comes the part of each probability that is games ended by the move limit.
    """
    ends, returns, kinds = game.memo(_distinct_returns)
    probs = _arrivals(game.tree, table, table)[ends]
    return returns, np.bincount(kinds, probs), np.bincount(kinds, probs * game.capped(ends))


def expected_returns(game: Compiled, table: Array) -> Array:
    """[players]: with one table in every seat."""
    returns, probs, _ = ending_distribution(game, table)
    return np.asarray(probs @ returns)


def losing_line(game: Compiled, first: Array, second: Array, loser: int) -> list[int] | None:
    """The moves of the likeliest game that the seat `loser` loses, if it can lose at all."""
    game.require_scalar()
    tree = game.tree
    cost, edge_in = _likeliest(tree, first, second)
    lost = np.flatnonzero((tree.turn == TERMINAL) & (tree.payoff * (1 - 2 * loser) < 0) & np.isfinite(cost))
    if not len(lost):
        return None
    node, moves = lost[np.argmin(cost[lost])], []
    while node:
        moves.append(int(tree.move[edge_in[node]]))
        node = np.searchsorted(tree.first, edge_in[node], side="right") - 1
    return moves[::-1]


def _distinct_returns(game: Compiled) -> tuple[Array, Array, Array]:
    ends = np.flatnonzero(game.tree.turn == TERMINAL)
    return ends, *np.unique(game.returns(ends), axis=0, return_inverse=True)


def _endings(game: Compiled) -> tuple[Array, Array]:
    game.require_scalar()
    ends = np.flatnonzero(game.tree.turn == TERMINAL)
    return ends, np.searchsorted(game.payoffs, game.tree.payoff[ends])


@kernel
def _arrivals(tree: Tree, first: Array, second: Array) -> Array:
    """Push all probability down to the terminal nodes, going round any cycles until none is left."""
    mass = np.zeros(len(tree.turn))
    mass[0] = moved = 1.0
    while moved > 1e-16:
        moved = 0.0
        for node in tree.order:
            here, turn = mass[node], tree.turn[node]
            if here == 0 or turn == TERMINAL:
                continue
            mass[node] = 0
            moved += here if tree.cyclic else 0
            for edge in range(tree.first[node], tree.first[node + 1]):
                if turn == CHANCE:
                    share = tree.chance[edge]
                elif turn == 0:
                    share = first[tree.info[node], tree.move[edge]]
                else:
                    share = second[tree.info[node], tree.move[edge]]
                mass[tree.child[edge]] += here * share
    return mass


@kernel
def _likeliest(tree: Tree, first: Array, second: Array) -> tuple[Array, Array]:
    """For each node, -log of the probability of the likeliest line to it, and that line's last edge."""
    cost, edge_in = np.full(len(tree.turn), np.inf), np.zeros(len(tree.turn), np.int64)
    cost[0], improved = 0, True
    while improved:
        improved = False
        for node in tree.order:
            if cost[node] == np.inf:
                continue
            table = first if tree.turn[node] == 0 else second
            for edge in range(tree.first[node], tree.first[node + 1]):
                share = (
                    tree.chance[edge]
                    if tree.turn[node] == CHANCE
                    else table[tree.info[node], tree.move[edge]]
                )
                child = tree.child[edge]
                if share > 0 and cost[node] - np.log(min(share, 1.0)) < cost[child]:
                    cost[child], edge_in[child] = cost[node] - np.log(min(share, 1.0)), edge
                    improved = tree.cyclic
    return cost, edge_in
