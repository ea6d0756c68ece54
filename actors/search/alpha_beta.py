"""Alpha-beta (Knuth and Moore 1975) with expectimax over chance, for any game and many states at once.

All the states of a batch try their first move together, then those not yet cut off their second, and
so on. So the rules and the evaluator always get batches. A small batch tries several moves at once,
which prunes less and gives the same values.

Depth counts the players' moves, extra turns included; chance's are free.
"""

from dataclasses import dataclass

import numpy as np

from actors.search.evaluation import Evaluator, final_values, leaf_values
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

MAX_DEPTH = 100

_ROOT_MOVES_AT_ONCE = 1 << 13


def search(game: Game, states: States, depth: int, evaluator: Evaluator | None = None) -> Array:
    """float64 [batch, actions]: each action's value for the mover; -inf where it is illegal."""
    tree, values = _Search(game, evaluator), np.full((len(states), game.actions), -np.inf)
    all_rows, all_moves = np.nonzero(game.legal(states))
    signs = 1 - 2 * game.turn(states)
    # In a compiled game equal nodes are searched once, so there the more at once the better.
    at_once = max(len(all_rows), 1) if isinstance(game, Compiled) else _ROOT_MOVES_AT_ONCE
    for start in range(0, len(all_rows), at_once):
        rows, moves = all_rows[start : start + at_once], all_moves[start : start + at_once]
        depths, unbounded = np.full(len(rows), depth - 1), np.full(len(rows), np.inf)
        try:
            found = tree.values(game.step(states[rows], moves), depths, -unbounded, unbounded)
        except RecursionError:
            raise UserError(
                f"minimax cannot average over the endless runs of chance moves in {game.name}; use mcts"
            ) from None
        values[rows, moves] = signs[rows] * found + 0.0
    return values


@dataclass(frozen=True)
class _Search:
    """Every array is [batch]. A value outside its window, alpha to beta, is only a bound."""

    game: Game
    evaluator: Evaluator | None

    def values(self, states: States, depths: Array, alpha: Array, beta: Array) -> Array:
        values, over = np.empty(len(states)), self.game.turn(states) == TERMINAL
        leaf, inner = ~over & (depths == 0), ~over & (depths > 0)
        if over.any():
            values[over] = final_values(self.game, states[over], depths[over])
        if leaf.any():
            values[leaf] = leaf_values(self.game, states[leaf], self.evaluator)
        if not inner.any():
            return values
        if isinstance(self.game, Compiled):
            values[inner] = self._merged(states[inner], depths[inner])
        else:
            values[inner] = self._expand(states[inner], depths[inner], alpha[inner], beta[inner])
        return values

    def _merged(self, nodes: States, depths: Array) -> Array:
        """Equal nodes once, unpruned: that bounds the work by the graph's size, however deep the search."""
        pairs = nodes.astype(np.int64) * MAX_DEPTH + depths
        _, firsts, copies = np.unique(pairs, return_index=True, return_inverse=True)
        unbounded = np.full(len(firsts), np.inf)
        return self._expand(nodes[firsts], depths[firsts], -unbounded, unbounded)[copies]

    def _expand(self, states: States, depths: Array, alpha: Array, beta: Array) -> Array:
        turn = self.game.turn(states)
        rolling = turn == CHANCE
        all_rows, moves, probs = self.game.moves(states)
        ranks = np.arange(len(all_rows)) - np.searchsorted(all_rows, all_rows)
        depths, signs = depths - ~rolling, np.where(turn == 1, -1.0, 1.0)
        alpha, beta = np.where(rolling, -np.inf, alpha), np.where(rolling, np.inf, beta)
        best, mean = np.full(len(states), -np.inf), np.zeros(len(states))  # `best` is the mover's
        waiting = np.arange(len(all_rows))  # the moves neither tried nor cut off
        while len(waiting):
            rank = ranks[waiting] - ranks[waiting[0]]
            now = rank < self._width(int((rank == 0).sum()))
            tried, waiting = waiting[now], waiting[~now]
            rows = all_rows[tried]
            after = self.game.step(states[rows], moves[tried])
            values = self.values(after, depths[rows], alpha[rows], beta[rows])
            np.maximum.at(best, rows, signs[rows] * values)
            np.add.at(mean, rows, probs[tried] * values)
            alpha = np.where(turn == 0, np.maximum(alpha, best), alpha)
            beta = np.where(turn == 1, np.minimum(beta, -best), beta)
            waiting = waiting[(alpha < beta)[all_rows[waiting]]]
        return np.where(rolling, mean, signs * best)

    def _width(self, states: int) -> float:
        """How many moves each state tries at once: enough to be worth a call to the rules."""
        if isinstance(self.game, Compiled):
            return np.inf
        return max(1, (32 if isinstance(self.game, Interpreted) else 2048) // states)
