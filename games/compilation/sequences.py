"""The sequence form (von Stengel 1996) of a tree with perfect recall.

A sequence is a player's last decision, numbered `information state * actions + action`. The empty
sequence, of either player, is numbered last.
"""

from typing import NamedTuple

import numpy as np

from games.common.jit import kernel
from games.compilation.tree import Tree, path_to
from games.errors import RulesError, format_moves
from games.game import Array
from games.rules import CHANCE, TERMINAL


class SequenceForm(NamedTuple):
    order: Array  # [information states] each after those that lead to it
    seat: Array  # [information states]
    previous: Array  # [information states] the sequence that leads to each
    legal: Array  # [information states, actions]
    ends: Array  # [2, entries] the two seats' sequences at the end of a game
    payoff: Array  # [entries] the first seat's, weighted by chance and summed over equal `ends`


def sequence_form(tree: Tree) -> SequenceForm:
    last, chance_reach = _walk(tree)
    seat = tree.turn[tree.node]
    previous = last[seat, tree.node]
    deciding = np.flatnonzero(tree.info >= 0)
    forgetful = deciding[last[tree.turn[deciding], deciding] != previous[tree.info[deciding]]]
    if len(forgetful):
        node = forgetful[0]
        raise RulesError(
            f"forgotten history: player {tree.turn[node]} has the same information here as after "
            f"{format_moves(path_to(tree, tree.node[tree.info[node]]))}, but saw or did something else on "
            "the way. Exploitability would be wrong without perfect recall; in your own rules, "
            "information() must keep all that the player knew",
            path_to(tree, node),
        )
    over = np.flatnonzero(tree.turn == TERMINAL)
    count = tree.legal.size + 1
    pairs, entry = np.unique(last[0, over] * count + last[1, over], return_inverse=True)
    payoff = np.bincount(entry, chance_reach[over] * tree.payoff[over])
    return SequenceForm(
        np.argsort(tree.node), seat, previous, tree.legal, np.stack(divmod(pairs, count)), payoff
    )


@kernel
def _walk(tree: Tree) -> tuple[Array, Array]:
    """Each seat's sequence [2, nodes], and chance's share of the probability of getting there [nodes]."""
    last = np.full((2, len(tree.turn)), tree.legal.size, np.int64)
    chance_reach = np.ones(len(tree.turn))
    for node, turn in enumerate(tree.turn):
        for edge in range(tree.first[node], tree.first[node + 1]):
            child = tree.child[edge]
            last[0, child], last[1, child], chance_reach[child] = (
                last[0, node],
                last[1, node],
                chance_reach[node],
            )
            if turn == CHANCE:
                chance_reach[child] *= tree.chance[edge]
            else:
                last[turn, child] = tree.info[node] * tree.legal.shape[1] + tree.move[edge]
    return last, chance_reach
