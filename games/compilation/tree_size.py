"""Tells from a few random games that a tree is far too large to enumerate."""

import math

import numpy as np

from games.game import Array, Game, States
from games.rules import TERMINAL

_GAMES, _FACTOR, _DEEPEST = 64, 8, 200
_POOLED = 60  # budgets' worth of ordered pairs, of which two may meet


def far_exceeds(game: Game, budget: int, root: States | None = None) -> bool:
    """Whether its histories do, and so its nodes unless it is `markov`, by the estimate of Knuth (1975).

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


def looks_past(game: Game, budget: int, length: int) -> bool:
    """A quick verdict for `check`, never for compiling. `length` is that of a random game.

    Where equal positions are merged it is a birthday test, like the compiler's. It pools the positions of
    all but the first moves, which takes far fewer games, but they are not quite independent.
    """
    if not far_exceeds(game, budget):
        return False
    if not game.markov:
        return True
    depth, rng = min(length, _DEEPEST), np.random.default_rng(0)
    wanted, hashes = math.isqrt(_POOLED * budget), [np.zeros(0, np.uint64)]
    states = game.start(max(_GAMES // 2, 2 * wanted // depth))
    for ply in range(_DEEPEST):
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) != TERMINAL]
        if ply >= depth // 4:
            hashes.append(game.state_hashes(states))
        if not len(states) or sum(map(len, hashes)) > wanted:
            break
    return outnumbers(np.concatenate(hashes), 2 * budget)


def outnumbers(hashes: Array, count: int) -> bool:
    """Whether so few of these are equal that they were surely drawn from more than `count` kinds."""
    copies = np.unique(hashes, return_counts=True)[1]
    pairs, met = len(hashes) * (len(hashes) - 1) / 2, (copies * (copies - 1) / 2).sum()
    return bool(pairs / (met + 4 * math.sqrt(met) + 8) > count)
