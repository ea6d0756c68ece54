"""UCT (Kocsis and Szepesvári 2006): one new node and one uniformly random playout per simulation.

Each state of a batch has its own tree, and all grow in step, so the rules always get batches.
Outcomes of chance are drawn on the way down. Each mover maximises its own payoff.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actors.players.player import EXPECTED_PAYOFF, Choice, Player
from games.common.jit import kernel
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

NODES_AT_ONCE = 1 << 21

_EXPLORATION = 1.0  # for payoffs scaled to run from 0 to 1, over those that the tree has seen
_NONE = -1
_SIGNS = np.array([1.0, -1.0])  # by seat, of a scalar game's payoff


class _Forest(NamedTuple):
    """Tree t has the nodes from `t * room`, its root first."""

    room: int
    sizes: Array  # [trees]
    extremes: Array  # [trees, players, 2] the lowest and highest payoff seen
    turn: Array  # [nodes]
    parent: Array  # [nodes]
    move: Array  # [nodes] from the parent
    child: Array  # [nodes] the newest; the others are its chain of siblings
    sibling: Array  # [nodes]
    expanded: Array  # bool [nodes] a player is to move, and every action has its child
    visits: Array  # [nodes]
    total: Array  # [nodes] of the payoffs of the seat that moved there


@dataclass(frozen=True)
class UCT(Player):
    """Plays the most visited move, and among those the one with the best mean."""

    simulations: int

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        actions, values = np.empty(len(states), np.int64), np.empty(len(states))
        at_once = max(1, NODES_AT_ONCE // (self.simulations + 1))
        for start in range(0, len(states), at_once):
            rows = slice(start, start + at_once)
            forest = _grow(game, states[rows], self.simulations, rng)
            best = _most_visited(forest)
            actions[rows], values[rows] = forest.move[best], forest.total[best] / forest.visits[best]
        return Choice(actions, np.full(len(states), np.nan), {EXPECTED_PAYOFF: values})


def _grow(game: Game, starts: States, simulations: int, rng: np.random.Generator) -> _Forest:
    forest = _empty_forest(len(starts), simulations + 1, game.players)
    roots = np.arange(len(starts)) * forest.room
    states = np.empty((len(forest.turn), *starts.shape[1:]), starts.dtype)
    states[roots], forest.turn[roots] = starts, game.turn(starts)
    for _ in range(simulations):
        leaves, going = roots.copy(), np.arange(len(roots))
        while len(going):  # again for those whose drawn outcome was already in the tree
            leaves[going] = _descend(forest, leaves[going])
            going = going[forest.turn[leaves[going]] != TERMINAL]
            nodes = leaves[going]
            moves, rolling = np.empty(len(nodes), np.int64), forest.turn[nodes] == CHANCE
            if rolling.any():
                moves[rolling] = game.sample_outcomes(states[nodes[rolling]], rng)
            deciding = nodes[~rolling]
            moves[~rolling] = _untried(
                forest, deciding, game.legal(states[deciding]), rng.random(len(deciding))
            )
            leaves[going] = children = _children(forest, nodes, moves)
            new = forest.visits[children] == 0
            states[children[new]] = after = game.step(states[nodes[new]], moves[new])
            forest.turn[children[new]] = game.turn(after)
            going = going[~new]
        _back_up(forest, leaves, _playouts(game, states[leaves], rng))
    return forest


def _playouts(game: Game, states: States, rng: np.random.Generator) -> Array:
    """[batch, seats]. A scalar game may have a kernel that gives its payoffs without the final states."""
    if game.scalar:
        return np.asarray(game.playouts(states, rng)[:, None] * _SIGNS)
    return game.returns(game.play_out(states, rng))


def _empty_forest(trees: int, room: int, players: int) -> _Forest:
    nodes = trees * room
    parent, move, child, sibling = np.full((4, nodes), _NONE, np.int32)
    return _Forest(
        room=room,
        sizes=np.ones(trees, np.int64),
        extremes=np.tile([np.inf, -np.inf], (trees, players, 1)),
        turn=np.zeros(nodes, np.int8),
        parent=parent,
        move=move,
        child=child,
        sibling=sibling,
        expanded=np.zeros(nodes, bool),
        visits=np.zeros(nodes, np.int32),
        total=np.zeros(nodes),
    )


@kernel
def _descend(forest: _Forest, nodes: Array) -> Array:
    """Follow UCB1 from each node for as long as every action has been tried."""
    for i, node in enumerate(nodes):
        tree = node // forest.room
        while forest.expanded[node]:
            seat, child, best = forest.turn[node], forest.child[node], -np.inf
            spread = forest.extremes[tree, seat, 1] - forest.extremes[tree, seat, 0]
            bonus = (
                _EXPLORATION * (spread if spread > 0 else 1.0) * np.sqrt(np.log(float(forest.visits[node])))
            )
            while child != _NONE:
                visits = float(forest.visits[child])
                bound = forest.total[child] / visits + bonus / np.sqrt(visits)
                if bound > best:
                    best, node = bound, child
                child = forest.sibling[child]
        nodes[i] = node
    return nodes


@kernel
def _untried(forest: _Forest, nodes: Array, legal: Array, draws: Array) -> Array:
    """A uniform choice among each node's actions that have no child yet."""
    moves, tried = np.empty(len(nodes), np.int64), np.full(legal.shape[1], _NONE)
    actions = np.empty(legal.shape[1], np.int64)
    for i, node in enumerate(nodes):
        child, count = forest.child[node], 0
        while child != _NONE:
            tried[forest.move[child]], child = node, forest.sibling[child]
        for action in range(legal.shape[1]):
            if legal[i, action] and tried[action] != node:
                actions[count] = action
                count += 1
        moves[i], forest.expanded[node] = actions[int(draws[i] * count)], count == 1
    return moves


@kernel
def _children(forest: _Forest, nodes: Array, moves: Array) -> Array:
    """The child for each move, added if it is new."""
    children = np.empty(len(nodes), np.int64)
    for i, node in enumerate(nodes):
        child, tree = forest.child[node], node // forest.room
        while child != _NONE and forest.move[child] != moves[i]:
            child = forest.sibling[child]
        if child == _NONE:
            child = tree * forest.room + forest.sizes[tree]
            forest.sizes[tree] += 1
            forest.parent[child], forest.move[child] = node, moves[i]
            forest.sibling[child], forest.child[node] = forest.child[node], child
        children[i] = child
    return children


@kernel
def _back_up(forest: _Forest, leaves: Array, payoffs: Array) -> None:
    for tree, node in enumerate(leaves):
        for seat in range(forest.extremes.shape[1]):
            forest.extremes[tree, seat, 0] = min(forest.extremes[tree, seat, 0], payoffs[tree, seat])
            forest.extremes[tree, seat, 1] = max(forest.extremes[tree, seat, 1], payoffs[tree, seat])
        while node != _NONE:
            parent = forest.parent[node]
            forest.visits[node] += 1
            if parent != _NONE and forest.turn[parent] != CHANCE:
                forest.total[node] += payoffs[tree, forest.turn[parent]]
            node = parent


@kernel
def _most_visited(forest: _Forest) -> Array:
    """[trees]: that child of each root."""
    children = np.empty(len(forest.sizes), np.int64)
    for tree in range(len(children)):
        best = child = forest.child[tree * forest.room]
        while child != _NONE:
            if (forest.visits[child], forest.total[child]) > (forest.visits[best], forest.total[best]):
                best = child
            child = forest.sibling[child]
        children[tree] = best
    return children
