"""The sequence form (von Stengel 1996) of a tree with perfect recall.

A sequence is a player's last decision, numbered `information state * actions + action`. The empty
sequence, of any player, is numbered last.
"""

from typing import NamedTuple

import numpy as np

from games.common.jit import kernel
from games.compilation.tree import Tree, path_to
from games.errors import ForgottenHistory
from games.game import Array
from games.rules import CHANCE, TERMINAL


class SequenceForm(NamedTuple):
    order: Array  # [information states] each after those that lead to it
    seat: Array  # [information states]
    previous: Array  # [information states] the sequence that leads to each
    legal: Array  # [information states, actions]
    ends: Array  # [seats, entries] their sequences at the end of a game. A scalar game has two seats
    payoff: Array  # [entries] the first seat's, weighted by chance and summed over equal `ends`
    returns: Array = np.zeros((0, 0))  # [seats, entries] weighted by chance; in place of that, unless scalar


def sequence_form(tree: Tree) -> SequenceForm:
    last, chance_reach = _walk(tree, max(tree.returns.shape[1], 2))
    seat = tree.turn[tree.node]
    previous = last[seat, tree.node]
    deciding = np.flatnonzero(tree.info >= 0)
    forgetful = deciding[last[tree.turn[deciding], deciding] != previous[tree.info[deciding]]]
    if len(forgetful):
        node = forgetful[0]
        other = path_to(tree, tree.node[tree.info[node]])
        raise ForgottenHistory.of(tree.turn[node], path_to(tree, node), other)
    over, infos = np.flatnonzero(tree.turn == TERMINAL), (np.argsort(tree.node), seat, previous, tree.legal)
    if tree.returns.size:
        return SequenceForm(*infos, last[:, over], np.zeros(0), chance_reach[over] * tree.returns[over].T)
    count = tree.legal.size + 1
    pairs, entry = np.unique(last[0, over] * count + last[1, over], return_inverse=True)
    payoff = np.bincount(entry, chance_reach[over] * tree.payoff[over])
    return SequenceForm(*infos, np.stack(divmod(pairs, count)), payoff)


@kernel
def _walk(tree: Tree, seats: int) -> tuple[Array, Array]:
    """Each seat's sequence [seats, nodes], and chance's share of the probability of each [nodes]."""
    last = np.full((seats, len(tree.turn)), tree.legal.size, np.int64)
    chance_reach = np.ones(len(tree.turn))
    for node, turn in enumerate(tree.turn):
        for edge in range(tree.first[node], tree.first[node + 1]):
            child = tree.child[edge]
            chance_reach[child] = chance_reach[node]
            for seat in range(seats):
                last[seat, child] = last[seat, node]
            if turn == CHANCE:
                chance_reach[child] *= tree.chance[edge]
            else:
                last[turn, child] = tree.info[node] * tree.legal.shape[1] + tree.move[edge]
    return last, chance_reach
