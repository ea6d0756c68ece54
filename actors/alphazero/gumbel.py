"""Gumbel tree search (Danihelka et al. 2022), on many trees in step, for games with nothing hidden.

Each simulation adds one position to every tree, so the rules and the network see whole batches. It departs
from the paper in four ways:

- Between opponents, values are not rescaled to the range seen in the tree, which would blow up
  differences of no weight.
- Sequential halving ranks the root's moves afresh for each simulation, so one that was dropped comes
  back if the favourites fail.
- Results that the tree proves are backed up exactly, and not searched again. Where it pays, a new node is
  first tried for a win in one move.
- A simulation draws chance's moves, and a chance node is worth the expectation over the outcomes drawn.

Unless the game is scalar, it backs up a value for every seat, and each mover maximises its own, as in
max-n. No payoff is then known to be the best possible, so a node is proven only once all its moves are.

A lone tree would give the network batches of one. With `speculation` it guesses its next leaves and has them
evaluated together. A guess counts only once a simulation reaches it, so the search is the same.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from actors.alphazero import tree
from actors.alphazero.value_head import by_seat
from actors.search.cost import typical_moves
from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.backends.native import hash_rows
from games.common.jit import kernel
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

EDGES_AT_ONCE = 1 << 22  # 120 MB, if every action is legal

_TREES_AT_ONCE = 1024
_SHORT_GAME = 40  # moves of random play. In a longer one, too few positions have a win in one

Evaluate = Callable[[States], Array]
"""float32 [batch, outputs]: logits first, and last what is yet to be won, from -1 to 1; see `value_head`."""


class SearchConfig(NamedTuple):
    simulations: int
    value_scale: float  # the paper's c_scale: how far values outweigh the logits
    unit: float = 1.0  # the payoff that a value of 1 stands for
    seconds: float | None = None  # after which it stops, whatever simulations are left
    speculation: int = 0  # how many simulations ahead a lone tree of a scalar game may guess its leaves


class SearchOutput(NamedTuple):
    actions: Array  # [batch]
    policies: Array  # float32 [batch, actions] the improved policy
    values: Array  # float32 [batch] the mover's final payoff under that policy, in the config's unit
    evaluated: Array  # [batch] how many positions the network evaluated, wrong guesses included
    vectors: Array  # float32 [batch, players] as `values`, for every seat; [batch, 0] in a scalar game


def search(
    game: Game, states: States, evaluate: Evaluate, config: SearchConfig, noise: Array | None = None
) -> SearchOutput:
    """With Gumbel `noise` [batch, actions] the actions are sampled; without it they are the best found."""
    noise = np.zeros((len(states), game.actions)) if noise is None else noise
    at_once = np.clip(EDGES_AT_ONCE // ((config.simulations + 1) * game.actions), 1, _TREES_AT_ONCE)
    parts = np.array_split(np.arange(len(states)), max(-(-len(states) // at_once), 1))
    found = [
        _Search(game, states[rows], config, noise[rows].astype(np.float32)).run(evaluate) for rows in parts
    ]
    return SearchOutput(*map(np.concatenate, zip(*found, strict=True)))


def wins_at_once(game: Game, states: States, legal: Array) -> Array:
    """bool [batch]: whether the mover has a move that ends the game in its favour."""
    rows, actions = _pairs(legal)
    after = game.step(states.take(rows, axis=0), actions)
    ends = np.flatnonzero(game.turn(after) == TERMINAL)
    rows, wins = rows[ends], np.zeros(len(states), bool)
    wins[rows[game.payoff(after.take(ends, axis=0)) * (1 - 2 * game.turn(states)[rows]) > 0]] = True
    return wins


class _Search:
    def __init__(self, game: Game, roots: States, config: SearchConfig, noise: Array) -> None:
        self.game, self.roots, self.config, self.noise = game, roots, config, noise
        self.scoring = tree.Scoring(
            float(config.value_scale), game.scalar and not game.graded, game.side_count == 1, not game.scalar
        )
        size = len(roots) * (config.simulations + 1)  # pages that stay untouched take no memory
        self.nodes, self.edges = np.empty(size, tree.NODE), np.empty(size * game.actions, tree.EDGE)
        self.states, self.used = np.empty((size, *roots.shape[1:]), roots.dtype), np.array([len(roots), 0])
        self.vectors = None if game.scalar else np.empty((size, 2, game.players), np.float32)
        self.nodes["parent"][: len(roots)] = -1
        sources = np.column_stack([game.state_hashes(roots), noise[:, 0].view(np.uint32)])
        self.nodes["seed"][: len(roots)] = hash_rows(sources) >> 32  # without noise, of the position alone

    def run(self, evaluate: Evaluate) -> SearchOutput:
        looks_ahead, self.began = tries_wins(self.game), time.perf_counter()
        evaluated = self._expand(np.arange(len(self.roots)), self.roots, evaluate, False).astype(np.int64)
        guesses = self.config.speculation and len(self.roots) == 1 and self.game.scalar
        evaluated += (self._speculate if guesses else self._simulate)(evaluate, looks_ahead)
        actions, policies, values = tree.conclude(self.nodes, self.edges, self.noise, self.scoring)
        vectors = np.empty((len(values), 0), np.float32)
        if self.vectors is not None:
            vectors = tree.expected_vectors(self.nodes, self.edges, self.vectors, policies)
        return SearchOutput(actions, policies, values, evaluated, vectors)

    def _simulate(self, evaluate: Evaluate, looks_ahead: bool) -> Array:
        """One leaf of each tree at a time. Returns [trees]: how many positions the network evaluated."""
        evaluated = np.zeros(len(self.roots), np.int64)
        for simulation in range(self.config.simulations):
            self._reserve(len(self.roots), 0)
            progress = max(simulation / self.config.simulations, self._time_spent() if simulation else 0)
            if progress >= 1:
                break
            owners, leaves, parents, moves = tree.select(*self._tree, self.noise, progress, self.scoring)
            if not len(owners):
                break
            states = self._play(leaves, parents, moves)
            evaluated[owners] += self._expand(leaves, states, evaluate, looks_ahead)
        return evaluated

    def _speculate(self, evaluate: Evaluate, looks_ahead: bool) -> Array:
        """The same simulations of a lone tree, whose likely leaves are filled in early, many at a time."""
        total, evaluated, done = self.config.simulations, np.zeros(1, np.int64), 0
        while done < total and (spent := self._time_spent() if done else 0) < 1:
            schedule = np.maximum(np.arange(done, min(done + self.config.speculation, total)) / total, spent)
            self._reserve(len(schedule), 0)
            leaves, parents, moves = tree.foresee(*self._tree, self.noise, schedule, self.scoring)
            states = self._play(leaves, parents, moves)
            evaluated += np.count_nonzero(self._expand(leaves, states, evaluate, looks_ahead, visit=False))
            if not (ran := tree.advance(self.nodes, self.edges, self.noise, schedule, self.scoring)):
                break  # the root is proven
            done += ran
        return evaluated

    def _time_spent(self) -> float:
        """As a share of the limit."""
        return (time.perf_counter() - self.began) / self.config.seconds if self.config.seconds else 0.0

    @property
    def _tree(self) -> tuple[Array, Array, Array]:
        return self.nodes, self.edges, self.used

    def _play(self, leaves: Array, parents: Array, moves: Array) -> States:
        """The states once chance too has made all of its moves. `leaves` move on with them, in place."""
        states = self.game.step(self.states.take(parents, axis=0), moves)
        while len(rows := np.flatnonzero(self.game.turn(states) == CHANCE)):  # `stochastic` can miss chance
            outcomes = self.game.chance_outcomes(states[rows])
            self._reserve(len(rows), len(outcomes.rows))
            self.states[leaves[rows]] = states[rows]
            leaves[rows], drawn = tree.expand_chance(*self._tree, leaves[rows], *outcomes)
            states[rows] = self.game.step(states[rows], drawn)
        return states

    def _expand(
        self, leaves: Array, states: States, evaluate: Evaluate, looks_ahead: bool, visit: bool = True
    ) -> Array:
        """bool [leaves]: which ones the network evaluated."""
        game, self.states[leaves] = self.game, states
        turns, payoffs = (
            game.turn(states),
            (game.payoff if game.scalar else game.returns)(states) / self.config.unit,
        )
        going = turns != TERMINAL
        live = states.compress(going, axis=0)
        legal = game.legal(live)
        if looks_ahead:
            won = wins_at_once(game, live, legal)  # such a node is as good as the end of the game
            rows = np.flatnonzero(going)[won]
            payoffs[rows], turns[rows], going[rows] = 1 - 2 * turns[rows], TERMINAL, False
            live, legal = live.compress(~won, axis=0), legal.compress(~won, axis=0)
        self._reserve(0, legal.size)
        outputs = evaluate(live)
        if self.vectors is not None:
            payoffs[going] += by_seat(game, outputs, turns[going])
            self.vectors[leaves] = payoffs[:, None]
            payoffs = payoffs[np.arange(len(leaves)), np.maximum(turns, 0)]
        tree.expand(*self._tree, leaves, turns, payoffs, legal, outputs, self.scoring, visit, self.vectors)
        return np.asarray(going)

    def _reserve(self, nodes: int, edges: int) -> None:
        """Make room for so many more. Only chance's nodes and wrong guesses can use up the first room."""
        if (needed := self.used[tree.NODES] + nodes) > len(self.nodes):
            self.nodes, self.states = _grown(self.nodes, needed), _grown(self.states, needed)
            self.vectors = None if self.vectors is None else _grown(self.vectors, needed)
        if (needed := self.used[tree.EDGES] + edges) > len(self.edges):
            self.edges = _grown(self.edges, needed)


def tries_wins(game: Game) -> bool:
    """Whether trying every move for a win is likely to cost less than the simulations that it saves."""
    if game.graded or not game.scalar or game.spec.intermediate_rewards or isinstance(game, Interpreted):
        return False
    return not isinstance(game, Fast) or typical_moves(game) <= _SHORT_GAME


def _grown(rows: Array, needed: int) -> Array:
    grown = np.empty((2 * needed, *rows.shape[1:]), rows.dtype)
    grown[: len(rows)] = rows
    return grown


@kernel
def _pairs(legal: Array) -> tuple[Array, Array]:
    """`np.nonzero`, several times faster."""
    rows, actions, count = np.empty(legal.size, np.int64), np.empty(legal.size, np.int64), 0
    for row in range(len(legal)):
        for action in range(legal.shape[1]):
            rows[count], actions[count] = row, action
            count += legal[row, action]
    return rows[:count], actions[:count]
