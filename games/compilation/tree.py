"""A whole game as flat arrays: a tree, a DAG, or for a Markov game a graph with cycles."""

from typing import NamedTuple

import numpy as np

from games.game import Array


class Tree(NamedTuple):
    """Node 0 is the start. Node n's edges are `first[n]` to `first[n + 1]`, in the order of their moves."""

    turn: Array  # int8 [nodes] seat, CHANCE or TERMINAL
    joint: Array  # bool [nodes] the first seat's part of a simultaneous move; its children are the next's
    payoff: Array  # float64 [nodes] the first seat's; NaN unless the game is scalar
    info: Array  # int32 [nodes] information state; -1 where nobody decides
    parent: Array  # int32 [nodes] on a shortest path from the start
    arrival: Array  # int32 [nodes] the move from `parent`
    order: Array  # int32 [nodes] parents before children, unless cyclic
    first: Array  # int64 [nodes + 1]
    child: Array  # int32 [edges]
    move: Array  # int32 [edges]
    chance: Array  # float64 [edges], or empty in a game without chance
    keys: Array  # uint64 [information states] ascending, so their numbering is not the compiler's choice
    node: Array  # int32 [information states] the first node of each
    legal: Array  # bool [information states, actions]
    cyclic: bool
    returns: Array = np.zeros((0, 0))  # float64 [nodes, players], or empty in a scalar game

    def behaviour(self) -> dict[str, Array]:
        """The arrays that decide the others. Their digest identifies the game in every stored member."""
        names = (
            "turn",
            "returns" if self.returns.size else "payoff",
            "info",
            "child",
            "move",
            "chance",
            "keys",
        )
        return {name: getattr(self, name) for name in names}


def path_to(tree: Tree, node: int) -> list[int]:
    """The moves of a shortest line from the start."""
    moves = []
    while node:
        moves.append(int(tree.arrival[node]))
        node = tree.parent[node]
    return moves[::-1]
