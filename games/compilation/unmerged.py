"""A Markov game with its positions unmerged again: one node for each history.

A hidden draw among policies depends on history even where each policy does not, since its past moves
say which was drawn. So does the best response to it. Both are tables only on this tree.
"""

from dataclasses import replace

import numpy as np

from games.common.jit import kernel
from games.compilation.compiled import Compiled, why_not_compiled
from games.compilation.tree import Tree, path_to
from games.game import Array, Game, States

MAX_NODES = 4_000_000
MAX_CELLS = 1 << 25  # of a table


class Unmerged(Compiled):
    """Both players know every move so far, except the first half of a simultaneous move under way.

    A position that only one history leads to keeps its key; the others are keyed by their moves.
    """

    def __init__(self, merged: Compiled) -> None:
        tree, nodes = _unmerge(merged.tree, int(merged.memo(_size)[0]))
        super().__init__(merged.source, tree)
        self.merged, self.markov = merged, False
        self.nodes = nodes  # [nodes] each one's in the merged game
        self.identity = replace(merged.identity, digest=f"unmerged {merged.identity.digest}")

    def information_state_strings(self, states: States) -> list[str]:
        """The moves that the player has seen, as in `4,0`."""
        parents = self.tree.parent[states]
        seen = np.where(self.tree.joint[parents], parents, states)
        return [",".join(map(str, path_to(self.tree, node))) for node in seen]


def with_recall(game: Game) -> Compiled:
    """The game as a tree with perfect recall. It must have one: see `lacks_recall`."""
    assert isinstance(game, Compiled) and not lacks_recall(game)
    return game.memo(Unmerged) if game.markov else game


def lacks_recall(game: Game) -> str | None:
    """Why the game's unmerged tree is out of reach, if it is."""
    if not isinstance(game, Compiled):
        return f"{game.name} is {why_not_compiled(game)}"
    if not game.markov:
        return None
    if not game.scalar:
        return f"{game.name} has none, since it is not a two-player zero-sum game"
    if game.tree.cyclic:
        return f"{game.name} has none, since its positions repeat"
    nodes, infos = game.memo(_size)
    if nodes > MAX_NODES:
        return f"that of {game.name} has over {MAX_NODES:,} nodes"
    if infos * game.actions > MAX_CELLS:
        return f"that of {game.name} has over {MAX_CELLS:,} information states × actions"
    return None


def _size(game: Compiled) -> tuple[float, float]:
    """The unmerged tree's nodes and information states, which may be far too many for an integer."""
    histories = _histories(game.tree)
    return histories.sum(), histories[game.tree.node].sum()


def _unmerge(merged: Tree, size: int) -> tuple[Tree, Array]:
    nodes, parent, edges, first, lines = _unfold(merged, size)
    turn, joint, arrival = merged.turn[nodes], merged.joint[nodes], np.append(0, merged.move[edges])
    deciding = np.flatnonzero(turn >= 0).astype(np.int32)
    waiting = joint[parent[deciding]] & (deciding > 0)  # for the second half of a simultaneous move
    seen = np.where(waiting, ~lines[parent[deciding]], lines[deciding])
    merged_infos = merged.info[nodes[deciding]]
    alone = _histories(merged)[merged.node] == 1
    keys, firsts, numbers = np.unique(
        np.where(alone[merged_infos], merged.keys[merged_infos], seen), return_index=True, return_inverse=True
    )
    info = np.full(size, -1, np.int32)
    info[deciding] = numbers
    order = np.arange(size, dtype=np.int32)
    return Tree(
        turn=turn,
        joint=joint,
        payoff=merged.payoff[nodes],
        info=info,
        parent=parent,
        arrival=arrival.astype(np.int32),
        order=order,
        first=first,
        child=order[1:],
        move=merged.move[edges],
        chance=merged.chance[edges] if len(merged.chance) else merged.chance,
        keys=keys,
        node=deciding[firsts],
        legal=merged.legal[merged_infos[firsts]],
        cyclic=False,
    ), nodes


@kernel
def _histories(tree: Tree) -> Array:
    """float64 [nodes]: how many lines of play lead to each."""
    histories = np.zeros(len(tree.turn))
    histories[0] = 1
    for node in tree.order:
        for edge in range(tree.first[node], tree.first[node + 1]):
            histories[tree.child[edge]] += histories[node]
    return histories


@kernel
def _unfold(merged: Tree, size: int) -> tuple[Array, Array, Array, Array, Array]:
    """Breadth first: merged nodes, parents, merged edges, `first`, and the hash of each line."""
    nodes, parent, edges = np.zeros(size, np.int32), np.zeros(size, np.int32), np.empty(size - 1, np.int64)
    first, lines, found = np.zeros(size + 1, np.int64), np.zeros(size, np.uint64), 1
    for node in range(size):
        for edge in range(merged.first[nodes[node]], merged.first[nodes[node] + 1]):
            nodes[found], parent[found], edges[found - 1] = merged.child[edge], node, edge
            lines[found] = _extend(lines[node], merged.move[edge])
            found += 1
        first[node + 1] = found - 1
    return nodes, parent, edges, first, lines


@kernel
def _extend(line: np.uint64, move: int) -> np.uint64:
    """The hash of a line one move longer, by SplitMix64. Members store these, so it must never change."""
    line += np.uint64(0x9E3779B97F4A7C15) * np.uint64(move + 1)
    line = (line ^ (line >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    line = (line ^ (line >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return line ^ (line >> np.uint64(31))
