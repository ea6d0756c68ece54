"""Dynamic programming on games whose state both players see: trees, DAGs and graphs with cycles.

Values are the first seat's. The compiler has made sure that play ends whatever the players do, so
on a cyclic graph repeated sweeps converge to the one fixed point.
"""

import numpy as np

from games.game import Array
from games.jit import kernel
from games.matrix_games import solve_matrices
from games.rules import CHANCE, TERMINAL
from games.tree import Tree

_SETTLED = 1e-14  # of the largest payoff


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
    value = tree.payoff.copy()
    stages = np.flatnonzero(tree.joint)
    firsts, seconds = tree.info[stages], tree.info[tree.child[tree.first[stages]]]
    x = y = np.zeros((0, tree.legal.shape[1]))
    # The simplex's rounding sets a floor under the change from one sweep to the next.
    settled = (1e-12 if len(stages) else _SETTLED) * np.abs(value).max()
    for _ in range(100_000):
        change = _sweep(tree, value)
        if len(stages):
            solved, x, y = solve_matrices(
                stage_games(tree, value, stages), tree.legal[firsts], tree.legal[seconds]
            )
            change = max(change, np.abs(solved - value[stages]).max())
            value[stages] = solved
        if change <= settled or not (tree.cyclic or len(stages)):
            break
    return value, np.concatenate([firsts, seconds]), np.concatenate([x, y])


@kernel
def stage_games(tree: Tree, value: Array, stages: Array) -> Array:
    """[stages, actions, actions]: the value after each pair of simultaneous actions."""
    matrices = np.zeros((len(stages), tree.legal.shape[1], tree.legal.shape[1]))
    for i, node in enumerate(stages):
        for edge in range(tree.first[node], tree.first[node + 1]):
            half = tree.child[edge]
            for reply in range(tree.first[half], tree.first[half + 1]):
                matrices[i, tree.move[edge], tree.move[reply]] = value[tree.child[reply]]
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
