"""Tells from a few random games that a tree is far too large to enumerate."""

import numpy as np

from games.game import Game, States
from games.rules import TERMINAL

_GAMES, _FACTOR, _DEEPEST = 64, 8, 200


def far_exceeds(game: Game, budget: int, root: States | None = None) -> bool:
    """Only for games that are not `markov`, by the estimate of Knuth (1975).

    Along a uniformly random line, the product of the numbers of moves has a mean of at most the number of
    nodes. So within the budget, it passes eight budgets in at most one game in eight, and in half of these
    games with a chance below 1e-11.
    """
    rng = np.random.default_rng(0)
    states = game.start(_GAMES) if root is None else np.repeat(root, _GAMES, axis=0)
    products, passed = np.ones(_GAMES), 0
    for _ in range(_DEEPEST):
        large = products > _FACTOR * budget
        passed += int(large.sum())
        live = ~large & (game.turn(states) != TERMINAL)
        if 2 * passed >= _GAMES or not live.any():
            break
        rows, moves, _probs = game.moves(states[live])
        counts = np.bincount(rows)
        states = game.step(states[live], moves[np.cumsum(counts) - counts + rng.integers(counts)])
        products = products[live] * counts
    return 2 * passed >= _GAMES
