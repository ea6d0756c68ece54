"""The kernels of Gumbel search. The trees of a batch share one array of nodes and one of edges.

Node i is tree i's root. A node has an edge for each legal move or possible outcome, side by side. Every
value is for the node's seat. In a scalar game it changes sign on the way up where the seat changes.

In any other game a node also has `vectors`, with a value for every seat, and an edge takes its mover's from
the child's. They are None in a scalar game, for which numba then compiles kernels without them.
"""

from typing import NamedTuple

import numpy as np

from games.common.jit import inlined, kernel
from games.game import Array
from games.rules import TERMINAL

NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at a root
        ("arrival", np.int32),  # the parent's edge
        ("first", np.int32),  # its own edges run from this one
        ("end", np.int32),  # to just before this one
        ("next", np.int32),  # the edge that the next simulation through here takes
        ("seed", np.uint32),  # of chance's draws. Sibling moves share it, and so are compared on equal luck
        ("raw_value", np.float32),  # the network's value
        ("value", np.float32),
        ("seat", np.int8),  # the mover, or where no player moves the first seat
        ("chance", np.bool_),
        ("proven", np.bool_),
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("move", np.int32),
        ("child", np.int32),  # 0 until it is made, which `foresee` does before its first visit
        ("visits", np.int32),
        ("logit", np.float32),
        ("prior", np.float32),  # or the outcome's probability
        ("value", np.float32),
        ("proven", np.bool_),
    ],
    align=True,
)
NODES, EDGES = 0, 1  # places in `used`, which counts those made so far
RAW, BACKED_UP = 0, 1  # places in `vectors`, float32 [nodes, 2, players], as `raw_value` and `value`

_CONSIDERED = 16  # of the root's moves, at first
_VISITS = 50  # the paper's c_visit
_TIE = 1e-6  # proven values that are closer than this differ only by rounding
_GOLDEN = 0x9E3779B9  # multiples of it cover 32 bits evenly, so that a few draws see most outcomes


class Scoring(NamedTuple):
    scale: float  # the paper's c_scale
    win_draw_loss: bool  # a value of 1 cannot be bettered, and -1 is the worst
    rescaled: bool  # a node's values are stretched to a range of 1
    even_ties: bool = False  # a mover chooses uniformly among its best proven moves, as `vectors` assume


@kernel
def select(
    nodes: Array, edges: Array, used: Array, noise: Array, progress: float, scoring: Scoring
) -> tuple[Array, Array, Array, Array]:
    """Add a node to each unproven tree. Returns those trees, the nodes, their parents and their moves."""
    chosen, count = np.empty((4, len(noise)), np.int64), 0
    scores = np.empty(noise.shape[1], np.float32)
    for root in range(len(noise)):
        if nodes[root]["proven"]:
            continue
        _score(nodes, edges, root, scoring, scores)
        node, edge = root, _halve(nodes, edges, root, scores, noise, progress)
        while edges[edge]["child"]:
            node = edges[edge]["child"]
            edge = nodes[node]["next"]
        chosen[0, count], chosen[1, count] = root, _link(nodes, edges, used, node, edge)
        chosen[2, count], chosen[3, count] = node, edges[edge]["move"]
        count += 1
    return chosen[0, :count], chosen[1, :count], chosen[2, :count], chosen[3, :count]


@kernel
def expand_chance(
    nodes: Array, edges: Array, used: Array, leaves: Array, rows: Array, outcomes: Array, probs: Array
) -> tuple[Array, Array]:
    """Give each of `leaves` its outcomes, and a child for one of them. Returns the children and theirs."""
    children, drawn, index = np.empty(len(leaves), np.int64), np.empty(len(leaves), np.int64), 0
    for row, node in enumerate(leaves):
        own = nodes[node]
        own["first"], own["seat"], own["chance"], own["proven"] = used[EDGES], 0, True, False
        while index < len(rows) and rows[index] == row:
            edge = edges[used[EDGES]]
            edge["move"], edge["prior"] = outcomes[index], probs[index]
            edge["child"], edge["visits"], edge["proven"] = 0, 0, False
            used[EDGES], index = used[EDGES] + 1, index + 1
        own["end"] = used[EDGES]
        _revise_chance(nodes, edges, node)
        children[row], drawn[row] = _link(nodes, edges, used, node, own["next"]), edges[own["next"]]["move"]
    return children, drawn


@kernel
def expand(
    nodes: Array,
    edges: Array,
    used: Array,
    leaves: Array,
    turns: Array,
    payoffs: Array,
    legal: Array,
    outputs: Array,
    scoring: Scoring,
    visit: bool,
    vectors: Array | None,
) -> None:
    """Fill in the `leaves` and, to `visit` them, back them up. `legal` and `outputs` skip finished games.

    `payoffs` are the first seat's so far. With `vectors`, which are filled in already, they are the leaves'
    whole values.
    """
    row, scores = 0, np.empty(legal.shape[1], np.float32)
    for index, node in enumerate(leaves):
        leaf, turn = nodes[node], turns[index]
        leaf["seat"], leaf["chance"], leaf["proven"] = max(turn, 0), False, turn == TERMINAL
        if vectors is not None:
            leaf["value"] = leaf["raw_value"] = payoffs[index]
        elif turn == TERMINAL:
            leaf["value"] = np.sign(payoffs[index]) if scoring.win_draw_loss else payoffs[index]
        else:
            leaf["value"] = leaf["raw_value"] = outputs[row, -1] + (1 - 2 * turn) * payoffs[index]
        if turn != TERMINAL:
            first, count = used[EDGES], 0
            for action in range(legal.shape[1]):  # without a branch, which could not be predicted
                edges[first + count]["move"] = action
                count += legal[row, action]
            for i in range(count):
                edge = edges[first + i]
                edge["child"], edge["visits"], edge["proven"] = 0, 0, False
                edge["logit"] = scores[i] = outputs[row, edge["move"]]
            leaf["first"], leaf["end"], leaf["next"] = first, first + count, first + _softmax(scores, count)
            for i in range(count):
                edges[first + i]["prior"] = scores[i]
            used[EDGES], row = first + count, row + 1
        if visit:
            _back_up(nodes, edges, node, scoring, scores, vectors)


@kernel
def foresee(
    nodes: Array, edges: Array, used: Array, noise: Array, schedule: Array, scoring: Scoring
) -> tuple[Array, Array, Array]:
    """Add the leaves that a lone tree is likely to need next. Returns them, their parents and their moves.

    It rehearses a simulation at each progress in `schedule`, and then takes them all back. A new leaf counts
    as a dead end that is worth what its parent is, so the first guess is right and the others often are.
    """
    chosen, count = np.empty((3, len(schedule)), np.int64), 0
    scores, saved = np.empty(noise.shape[1], np.float32), []
    for progress in schedule:
        if nodes[0]["proven"]:
            break
        parent, edge = _descend(nodes, edges, noise, progress, scoring, scores)
        if not edges[edge]["child"]:
            chosen[0, count] = _link(nodes, edges, used, parent, edge)
            chosen[1, count], chosen[2, count] = parent, edges[edge]["move"]
            leaf, count = nodes[chosen[0, count]], count + 1
            leaf["seat"], leaf["value"] = nodes[parent]["seat"], nodes[parent]["value"]
            leaf["chance"], leaf["proven"] = False, True
        node = edges[edge]["child"]
        while node:
            arrival, above = edges[nodes[node]["arrival"]], nodes[nodes[node]["parent"]]
            saved.append((node, arrival["visits"], arrival["value"], above["value"], above["next"]))
            node = nodes[node]["parent"]
        _back_up(nodes, edges, edges[edge]["child"], scoring, scores, None)
    for node, visits, edge_value, value, following in saved[::-1]:
        arrival, above = edges[nodes[node]["arrival"]], nodes[nodes[node]["parent"]]
        arrival["visits"], arrival["value"] = visits, edge_value
        above["value"], above["next"] = value, following
        arrival["proven"] = above["proven"] = False  # or no simulation would have gone this way
    return chosen[0, :count], chosen[1, :count], chosen[2, :count]


@kernel
def advance(nodes: Array, edges: Array, noise: Array, schedule: Array, scoring: Scoring) -> int:
    """Run a lone tree's simulations, up to the first whose leaf was not foreseen. Returns how many ran."""
    scores = np.empty(noise.shape[1], np.float32)
    for done, progress in enumerate(schedule):
        if nodes[0]["proven"]:
            return done
        leaf = edges[_descend(nodes, edges, noise, progress, scoring, scores)[1]]["child"]
        if not leaf:
            return done
        _back_up(nodes, edges, leaf, scoring, scores, None)
    return len(schedule)


@kernel
def conclude(nodes: Array, edges: Array, noise: Array, scoring: Scoring) -> tuple[Array, Array, Array]:
    """Each root's action, its improved policy, and its value under that policy."""
    actions, values = np.empty(len(noise), np.int64), np.zeros(len(noise), np.float32)
    policies, scores = np.zeros(noise.shape, np.float32), np.empty(noise.shape[1], np.float32)
    for root in range(len(noise)):
        first, count = nodes[root]["first"], nodes[root]["end"] - nodes[root]["first"]
        _score(nodes, edges, root, scoring, scores)
        best = (False, -np.inf)  # an unvisited move only if every visited one loses
        for i in range(count):
            edge = edges[first + i]
            rank = (edge["visits"] > 0, np.float64(scores[i] + noise[root, edge["move"]]))
            if scores[i] > -np.inf and rank > best:
                actions[root], best = edge["move"], rank
        _softmax(scores, count)
        for i in range(count):
            edge = edges[first + i]
            policies[root, edge["move"]] = scores[i]
            values[root] += scores[i] * (edge["value"] if edge["visits"] else nodes[root]["value"])
    return actions, policies, values


@kernel
def expected_vectors(nodes: Array, edges: Array, vectors: Array, policies: Array) -> Array:
    """[roots, players]: every seat's value under each root's policy, as `conclude` gives the mover's."""
    expected = np.zeros((len(policies), vectors.shape[2]), np.float32)
    for root in range(len(policies)):
        for index in range(nodes[root]["first"], nodes[root]["end"]):
            edge = edges[index]
            node = edge["child"] if edge["visits"] else root
            for seat in range(vectors.shape[2]):
                expected[root, seat] += policies[root, edge["move"]] * vectors[node, BACKED_UP, seat]
    return expected


@inlined
def _descend(
    nodes: Array, edges: Array, noise: Array, progress: float, scoring: Scoring, scores: Array
) -> tuple[int, int]:
    """The last node and edge of a lone tree's next simulation. The edge's child is missing, or unvisited."""
    _score(nodes, edges, 0, scoring, scores)
    node, edge = 0, _halve(nodes, edges, 0, scores, noise, progress)
    while edges[edge]["child"] and (edges[edge]["visits"] or nodes[edges[edge]["child"]]["chance"]):
        node = edges[edge]["child"]
        edge = nodes[node]["next"]
    return node, edge


@inlined
def _back_up(
    nodes: Array, edges: Array, node: int, scoring: Scoring, scores: Array, vectors: Array | None
) -> None:
    while nodes[node]["parent"] >= 0:
        child, node = nodes[node], nodes[node]["parent"]
        edge = edges[child["arrival"]]
        if vectors is None:
            edge["value"] = child["value"] if child["seat"] == nodes[node]["seat"] else -child["value"]
        else:
            edge["value"] = vectors[edge["child"], BACKED_UP, nodes[node]["seat"]]
        edge["visits"], edge["proven"] = edge["visits"] + 1, child["proven"]
        if nodes[node]["chance"]:
            _revise_chance(nodes, edges, node)
        else:
            _revise(nodes, edges, node, scoring, scores)
        if vectors is not None:
            _revise_vector(nodes, edges, node, vectors)


@inlined
def _link(nodes: Array, edges: Array, used: Array, parent: int, edge: int) -> int:
    child, seed = int(used[NODES]), nodes[parent]["seed"]
    if nodes[parent]["chance"]:  # the next roll must not follow from this one
        seed = ((seed ^ (seed >> 15)) + edge - nodes[parent]["first"] + 1) * 0x2C1B3C6D >> 16
    edges[edge]["child"], used[NODES] = child, child + 1
    nodes[child]["parent"], nodes[child]["arrival"], nodes[child]["seed"] = parent, edge, seed
    return child


@inlined
def _halve(nodes: Array, edges: Array, root: int, scores: Array, noise: Array, progress: float) -> int:
    """The least visited of the best moves, whose number halves down to two as `progress` goes to 1."""
    first, count = nodes[root]["first"], nodes[root]["end"] - nodes[root]["first"]
    unproven = visited = 0
    for i in range(count):
        edge = edges[first + i]
        scores[i] = -np.inf if edge["proven"] else scores[i] + noise[root, edge["move"]]
        unproven += scores[i] > -np.inf
        visited += scores[i] > -np.inf and edge["visits"] > 0
    considered, phases = min(unproven, _CONSIDERED), 1
    while 1 << phases < considered:
        phases += 1
    chosen, phase = -1, int(progress * phases) if visited >= considered else 0  # none is dropped untried
    for _ in range(((considered - 1) >> phase) + 1):
        best = _highest(scores, count)
        if chosen < 0 or edges[first + best]["visits"] < edges[chosen]["visits"]:
            chosen = first + best
        scores[best] = -np.inf
    return chosen


@inlined
def _revise(nodes: Array, edges: Array, node: int, scoring: Scoring, scores: Array) -> None:
    """Work out a player's node's value and next edge from its edges."""
    own, best, unproven = nodes[node], -np.inf, False
    visits, total = 1, own["raw_value"]
    for index in range(own["first"], own["end"]):
        edge = edges[index]
        unproven |= not edge["proven"]
        if edge["proven"]:
            best = max(best, edge["value"])
        if edge["visits"] and not _loses(edge, scoring):
            visits, total = visits + edge["visits"], total + edge["visits"] * edge["value"]
    if not unproven or (scoring.win_draw_loss and best >= 1):
        own["value"], own["proven"] = best, True
        return
    own["value"] = max(total / visits, best)
    if own["parent"] < 0:
        return
    _score(nodes, edges, node, scoring, scores)
    _softmax(scores, own["end"] - own["first"])
    widest = -np.inf  # gap between the improved policy and the share of visits
    for index in range(own["first"], own["end"]):
        gap = scores[index - own["first"]] - edges[index]["visits"] / visits
        if gap > widest and not edges[index]["proven"]:
            own["next"], widest = index, gap


@inlined
def _revise_chance(nodes: Array, edges: Array, node: int) -> None:
    """Its value is the expectation over the outcomes seen so far. The next is drawn from the unproven."""
    own, visits, seen, total, unproven = nodes[node], 0, 0.0, 0.0, 0.0
    for index in range(own["first"], own["end"]):
        edge, prob = edges[index], np.float64(edges[index]["prior"])
        if edge["visits"]:
            visits, seen, total = visits + edge["visits"], seen + prob, total + prob * edge["value"]
        unproven += 0.0 if edge["proven"] else prob
    own["value"], own["proven"] = total / seen if seen else 0.0, not unproven
    draw = unproven * ((own["seed"] + visits * _GOLDEN) & 0xFFFFFFFF) / 2**32
    for index in range(own["first"], own["end"]):
        if draw >= 0 and not edges[index]["proven"]:
            own["next"], draw = index, draw - edges[index]["prior"]


@inlined
def _revise_vector(nodes: Array, edges: Array, node: int, vectors: Array) -> None:
    """Mix the children's values for every seat, by the weights that just gave the node its own."""
    own, secured = nodes[node], False
    for index in range(own["first"], own["end"]):
        secured |= _secures(edges[index], own)
    mass = 0.0 if own["chance"] or secured else 1.0
    for seat in range(vectors.shape[2]):
        vectors[node, BACKED_UP, seat] = vectors[node, RAW, seat] if mass else 0.0
    for index in range(own["first"], own["end"]):
        edge = edges[index]
        if edge["visits"]:
            weight = edge["prior"] if own["chance"] else _secures(edge, own) if secured else edge["visits"]
            mass += weight
            for seat in range(vectors.shape[2]):
                vectors[node, BACKED_UP, seat] += weight * vectors[edge["child"], BACKED_UP, seat]
    for seat in range(vectors.shape[2]):
        vectors[node, BACKED_UP, seat] /= mass


@inlined
def _secures(edge: Array, own: Array) -> bool:
    """Whether the mover is sure of its node's value by this edge."""
    return bool(edge["proven"] and edge["value"] >= own["value"] - _TIE)


@inlined
def _score(nodes: Array, edges: Array, node: int, scoring: Scoring, scores: Array) -> None:
    """The improved policy's logits. An unvisited move mixes the node's raw value with its siblings'."""
    own, visits, most, mass, total = nodes[node], 0, 0, 1e-30, 0.0
    for index in range(own["first"], own["end"]):
        edge = edges[index]
        if edge["visits"] and not _loses(edge, scoring):
            visits, most = visits + edge["visits"], max(most, edge["visits"])
            mass, total = mass + edge["prior"], total + edge["prior"] * edge["value"]
    mixed, weight = (
        (own["raw_value"] + visits * total / mass) / (1 + visits),
        (_VISITS + most) * scoring.scale,
    )
    centre = 0.0
    if scoring.rescaled:
        centre = high = mixed
        for index in range(own["first"], own["end"]):
            if edges[index]["visits"]:
                centre, high = min(centre, edges[index]["value"]), max(high, edges[index]["value"])
        weight /= max(high - centre, 1e-6)
    for i in range(own["end"] - own["first"]):
        edge = edges[own["first"] + i]
        if own["proven"] and scoring.even_ties:
            scores[i] = 0.0 if _secures(edge, own) else -np.inf
        elif own["proven"]:  # of moves that all lose, the one that took longest to refute
            scores[i] = edge["visits"] if edge["proven"] and edge["value"] == own["value"] else -np.inf
        elif _loses(edge, scoring):
            scores[i] = -np.inf
        else:
            scores[i] = edge["logit"] + weight * ((edge["value"] if edge["visits"] else mixed) - centre)


@inlined
def _loses(edge: Array, scoring: Scoring) -> bool:
    return bool(scoring.win_draw_loss and edge["proven"] and edge["value"] <= -1)


@inlined
def _softmax(scores: Array, count: int) -> int:
    """Of the first `count`, in place. Returns the first of the highest."""
    best, total = _highest(scores, count), np.float32(0)
    top = scores[best]
    for i in range(count):
        scores[i] = np.exp(scores[i] - top)
        total += scores[i]
    for i in range(count):
        scores[i] /= total
    return best


@inlined
def _highest(scores: Array, count: int) -> int:
    best = 0
    for i in range(1, count):
        best = i if scores[i] > scores[best] else best
    return best
