"""The shape of a game's graph: whether it has cycles, and whether play must end."""

import numpy as np

from games.common.jit import kernel
from games.compilation.tree import Tree
from games.game import Array
from games.rules import CHANCE


@kernel
def topological_order(first: Array, child: Array) -> Array:
    """Nodes with parents before children (Kahn 1962); fewer than all of them if there is a cycle."""
    unseen_parents = np.zeros(len(first) - 1, np.int32)
    for node in child:
        unseen_parents[node] += 1
    order = np.zeros(len(first) - 1, np.int32)
    done, found = 0, int(unseen_parents[0] == 0)
    while done < found:
        for edge in range(first[order[done]], first[order[done] + 1]):
            unseen_parents[child[edge]] -= 1
            if unseen_parents[child[edge]] == 0:
                order[found] = child[edge]
                found += 1
        done += 1
    return order[:found]


@kernel
def never_ending(tree: Tree) -> int:
    """The first node from which the players together can avoid the end for ever, or -1."""
    may_end = np.zeros(len(tree.turn), np.bool_)  # whatever the players do
    grew = True
    while grew:
        grew = False
        for node in range(len(may_end) - 1, -1, -1):
            if not may_end[node]:
                ending = may_end[tree.child[tree.first[node] : tree.first[node + 1]]]
                if ending.any() if tree.turn[node] == CHANCE else ending.all():
                    may_end[node] = grew = True
    return -1 if may_end.all() else int(np.argmin(may_end))
