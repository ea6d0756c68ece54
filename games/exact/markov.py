"""Dynamic programming on games whose state both players see: trees, DAGs and graphs with cycles.

Values are the first seat's. The compiler has made sure that play ends whatever the players do, so
on a cyclic graph repeated sweeps converge to the one fixed point.
"""

import numpy as np

from games.common.jit import kernel
from games.compilation.tree import Tree
from games.game import Array
from games.matrix_games import solve_matrices
from games.rules import CHANCE, TERMINAL

_SETTLED = 1e-14  # of the largest payoff
_SIMPLEX_FLOOR = 1e-12  # its rounding keeps the change from one sweep to the next about this large
_PATIENCE = 100  # sweeps without a smaller change, once it is small enough to be rounding
_CELLS_AT_ONCE = 1 << 22


@kernel
def respond(tree: Tree, table: Array, seat: int, choice: Array) -> float:
    """The value when `seat` best responds to the table; its actions are written to `choice`."""
    value, sign = tree.payoff.copy(), 1 - 2 * seat
    settled, change = _SETTLED * np.abs(value).max(), np.inf
    while change > settled:
        change = 0.0
        for node in tree.order[::-1]:
            turn, start, end = tree.turn[node], tree.first[node], tree.first[node + 1]
            if turn == TERMINAL:
                continue
            if tree.joint[node] and seat == 1:
                # One reply serves all the unseen first halves, whose nodes list the same moves.
                second, best = tree.child[start], np.inf
                for reply in range(tree.first[second + 1] - tree.first[second]):
                    mean = 0.0
                    for edge in range(start, end):
                        after = tree.child[tree.first[tree.child[edge]] + reply]
                        mean += table[tree.info[node], tree.move[edge]] * value[after]
                    if mean < best:
                        best, choice[tree.info[second]] = mean, tree.move[tree.first[second] + reply]
            elif turn == seat:
                if node and tree.joint[tree.parent[node]]:
                    continue
                best = -sign * np.inf
                for edge in range(start, end):
                    if sign * value[tree.child[edge]] > sign * best:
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
