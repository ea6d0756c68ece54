"""The game in which each seat chooses a member, and its equilibrium (Lanctot et al. 2017).

`payoffs` [members, members] are what the row wins in the first seat from the column in the second, with
the oldest member first. `weights` [2, members] are each seat's chances of choosing each.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from games.game import Array
from games.matrix_games import solve_matrix
from league.rating.standings import Standings
from league.storage.records import MetaResult

Pair = tuple[int, int]

_NUDGE = 1e-4  # of the payoffs, to choose among equilibria
_LEAST_WEIGHT = 1e-4  # a lesser one is the nudge's doing
_CLOSE = 2  # standard errors, within which a member may belong in the mixture


class MetaGame:
    """Results by seat: those of the rating games, and any more that are added. Members go by their hashes."""

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._added: dict[tuple[str, str], list[MetaResult]] = {}

    def add(self, results: Iterable[MetaResult]) -> None:
        for result in results:
            self._added.setdefault((result.first, result.second), []).append(result)

    def unplayed(self, members: Sequence[str]) -> list[tuple[str, str]]:
        """Each pair once, since a match has games in both seatings. A member meets itself too."""
        pairs = combinations_with_replacement(members, 2)
        return [pair for pair in pairs if pair not in self._added and not self._rated(*pair)]

    def matrices(self, members: Sequence[str]) -> tuple[Array, Array]:
        """The payoffs, and the games behind each: infinitely many where it is exact."""
        cells = np.array([[self._pooled(first, second) for second in members] for first in members])
        return cells[..., 0], cells[..., 1]

    def _pooled(self, first: str, second: str) -> tuple[float, float]:
        results = self._rated(first, second) + self._added.get((first, second), [])
        if not results[0].games:
            return results[0].payoff, np.inf
        games = sum(result.games for result in results)
        return sum(result.payoff * result.games for result in results) / games, games

    def _rated(self, first: str, second: str) -> list[MetaResult]:
        pairing = self._standings.pairing(first, second)
        if pairing is None or pairing.first_seat is None:
            return []
        payoff = pairing.first_seat if pairing.player == first else pairing.first_seat - 2 * pairing.payoff
        return [MetaResult(first, second, payoff, pairing.games // 2)]


class Equilibrium(NamedTuple):
    weights: Array  # [2, members]
    replies: Array  # [2, members] each seat's equilibrium reply to the other's weights, among all members

    @property
    def needed(self) -> Array:
        """bool [members]: without the others, it would be an equilibrium still."""
        return np.asarray((self.weights + self.replies).any(axis=0))


def equilibrium(payoffs: Array, eligible: Array) -> Equilibrium:
    """Each seat's mixture of the `eligible` [members] that does best against its worst opponent among all.

    Where all are eligible, that is a Nash equilibrium. Where not, it is the restricted strategy of the
    anytime double oracle (McAleer et al. 2022). Among equals it prefers members that do better against the
    whole field, and then newer ones.
    """
    newness = np.linspace(0, 1e-2 * (np.ptp(payoffs) or 1), len(payoffs))
    field = (payoffs.mean(axis=1) + newness)[:, None] + (payoffs.mean(axis=0) - newness)
    nudged, (weights, replies) = payoffs + _NUDGE * field, np.zeros((2, 2, len(payoffs)))
    weights[0, eligible], replies[1] = solved = _solve(nudged[eligible])
    replies[0], weights[1, eligible] = solved if eligible.all() else _solve(nudged[:, eligible])
    return Equilibrium(weights, replies)


def gap(payoffs: Array, weights: Array) -> float:
    """The most that any of the members wins from the mixture, seats averaged."""
    return float((payoffs @ weights[1]).max() - (weights[0] @ payoffs).min()) / 2


def sparse_equilibrium(payoffs: Array, eligible: Array, dispensable: Array, tolerance: float) -> Equilibrium:
    """One that does without what `dispensable` [members] it can, for a `gap` within `tolerance` of the best.

    Where members differ by noise alone, an equilibrium needs half of them, however many there are.
    """
    found, kept = equilibrium(payoffs, eligible), np.ones(len(payoffs), bool)
    most = gap(payoffs, found.weights) + tolerance
    while (spare := np.flatnonzero(dispensable & found.needed)).size:
        kept &= ~dispensable | found.needed
        kept[spare[np.sum(found, axis=(0, 1))[spare].argmin()]] = False
        if not eligible[kept].any():
            break
        fewer = np.zeros((2, 2, len(payoffs)))
        fewer[..., kept] = equilibrium(payoffs[np.ix_(kept, kept)], eligible[kept])
        if gap(payoffs, fewer[0]) > most:
            break
        found = Equilibrium(*fewer)
    return found


def deciding_pairs(
    payoffs: Array, games: Array, found: Equilibrium, deviation: float, more: int
) -> list[Pair]:
    """The pairs whose results could change the equilibrium, in the order of what `more` games would tell.

    A member is in contention for a seat if it does about as well there as one that has weight. That figure
    is uncertain by its results against each opponent, as far as that opponent has weight. `deviation` is
    the standard deviation of one game's payoff.
    """
    variances, mixed = deviation**2 / games, (found.weights + found.replies) / 2
    gains, worth = variances - deviation**2 / (games + more), np.zeros_like(payoffs)
    for seat, (own, variance) in enumerate(((payoffs, variances), (-payoffs.T, variances.T))):
        against = mixed[1 - seat]
        means, errors = own @ against, np.sqrt(variance @ against**2)
        weakest = np.where(mixed[seat] > 0, means, np.inf).argmin()
        contending = means[weakest] - means <= _CLOSE * np.hypot(errors, errors[weakest])
        if contending.sum() > 1:
            cells = np.outer(contending, against**2)
            worth += gains * (cells.T if seat else cells)
    worth = np.triu(worth + worth.T)  # one match plays both seatings
    order = np.argsort(-worth, axis=None, kind="stable")[: np.count_nonzero(worth)]
    return [divmod(cell, len(worth)) for cell in order.tolist()]


def _solve(payoffs: Array) -> tuple[Array, Array]:
    """The strategies of the row and of the column."""
    (rows, columns), row, column = payoffs.shape, payoffs.min(axis=1).argmax(), payoffs.max(axis=0).argmin()
    if payoffs[row].min() == payoffs[:, column].max():  # the common case, which need not wait for scipy
        return np.eye(1, rows, row)[0], np.eye(1, columns, column)[0]
    first, second = (weights * (weights >= _LEAST_WEIGHT) for weights in solve_matrix(payoffs)[1:])
    return first / first.sum(), second / second.sum()
