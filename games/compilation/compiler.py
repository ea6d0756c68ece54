"""Enumerates a game into a `Tree`, breadth first, or finds that it is too large."""

import math
from collections import defaultdict, deque

import numpy as np

from games.backends.native import Native
from games.common.numbering import Numbering
from games.compilation.graph import never_ending, topological_order
from games.compilation.sequences import sequence_form
from games.compilation.tree import Tree, path_to
from games.compilation.tree_size import outnumbers
from games.errors import RulesError, format_moves
from games.game import Array, Game, States, endless
from games.rules import TERMINAL

EDGES_PER_NODE = 8  # of the budget, so that a few nodes with very many moves cannot fill the memory
_EDGES_AT_ONCE = 1 << 17
_SMALL_STATE = 256  # bytes. Fewer are held at once of larger ones
_SMALL = 30_000  # nodes that are quicker to enumerate than to estimate


def compile_game(game: Game, budget: int, root: States | None = None) -> Tree | None:
    """The game's graph from `root` or the start, or None if it has more than `budget` nodes."""
    root = game.start(1) if root is None else root
    columns = _enumerate(game, root, min(budget, _SMALL))
    if columns is None and budget > _SMALL and not _surely_exceeds(game, root, budget):
        columns = _enumerate(game, root, budget)
    return None if columns is None else _assemble(game, columns)


def _surely_exceeds(game: Game, root: States, budget: int) -> bool:
    """A birthday test: if two random games seldom meet after n moves, there are many nodes at depth n."""
    rng = np.random.default_rng(0)
    # Quick rules afford more games, and longer ones.
    effort = 4 if isinstance(game, Native) and root.nbytes <= _SMALL_STATE else 1
    states = np.repeat(root, effort * math.isqrt(30 * budget), axis=0)
    for _ in range(effort * 60):
        states = states[game.turn(states) != TERMINAL]
        pairs = len(states) * (len(states) - 1) / 2
        if pairs < 8 * budget:
            return False
        states = game.step(states, game.random_moves(states, rng))
        if outnumbers(game.state_hashes(states), budget):
            return True
    return False


def _enumerate(game: Game, root: States, budget: int) -> dict[str, Array] | None:
    numbering = Numbering()
    numbering.add(game.state_hashes(root))
    parts: dict[str, list[Array]] = defaultdict(list)
    parts["parent"], parts["arrival"] = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
    waiting, expanded, edges = deque([root]), 0, 0
    chunk = max(1, _EDGES_AT_ONCE // max(game.actions, 8) // -(-root.nbytes // _SMALL_STATE))
    while waiting:
        states = waiting.popleft()
        turn = game.turn(states)
        rows, moves, probs = game.moves(states)
        children = game.step(states[rows], moves)
        known = numbering.size
        numbers = numbering.add(game.state_hashes(children))
        edges += len(rows)
        if numbering.size > budget or edges > EDGES_PER_NODE * budget:
            return None
        fresh = np.flatnonzero(numbers > np.maximum.accumulate(np.append(known - 1, numbers))[:-1])
        waiting.extend(children[fresh[i : i + chunk]] for i in range(0, len(fresh), chunk))
        found = {
            "turn": turn,
            "joint": game.joint(states),
            "payoff": game.payoff(states) if game.scalar else np.full(len(states), np.nan),
            "returns": np.zeros((0, 0)) if game.scalar else game.returns(states),
            "keys": game.keys(states[turn >= 0]),
            "degree": np.bincount(rows, minlength=len(states)).astype(np.int32),
            "child": numbers,
            "move": moves.astype(np.int32),
            "chance": probs[turn[rows] < 0],
            "parent": (expanded + rows[fresh]).astype(np.int32),
            "arrival": moves[fresh].astype(np.int32),
        }
        for name, column in found.items():
            parts[name].append(column)
        expanded += len(states)
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def _assemble(game: Game, columns: dict[str, Array]) -> Tree:
    turn, degree = columns["turn"], columns.pop("degree")
    first = np.append(0, np.cumsum(degree, dtype=np.int64))
    deciding = np.flatnonzero(turn >= 0).astype(np.int32)
    columns["keys"], firsts, numbers = np.unique(columns["keys"], return_index=True, return_inverse=True)
    info = np.full(len(turn), -1, np.int32)
    info[deciding] = numbers
    del numbers
    owner = np.repeat(info, degree)  # [edges]
    if len(columns["chance"]):
        probs, columns["chance"] = columns["chance"], np.zeros(len(owner))
        columns["chance"][owner < 0] = probs
    legal = np.zeros((len(firsts), game.actions), bool)
    legal[owner[owner >= 0], columns["move"][owner >= 0]] = True
    order = topological_order(first, columns["child"])
    cyclic = len(order) < len(turn)
    if cyclic:
        order = np.arange(len(turn), dtype=np.int32)
    tree = Tree(
        **columns, info=info, order=order, first=first, node=deciding[firsts], legal=legal, cyclic=cyclic
    )
    _validate(game, tree, deciding[degree[deciding] != legal.sum(axis=1)[info[deciding]]])
    return tree


def _validate(game: Game, tree: Tree, short_of_moves: Array) -> None:
    """Refuse a graph on which exact answers would be wrong."""
    if len(short_of_moves):
        node = short_of_moves[0]
        own = tree.move[tree.first[node] : tree.first[node + 1]]
        twins = np.flatnonzero(tree.info == tree.info[node])
        other = next(
            n for n in twins if not np.array_equal(own, tree.move[tree.first[n] : tree.first[n + 1]])
        )
        problem = "one information state has different legal moves here and after "
        raise RulesError(problem + format_moves(path_to(tree, int(other))), path_to(tree, node))
    if tree.cyclic and (trapped := never_ending(tree)) >= 0:
        raise endless(path_to(tree, trapped))
    if not game.markov:
        _refuse_repeated_outcomes(tree)
        sequence_form(tree)


def _refuse_repeated_outcomes(tree: Tree) -> None:
    """The sequence form would keep only one of their probabilities. Batched rules are not checked earlier."""
    if len(tree.child) >= len(tree.turn):  # or else each node has one way in
        owners = np.repeat(np.arange(len(tree.turn)), np.diff(tree.first))
        edges, counts = np.unique(np.column_stack([owners, tree.move]), axis=0, return_counts=True)
        for node, outcome in edges[counts > 1]:
            problem = f"chance outcomes must be distinct, and {outcome} is listed more than once"
            raise RulesError(problem, path_to(tree, node))
