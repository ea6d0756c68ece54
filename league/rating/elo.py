"""Elo as one Bradley-Terry fit of all results, so that their order does not matter.

`random` is fixed at 0, and every player must be linked to it by results. The prior is one drawn
contest added to each pairing, which keeps the rating of a player who never loses finite. A prior
on players instead would fade as members came in, and so make equally strong ones drift.
"""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from games.game import Array
from league.storage.records import Pairing

ANCHOR = "random"
POINTS = 400 / math.log(10)  # per unit of log-odds
Z95 = 1.959964


class Ratings:
    def __init__(self) -> None:
        self.players = {ANCHOR: 0}
        self._pairs = np.zeros((2, 0), np.int64)
        self._results = np.zeros((3, 0))  # wins with the prior, contests with the prior, the wins' variance
        self._strength = np.zeros(1)  # log-odds against the anchor

    def add(self, pairings: Iterable[Pairing]) -> None:
        rows = []
        for pairing in pairings:
            for player in (pairing.player, pairing.opponent):
                self.players.setdefault(player, len(self.players))
            pair = self.players[pairing.player], self.players[pairing.opponent]
            weight = pairing.contests
            rows.append((*pair, pairing.score * weight + 0.5, weight + 1, pairing.variance * weight**2))
        columns = np.array(rows).reshape(-1, 5).T
        self._pairs = np.hstack([self._pairs, columns[:2].astype(np.int64)])
        self._results = np.hstack([self._results, columns[2:]])
        added = len(self.players) - len(self._strength)
        self._strength = np.append(self._strength, np.full(added, self._strength[-1]))

    def fit(self) -> dict[str, float]:
        """Newton's method from the last fit; the likelihood is concave, so the start does not matter."""
        (a, b), (wins, contests, _) = self._pairs, self._results
        for _ in range(200):
            expected = self._expected(self._strength)
            gradient = self._net(wins - contests * expected)
            curvature = contests * expected * (1 - expected)
            diagonal = np.bincount(a, curvature, len(gradient)) + np.bincount(b, curvature, len(gradient))
            step = _conjugate_gradients(partial(self._hessian_times, curvature), gradient, diagonal + 1e-12)
            largest = np.abs(step[a] - step[b]).max(initial=0)
            # The logistic loss is generalised self-concordant, so a step damped this way always ascends.
            self._strength = self._strength + step * (math.log1p(largest) / largest if largest else 0)
            if largest < 1e-6:
                break
        return dict(zip(self.players, np.round(self._strength * POINTS + 0.0, 4).tolist(), strict=True))

    def margins(self) -> dict[str, float] | None:
        """Half-widths of 95% intervals after `fit`, from sampling error alone; None if there is none."""
        _, contests, variance = self._results
        if not variance.any():
            return None
        expected = self._expected(self._strength)
        inverse = np.linalg.inv(self._laplacian(contests * expected * (1 - expected)))
        spread = ((inverse @ self._laplacian(variance)) * inverse).sum(axis=1)
        return dict(zip(self.players, [0.0, *(Z95 * POINTS * np.sqrt(np.abs(spread))).tolist()], strict=True))

    def _expected(self, strength: Array) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh((strength[self._pairs[0]] - strength[self._pairs[1]]) / 2))

    def _net(self, flow: Array) -> Array:
        """Credit each pair's amount to its first player and debit its second; the anchor takes none."""
        size = len(self.players)
        net = np.bincount(self._pairs[0], flow, size) - np.bincount(self._pairs[1], flow, size)
        net[0] = 0
        return net

    def _hessian_times(self, curvature: Array, vector: Array) -> Array:
        return self._net(curvature * (vector[self._pairs[0]] - vector[self._pairs[1]]))

    def _laplacian(self, weights: Array) -> Array:
        """[players - 1, players - 1]: of the graph of pairs, without the anchor."""
        adjacency = np.zeros((len(self.players),) * 2)
        np.add.at(adjacency, tuple(self._pairs), weights)
        adjacency += adjacency.T
        return np.asarray((np.diag(adjacency.sum(axis=1)) - adjacency)[1:, 1:])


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
