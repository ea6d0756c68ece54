"""Gumbel tree search (Danihelka et al. 2022), on many trees in step, for open games without chance.

Each simulation adds one node to every tree, so the rules and the network see whole batches. Every value
is for the player to move at its node, and changes sign on the way up only where the mover changes.
It departs from the paper in three ways:

- Values are not rescaled to the range seen in the tree, which would blow up differences of no weight.
- Sequential halving ranks the root's moves afresh for each simulation, so one that was dropped comes
  back if the favourites fail.
- Wins and losses that the tree proves are backed up exactly, and not searched again. Where the rules cost
  less than a network, a new node is first tried for a win in one move.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from games.backends.interpreted import Interpreted
from games.common.jit import kernel
from games.game import Array, Game, States
from games.rules import TERMINAL

EDGES_AT_ONCE = 1 << 22  # 100 MB

_TREES_AT_ONCE = 1024
_CONSIDERED = 16  # of the root's moves, at first
_VISITS = 50  # the paper's c_visit

_NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at a root
        ("arrival", np.int32),  # the parent's action
        ("next", np.int32),  # the action that the next simulation through here takes
        ("raw_value", np.float32),  # the network's value
        ("value", np.float32),
        ("seat", np.int8),  # whose values these are: the mover, or at the end of a game the first seat
        ("proven", np.bool_),
    ],
    align=True,
)
_EDGE = np.dtype(
    [
        ("child", np.int32),  # 0 until it is visited
        ("visits", np.int32),
        ("logit", np.float32),  # -inf if illegal
        ("prior", np.float32),
        ("value", np.float32),
        ("proven", np.bool_),
    ],
    align=True,
)

Evaluate = Callable[[States], Array]
"""float32 [batch, actions + 1]: logits, then the mover's value from -1 to 1."""


class SearchConfig(NamedTuple):
    simulations: int
    value_scale: float  # the paper's c_scale: how far values outweigh the logits
    unit: float = 1.0  # the payoff that a value of 1 stands for


class SearchOutput(NamedTuple):
    actions: Array  # [batch]
    policies: Array  # float32 [batch, actions] the improved policy
    values: Array  # float32 [batch] the mover's under that policy, in the config's unit
    evaluated: Array  # [batch] how many positions the network evaluated


def search(
    game: Game, states: States, evaluate: Evaluate, config: SearchConfig, noise: Array | None = None
) -> SearchOutput:
    """With Gumbel `noise` [batch, actions] the actions are sampled; without it they are the best found."""
    noise = np.zeros((len(states), game.actions)) if noise is None else noise
    at_once = np.clip(EDGES_AT_ONCE // ((config.simulations + 1) * game.actions), 1, _TREES_AT_ONCE)
    parts = np.array_split(np.arange(len(states)), max(-(-len(states) // at_once), 1))
    found = [_search(game, states[rows], evaluate, config, noise[rows].astype(np.float32)) for rows in parts]
    return SearchOutput(*map(np.concatenate, zip(*found, strict=True)))


def wins_at_once(game: Game, states: States, legal: Array) -> Array:
    """bool [batch]: whether the mover has a move that ends the game in its favour."""
    rows, actions = _pairs(legal)
    after = game.step(states.take(rows, axis=0), actions)
    ends = np.flatnonzero(game.turn(after) == TERMINAL)
    rows, wins = rows[ends], np.zeros(len(states), bool)
    wins[rows[game.payoff(after.take(ends, axis=0)) * (1 - 2 * game.turn(states)[rows]) > 0]] = True
    return wins


def _search(
    game: Game, roots: States, evaluate: Evaluate, config: SearchConfig, noise: Array
) -> SearchOutput:
    """Node i is tree i's root. Later nodes are numbered as they are made."""
    trees, size = len(roots), len(roots) * (config.simulations + 1)
    nodes, edges = np.empty(size, _NODE), np.empty((size, game.actions), _EDGE)
    states = np.empty((size, *roots.shape[1:]), roots.dtype)
    scale, win_draw_loss = float(config.value_scale), not game.graded
    evaluated, owners, leaves, made = np.zeros(trees, np.int64), np.arange(trees), roots, 0
    looks_ahead = win_draw_loss and not isinstance(game, Interpreted)
    nodes["parent"][:trees] = -1
    for simulation in range(config.simulations + 1):
        if simulation:
            progress = (simulation - 1) / config.simulations
            owners, parents, actions = _select(nodes, edges, made, noise, progress, scale, win_draw_loss)
            if not len(owners):
                break
            leaves = game.step(states.take(parents, axis=0), actions)
        states[made : made + len(leaves)] = leaves
        turns, payoffs = game.turn(leaves), game.payoff(leaves) / config.unit
        going = turns != TERMINAL
        live = leaves.compress(going, axis=0)
        legal = game.legal(live)
        if simulation and looks_ahead:
            won = wins_at_once(game, live, legal)  # such a node is as good as the end of the game
            rows = np.flatnonzero(going)[won]
            payoffs[rows], turns[rows], going[rows] = 1 - 2 * turns[rows], TERMINAL, False
            live, legal = live.compress(~won, axis=0), legal.compress(~won, axis=0)
        _expand(nodes, edges, made, turns, payoffs, legal, evaluate(live), scale, win_draw_loss)
        evaluated[owners] += going
        made += len(leaves)
    return SearchOutput(*_conclude(nodes, edges, noise, scale, win_draw_loss), evaluated)


@kernel
def _pairs(legal: Array) -> tuple[Array, Array]:
    """`np.nonzero`, several times faster."""
    rows, actions, count = np.empty(legal.size, np.int64), np.empty(legal.size, np.int64), 0
    for row in range(len(legal)):
        for action in range(legal.shape[1]):
            rows[count], actions[count] = row, action
            count += legal[row, action]
    return rows[:count], actions[:count]


@kernel
def _select(
    nodes: Array, edges: Array, made: int, noise: Array, progress: float, scale: float, win_draw_loss: bool
) -> tuple[Array, Array, Array]:
    """Link a new node into each unproven tree. Returns those trees, the nodes' parents and their actions."""
    chosen, count = np.empty((3, len(noise)), np.int64), 0
    scores = np.empty(edges.shape[1], np.float32)
    for root in range(len(noise)):
        if nodes[root]["proven"]:
            continue
        _score(nodes, edges, root, scale, win_draw_loss, scores)
        node, action = root, _halve(edges, root, scores, noise, progress)
        while edges[node, action]["child"]:
            node = edges[node, action]["child"]
            action = nodes[node]["next"]
        leaf = made + count
        edges[node, action]["child"], nodes[leaf]["parent"], nodes[leaf]["arrival"] = leaf, node, action
        chosen[0, count], chosen[1, count], chosen[2, count] = root, node, action
        count += 1
    return chosen[0, :count], chosen[1, :count], chosen[2, :count]


@kernel
def _halve(edges: Array, root: int, scores: Array, noise: Array, progress: float) -> int:
    """The least visited of the best moves, whose number halves down to two as `progress` goes to 1."""
    unproven = visited = 0
    for action in range(len(scores)):
        scores[action] = -np.inf if edges[root, action]["proven"] else scores[action] + noise[root, action]
        unproven += scores[action] > -np.inf
        visited += scores[action] > -np.inf and edges[root, action]["visits"] > 0
    considered, phases = min(unproven, _CONSIDERED), 1
    while 1 << phases < considered:
        phases += 1
    chosen, phase = -1, int(progress * phases) if visited >= considered else 0  # none is dropped untried
    for _ in range(((considered - 1) >> phase) + 1):
        best = 0
        for action in range(1, len(scores)):
            best = action if scores[action] > scores[best] else best
        if chosen < 0 or edges[root, best]["visits"] < edges[root, chosen]["visits"]:
            chosen = best
        scores[best] = -np.inf
    return chosen


@kernel
def _expand(
    nodes: Array,
    edges: Array,
    made: int,
    turns: Array,
    payoffs: Array,
    legal: Array,
    outputs: Array,
    scale: float,
    win_draw_loss: bool,
) -> None:
    """Fill in the nodes from `made` on, and back them up. `legal` and `outputs` skip finished games."""
    row, actions = 0, edges.shape[1]
    scores = np.empty(actions, np.float32)
    for index, turn in enumerate(turns):
        node = made + index
        leaf = nodes[node]
        leaf["seat"], leaf["proven"] = max(turn, 0), turn == TERMINAL
        if turn == TERMINAL:
            leaf["value"] = np.sign(payoffs[index]) if win_draw_loss else payoffs[index]
        else:
            leaf["value"] = leaf["raw_value"] = outputs[row, actions]
            for action in range(actions):
                edge = edges[node, action]
                edge["child"], edge["visits"], edge["proven"] = 0, 0, False
                edge["logit"] = scores[action] = outputs[row, action] if legal[row, action] else -np.inf
            leaf["next"] = _softmax(scores)
            for action in range(actions):
                edges[node, action]["prior"] = scores[action]
            row += 1
        while nodes[node]["parent"] >= 0:
            child, node = nodes[node], nodes[node]["parent"]
            edge = edges[node, child["arrival"]]
            edge["value"] = child["value"] if child["seat"] == nodes[node]["seat"] else -child["value"]
            edge["visits"], edge["proven"] = edge["visits"] + 1, child["proven"]
            _revise(nodes, edges, node, scale, win_draw_loss, scores)


@kernel
def _revise(nodes: Array, edges: Array, node: int, scale: float, win_draw_loss: bool, scores: Array) -> None:
    """Work out a node's value and next action from its edges."""
    own, best, unproven = nodes[node], -np.inf, False
    visits, total = 1, own["raw_value"]
    for action in range(len(scores)):
        edge = edges[node, action]
        unproven |= not edge["proven"] and edge["logit"] > -np.inf
        if edge["proven"]:
            best = max(best, edge["value"])
        if edge["visits"] and not (win_draw_loss and edge["proven"] and edge["value"] < 0):
            visits, total = visits + edge["visits"], total + edge["visits"] * edge["value"]
    if not unproven or (win_draw_loss and best > 0):
        own["value"], own["proven"] = best, True
        return
    own["value"] = max(total / visits, best)
    if own["parent"] < 0:
        return
    _score(nodes, edges, node, scale, win_draw_loss, scores)
    _softmax(scores)
    widest = -np.inf  # gap between the improved policy and the share of visits
    for action in range(len(scores)):
        edge = edges[node, action]
        gap = scores[action] - edge["visits"] / visits
        if gap > widest and not edge["proven"] and edge["logit"] > -np.inf:
            own["next"], widest = action, gap


@kernel
def _score(nodes: Array, edges: Array, node: int, scale: float, win_draw_loss: bool, scores: Array) -> None:
    """The improved policy's logits. An unvisited move mixes the node's raw value with its siblings'."""
    own, visits, most, mass, total = nodes[node], 0, 0, 1e-30, 0.0
    for action in range(len(scores)):
        edge = edges[node, action]
        if edge["visits"] and not (win_draw_loss and edge["proven"] and edge["value"] < 0):
            visits, most = visits + edge["visits"], max(most, edge["visits"])
            mass, total = mass + edge["prior"], total + edge["prior"] * edge["value"]
    mixed, weight = (own["raw_value"] + visits * total / mass) / (1 + visits), (_VISITS + most) * scale
    for action in range(len(scores)):
        edge = edges[node, action]
        if own["proven"]:  # of moves that all lose, the one that took longest to refute
            scores[action] = edge["visits"] if edge["proven"] and edge["value"] == own["value"] else -np.inf
        elif win_draw_loss and edge["proven"] and edge["value"] < 0:
            scores[action] = -np.inf
        else:
            scores[action] = edge["logit"] + weight * (edge["value"] if edge["visits"] else mixed)


@kernel
def _softmax(scores: Array) -> int:
    """In place. Returns the first of the highest."""
    best, total = 0, np.float32(0)
    for action in range(1, len(scores)):
        best = action if scores[action] > scores[best] else best
    top = scores[best]
    for action in range(len(scores)):
        scores[action] = np.exp(scores[action] - top)
        total += scores[action]
    for action in range(len(scores)):
        scores[action] /= total
    return best


@kernel
def _conclude(
    nodes: Array, edges: Array, noise: Array, scale: float, win_draw_loss: bool
) -> tuple[Array, Array, Array]:
    actions, values = np.empty(len(noise), np.int64), np.empty(len(noise), np.float32)
    policies = np.empty(noise.shape, np.float32)
    for root, scores in enumerate(policies):
        _score(nodes, edges, root, scale, win_draw_loss, scores)
        best = (False, -np.inf)  # an unvisited move only if every visited one loses
        for action, score in enumerate(scores):
            rank = (edges[root, action]["visits"] > 0, np.float64(score + noise[root, action]))
            if score > -np.inf and rank > best:
                actions[root], best = action, rank
        _softmax(scores)
        values[root] = 0
        for action, chance in enumerate(scores):
            edge = edges[root, action]
            values[root] += chance * (edge["value"] if edge["visits"] else nodes[root]["value"])
    return actions, policies, values
