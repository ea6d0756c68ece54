"""A compiled game behind the batched interface. A state is a node's number."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from games.backends.describe import describe
from games.common.jit import kernel
from games.compilation.sequences import SequenceForm, sequence_form
from games.compilation.tree import Tree
from games.errors import UserError
from games.game import Array, Game, Moves, States, Symmetries
from games.payoffs import is_graded
from games.rules import CHANCE, TERMINAL

T = TypeVar("T")

_SMALL = 1 << 21  # cells of a table
_AT_ONCE = 1 << 14  # nodes replayed together


class Compiled(Game):
    """A policy here can be one table, float64 [information states, actions], holding every seat."""

    def __init__(self, source: Game, tree: Tree, root: States | None = None) -> None:
        """`root` is the source's state at node 0, if that is not the start."""
        self.source, self.tree, self._root = source, tree, source.start(1) if root is None else root
        self.has_evaluation, self.scalar = source.has_evaluation, source.scalar
        self.actions, self.players, self.spec = source.actions, source.players, source.spec
        self.hidden, self.markov, self.payoff_sum = source.hidden, source.markov, source.payoff_sum
        self.simultaneous, self.stochastic = bool(tree.joint.any()), len(tree.chance) > 0
        endings = (tree.payoff if self.scalar else tree.returns)[tree.turn == TERMINAL]
        self.payoffs = np.unique(endings)  # the first seat's in a scalar game, and otherwise anybody's
        self.graded = is_graded(self.payoffs[:, None] if self.scalar else endings, self.scalar)
        self.graded |= self.side_count == 1 < self.players  # partners have no margins, only a score
        self.observation_size = source.observation_size or len(tree.keys)
        self.small = tree.legal.size <= _SMALL  # tabulating a policy costs less than a job
        self._memo: dict[Callable[..., Any], Any] = {}

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return self.source.observation_shape if self.source.observation_size else (self.observation_size,)

    @cached_property
    def sequences(self) -> SequenceForm:
        """Only for games that are not `markov`."""
        return sequence_form(self.tree)

    def memo(self, compute: Callable[["Compiled"], T]) -> T:
        """`compute(self)`, worked out once."""
        if compute not in self._memo:
            self._memo[compute] = compute(self)
        result: T = self._memo[compute]
        return result

    def start(self, count: int) -> States:
        return np.zeros(count, np.int32)

    def turn(self, states: States) -> Array:
        return self.tree.turn[states]

    def joint(self, states: States) -> Array:
        return self.tree.joint[states]

    def legal(self, states: States) -> Array:
        return self.tree.legal[self.tree.info[states]]

    def step(self, states: States, moves: Array) -> States:
        return _step(self.tree, states.astype(np.int32), moves.astype(np.int32))

    def chance_outcomes(self, states: States) -> Moves:
        first = self.tree.first[states]
        counts = self.tree.first[states + 1] - first
        edges = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        return Moves(
            np.repeat(np.arange(len(states)), counts), self.tree.move[edges], self.tree.chance[edges]
        )

    def payoff(self, states: States) -> Array:
        self.require_scalar()
        return self.tree.payoff[states]

    def returns(self, states: States) -> Array:
        return super().returns(states) if self.scalar else self.tree.returns[states]

    def keys(self, states: States) -> Array:
        return self.tree.keys[self.tree.info[states]]

    def information_state_strings(self, states: States) -> list[str]:
        return self.source.information_state_strings(self.origins(states))

    def observe(self, states: States) -> Array:
        if not self.source.observation_size:
            one_hot = np.zeros((len(states), self.observation_size), np.float32)
            one_hot[np.arange(len(states)), self.tree.info[states]] = 1
            return one_hot
        if self.small and not self.spec.afterstates:  # which are no information states
            return self._observations[self.tree.info[states]]
        return self.source.observe(self.origins(states))

    def symmetries(self) -> Symmetries:
        return self.source.symmetries() if self.source.observation_size else super().symmetries()

    @property
    def cell_kinds(self) -> int:
        return self.source.cell_kinds

    def cells(self, states: States) -> Array:
        return self.source.cells(self.origins(states))

    def capped(self, states: States) -> Array:
        if not self.spec.max_moves:
            return super().capped(states)
        return self._ask_source(self.source.capped, self._capped, states) > 0

    def evaluation(self, states: States) -> Array:
        if not (self.has_evaluation and self.scalar):
            return self.payoff(states)
        return self._ask_source(self.source.evaluation, self._evaluations, states)

    def evaluations(self, states: States) -> Array:
        if self.scalar or not self.has_evaluation:
            return super().evaluations(states)
        nodes, copies = np.unique(states, return_inverse=True)
        return self.source.evaluations(self.origins(nodes))[copies]

    def map_states(self, function: Callable[[Any], T], states: States) -> list[T]:
        return self.source.map_states(function, self.origins(states))

    def state_from(self, value: Any) -> States:
        """The earliest node that is written as that state is. `source.state_from` takes any state at all."""
        state, write = self.source.state_from(value), self.spec.to_text or describe
        [text] = self.source.map_states(write, state)
        turn = self.source.turn(state)[0]
        known = np.flatnonzero(turn >= 0 and self.tree.keys == self.source.keys(state)[0])
        fits = (self.tree.turn == turn) & (self.tree.info == known[0] if len(known) else True)
        alike = np.flatnonzero(fits).astype(np.int32)
        for nodes in np.split(alike, range(_AT_ONCE, len(alike), _AT_ONCE)):
            if text in (texts := self.map_states(write, nodes)):
                return nodes[[texts.index(text)]]
        raise UserError(f"no game of {self.name} reaches the position {text!r}")

    def state_hashes(self, states: States) -> Array:
        return states.astype(np.uint64)

    def render(self, states: States) -> list[str]:
        return self.source.render(self.origins(states))

    def play_out(self, states: States, rng: np.random.Generator) -> States:
        return _play_out(self.tree, states.astype(np.int32), rng)

    def origins(self, nodes: States) -> States:
        """These nodes as states of the source game, replayed with shared prefixes stepped once."""
        levels = []
        while nodes.any():
            parents, rows = np.unique(self.tree.parent[nodes], return_inverse=True)
            levels.append((nodes, rows))
            nodes = parents
        states = np.repeat(self._root, len(nodes), axis=0)
        for level, rows in reversed(levels):
            states, moved = states[rows], level != 0
            states[moved] = self.source.step(states[moved], self.tree.arrival[level[moved]])
        return states

    def _ask_source(self, question: Callable[[States], Array], known: Array, nodes: States) -> Array:
        """Each node is asked about once. `known` is NaN until then."""
        if len(missing := np.unique(nodes[np.isnan(known[nodes])])):
            known[missing] = question(self.origins(missing))
        return np.asarray(known[nodes])

    @cached_property
    def _capped(self) -> Array:
        return np.where(self.tree.turn == TERMINAL, np.float16(np.nan), np.float16(0))

    @cached_property
    def _evaluations(self) -> Array:
        return np.full(len(self.tree.turn), np.nan)

    @cached_property
    def _observations(self) -> Array:
        return self.source.observe(self.origins(self.tree.node))


@kernel
def _step(tree: Tree, nodes: Array, moves: Array) -> Array:
    children = np.empty_like(nodes)
    for i, node in enumerate(nodes):
        for edge in range(tree.first[node], tree.first[node + 1]):
            if tree.move[edge] == moves[i]:
                children[i] = tree.child[edge]
                break
        else:
            raise ValueError("illegal move")
    return children


@kernel
def _play_out(tree: Tree, nodes: Array, rng: np.random.Generator) -> Array:
    """In place."""
    for i, node in enumerate(nodes):
        while tree.turn[node] != TERMINAL:
            edge, end, draw = tree.first[node], tree.first[node + 1], rng.random()
            if tree.turn[node] == CHANCE:
                while edge + 1 < end and draw >= tree.chance[edge]:
                    draw -= tree.chance[edge]
                    edge += 1
            else:
                edge += int(draw * (end - edge))
            node = tree.child[edge]
        nodes[i] = node
    return nodes


def why_not_compiled(game: Game) -> str:
    """Completes "the game is ..."."""
    return f"not compiled, because {game.inexact}" if game.inexact else "past the node budget"


def source_of(game: Game) -> Game:
    """The game uncompiled."""
    return game.source if isinstance(game, Compiled) else game
