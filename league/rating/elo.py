"""Elo as one Bradley-Terry fit of all results, so that their order does not matter.

`random` is fixed at 0, and every player must be linked to it by results. The prior is one drawn
contest added to each pairing, which keeps the rating of a player who never loses finite. A prior
on players instead would fade as members came in, and so make equally strong ones drift.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain, count
from operator import attrgetter

import numpy as np

from games.game import Array
from league.rating.sandwich import sandwich_variances
from league.storage.records import Pairing

ANCHOR = "random"
POINTS = 400 / math.log(10)  # per unit of log-odds
Z95 = 1.959964


class Ratings:
    """Results wait until a fit is asked for, so adding them costs the same however many there are."""

    def __init__(self) -> None:
        self._players = defaultdict(count(1).__next__, {ANCHOR: 0})  # numbered as they first appear
        self._waiting: list[Pairing] = []
        self._pairs = np.zeros((2, 0), np.int64)
        self._results = np.zeros((3, 0))  # wins with the prior, contests with the prior, the wins' variance
        self._strength = np.zeros(1)  # log-odds against the anchor

    def add(self, pairings: Iterable[Pairing]) -> None:
        self._waiting += pairings

    def fit(self) -> dict[str, float]:
        self._update()
        return dict(zip(self._players, np.round(self._strength * POINTS + 0.0, 4).tolist(), strict=True))

    def margins(self, relative_to: str = ANCHOR) -> dict[str, float] | None:
        """Half-widths of the 95% intervals of each gap to one player; None if there is no sampling error."""
        self._update()
        _, contests, variance = self._results
        if not variance.any():
            return None
        expected = self._expected(self._strength)
        curvature = contests * expected * (1 - expected)
        places = np.arange(len(self._players))  # that player moves to the front, where it is held fixed
        places[: self._players[relative_to] + 1] += 1
        places[self._players[relative_to]] = 0
        spread = sandwich_variances(places[self._pairs], curvature, variance, len(places))[places]
        return dict(zip(self._players, (Z95 * POINTS * np.sqrt(np.abs(spread))).tolist(), strict=True))

    def _update(self) -> None:
        if self._waiting:
            self._append(self._waiting)
            self._waiting = []
            self._maximise_likelihood()

    def _append(self, pairings: list[Pairing]) -> None:
        """With no loop in Python, since a large league has hundreds of thousands."""
        names = chain.from_iterable(map(attrgetter("player", "opponent"), pairings))
        pairs = np.fromiter(map(self._players.__getitem__, names), np.int64).reshape(-1, 2)
        results = chain.from_iterable(map(attrgetter("score", "contests", "variance"), pairings))
        score, weight, variance = np.fromiter(results, float).reshape(-1, 3).T
        self._pairs = np.hstack([self._pairs, pairs.T.copy()])  # contiguous rows make a fit quicker
        self._results = np.hstack([self._results, [score * weight + 0.5, weight + 1, variance * weight**2]])
        added = len(self._players) - len(self._strength)
        self._strength = np.append(self._strength, np.full(added, self._strength[-1]))

    def _maximise_likelihood(self) -> None:
        """Newton's method from the last fit; the likelihood is concave, so the start does not matter."""
        (a, b), (wins, contests, _) = self._pairs, self._results
        for _ in range(200):
            expected = self._expected(self._strength)
            gradient = self._net(wins - contests * expected)
            curvature = contests * expected * (1 - expected)
            diagonal = np.bincount(a, curvature, len(gradient)) + np.bincount(b, curvature, len(gradient))
            step = _conjugate_gradients(partial(self._hessian_times, curvature), gradient, diagonal + 1e-12)
            largest = np.abs(self._leads(step)).max(initial=0)
            # The logistic loss is generalised self-concordant, so a step damped this way always ascends.
            self._strength = self._strength + step * (math.log1p(largest) / largest if largest else 0)
            if largest < 1e-6:
                break

    def _leads(self, values: Array) -> Array:
        """[pairs]: the first player's value less the second's."""
        return np.asarray(values.take(self._pairs[0]) - values.take(self._pairs[1]))

    def _expected(self, strength: Array) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh(self._leads(strength) / 2))

    def _net(self, flow: Array) -> Array:
        """Credit each pair's amount to its first player and debit its second; the anchor takes none."""
        size = len(self._players)
        net = np.bincount(self._pairs[0], flow, size) - np.bincount(self._pairs[1], flow, size)
        net[0] = 0
        return net

    def _hessian_times(self, curvature: Array, vector: Array) -> Array:
        return self._net(curvature * self._leads(vector))


def _conjugate_gradients(times: "partial[Array]", target: Array, diagonal: Array) -> Array:
    """Solve `times(x) = target` roughly.

    Importing scipy's takes 0.6 s on a machine where all the rest of `standings` takes 0.7 s.
    """
    solution, residual = np.zeros(len(target)), target.astype(float)
    direction = residual / diagonal
    size = first = residual @ direction
    for _ in range(len(target) + 10):
        if size <= max(1e-6 * first, 1e-26):
            break
        image = times(direction)
        length = size / (direction @ image)
        solution += length * direction
        residual -= length * image
        size, previous = residual @ (residual / diagonal), size
        direction = residual / diagonal + size / previous * direction
    return solution
