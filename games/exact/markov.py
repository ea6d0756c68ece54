"""Dynamic programming on games whose state all players see: trees, DAGs and graphs with cycles.

Minimax values are the first seat's. The compiler has made sure that play ends whatever the players do, so
on a cyclic graph repeated sweeps converge to the one fixed point.
"""

from typing import Any

import numpy as np

from games.common.jit import inlined, kernel
from games.compilation.tree import Tree
from games.game import Array
from games.matrix_games import solve_matrices
from games.rules import CHANCE, TERMINAL

_SETTLED = 1e-14  # of the largest payoff
_SIMPLEX_FLOOR = 1e-12  # its rounding keeps the change from one sweep to the next about this large
_PATIENCE = 100  # sweeps without a smaller change, once it is small enough to be rounding
_CELLS_AT_ONCE = 1 << 22


@kernel
def respond(tree: Tree, value: Array, table: Array, seat: int, choice: Array) -> float:
    """What `seat` wins by best responding to the table, given its payoffs as `value` [nodes], in place.

    Its actions are written to `choice`.
    """
    settled, change = _SETTLED * np.abs(value).max(), np.inf
    simultaneous = seat > 0 and tree.joint.any()
    stack = np.empty(seat, np.int64), np.empty(seat, np.int64), np.empty(seat), np.empty(table.shape[1])
    while change > settled:
        change = 0.0
        for node in tree.order[::-1]:
            turn, start, end = tree.turn[node], tree.first[node], tree.first[node + 1]
            if turn == TERMINAL:
                continue
            if simultaneous and tree.joint[node]:
                best = _respond_unseeing(tree, value, table, node, seat, choice, stack)
            elif turn == seat:
                if simultaneous and _is_unseeing(tree, node, seat):
                    continue
                best = -np.inf
                for edge in range(start, end):
                    if value[tree.child[edge]] > best:
                        best, choice[tree.info[node]] = value[tree.child[edge]], tree.move[edge]
            else:
                best = 0.0
                for edge in range(start, end):
                    share = tree.chance[edge] if turn == CHANCE else table[tree.info[node], tree.move[edge]]
                    best += share * value[tree.child[edge]]
            if tree.cyclic:
                change = max(change, abs(best - value[node]))
            value[node] = best
    return float(value[0])


@inlined
def _is_unseeing(tree: Tree, node: int, seat: int) -> bool:
    """Whether the seat's move here is its part of a simultaneous one."""
    for _ in range(seat):
        node = tree.parent[node]
    return bool(tree.joint[node])


@inlined
def _respond_unseeing(
    tree: Tree, value: Array, table: Array, stage: int, seat: int, choice: Array, stack: Any
) -> float:
    """One reply serves all the unseen moves of earlier seats. The nodes after those list the same moves."""
    nodes, edges, shares, means = stack
    depth, node, replies = 0, np.int64(stage), 0
    nodes[0], edges[0], shares[0] = stage, tree.first[stage], 1.0
    for reply in range(len(means)):
        means[reply] = 0
    while depth >= 0:
        edge = edges[depth]
        if edge == tree.first[nodes[depth] + 1]:
            depth -= 1
            continue
        edges[depth] = edge + 1
        node = np.int64(tree.child[edge])
        share = shares[depth] * table[tree.info[nodes[depth]], tree.move[edge]]
        if depth + 1 < seat:
            depth += 1
            nodes[depth], edges[depth], shares[depth] = node, tree.first[node], share
            continue
        replies = tree.first[node + 1] - tree.first[node]
        for reply in range(replies):
            means[reply] += share * value[tree.child[tree.first[node] + reply]]
    best = 0
    for reply in range(replies):
        best = reply if means[reply] > means[best] else best
    choice[tree.info[node]] = tree.move[tree.first[node] + best]
    return float(means[best])


def solve(tree: Tree) -> tuple[Array, Array, Array]:
    """Minimax values [nodes], by backward induction or, with simultaneous moves, Shapley's iteration (1953).

    Also the information states of simultaneous moves [n], and their strategies [n, actions].
    """
    value, stages = tree.payoff.copy(), np.flatnonzero(tree.joint)
    infos = tree.info[np.stack([stages, tree.child[tree.first[stages]]])]  # [2, stages]
    legal = tree.legal[infos]
    # A stage game's rows and columns are its legal actions only, padded to the longest.
    counts = legal.sum(axis=2, keepdims=True)
    used = np.arange(counts.max(initial=1)) < counts
    mixes, scale = np.zeros(used.shape), np.abs(value).max()
    least, stalled = np.inf, 0
    while stalled < _PATIENCE:
        change = max(_sweep(tree, value), _solve_stages(tree, value, stages, used, mixes))
        if change <= (_SIMPLEX_FLOOR if len(stages) else _SETTLED) * scale or not (
            tree.cyclic or len(stages)
        ):
            break
        least, stalled = min(least, change), stalled + 1 if least <= change < 1e-8 * scale else 0
    strategies = np.zeros(legal.shape)
    strategies[legal] = mixes[used]
    return value, infos.ravel(), strategies.reshape(-1, legal.shape[2])


def _solve_stages(tree: Tree, value: Array, stages: Array, used: Array, mixes: Array) -> float:
    """Back up the first halves of simultaneous moves, and fill in `mixes`; return the largest change."""
    change, width = 0.0, used.shape[2]
    chunk = max(1, _CELLS_AT_ONCE // width**2)
    for start in range(0, len(stages), chunk):
        some = slice(start, start + chunk)
        matrices = _stage_games(tree, value, stages[some], width)
        solved, mixes[0, some], mixes[1, some] = solve_matrices(matrices, used[0, some], used[1, some])
        change, value[stages[some]] = max(change, np.abs(solved - value[stages[some]]).max()), solved
    return change


@kernel
def _stage_games(tree: Tree, value: Array, stages: Array, width: int) -> Array:
    """[stages, width, width]: the value after each pair of legal simultaneous actions."""
    matrices = np.zeros((len(stages), width, width))
    for i, node in enumerate(stages):
        for row, half in enumerate(tree.child[tree.first[node] : tree.first[node + 1]]):
            for column in range(tree.first[half + 1] - tree.first[half]):
                matrices[i, row, column] = value[tree.child[tree.first[half] + column]]
    return matrices


@kernel
def child_values(tree: Tree, value: Array, nodes: Array) -> Array:
    """[nodes, actions]: the value of each action for the seat to move; -inf where it is illegal."""
    values = np.full((len(nodes), tree.legal.shape[1]), -np.inf)
    for i, node in enumerate(nodes):
        for edge in range(tree.first[node], tree.first[node + 1]):
            values[i, tree.move[edge]] = (1 - 2 * tree.turn[node]) * value[tree.child[edge]] + 0.0
    return values


@kernel
def _sweep(tree: Tree, value: Array) -> float:
    """Back up every node but the first halves of simultaneous moves; return the largest change."""
    change = 0.0
    for node in tree.order[::-1]:
        turn = tree.turn[node]
        if turn == TERMINAL or tree.joint[node]:
            continue
        best = 0.0 if turn == CHANCE else -np.inf if turn == 0 else np.inf
        for edge in range(tree.first[node], tree.first[node + 1]):
            after = value[tree.child[edge]]
            if turn == CHANCE:
                best += tree.chance[edge] * after
            else:
                best = max(best, after) if turn == 0 else min(best, after)
        change, value[node] = max(change, abs(best - value[node])), best
    return change
