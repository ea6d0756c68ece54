"""Checks what fast rules pay each seat. `payoffs` are [batch, players], and `arrays` the rules' states."""

from collections.abc import Sequence

import numpy as np

from games.errors import StateError
from games.game import Array
from games.payoffs import unequal_partners, wrong_sum


def check_constant_sum(payoffs: Array, total: float, arrays: Array) -> None:
    wrong = np.abs(payoffs.sum(axis=1) - total) > 1e-9 * np.maximum(1.0, np.abs(payoffs[:, 0]))
    for row in np.flatnonzero(wrong):
        raise StateError(wrong_sum(payoffs[row].tolist(), total), arrays[row].tolist())


def check_partners(payoffs: Array, teams: Sequence[Sequence[int]], arrays: Array) -> None:
    for first, seat in ((team[0], seat) for team in teams for seat in team[1:]):
        for row in np.flatnonzero(~_equal(payoffs[:, first], payoffs[:, seat], 1e-9, 1e-12)):
            raise StateError(unequal_partners(payoffs[row].tolist(), first, seat), arrays[row].tolist())


def first_seats_lead(payoffs: Array) -> Array:
    """[batch]: a lone player's payoff, or what the first of two has above an even split. A draw is just 0."""
    first, second = payoffs[:, 0], payoffs[:, -1]
    if payoffs.shape[1] == 1:
        return first + 0.0
    return np.where(_equal(first, second, 1e-12, 0.0), 0.0, (first - second) / 2)


def _equal(first: Array, second: Array, relative: float, absolute: float) -> Array:
    """`np.isclose`, several times faster on a small batch."""
    return np.asarray(np.abs(first - second) <= relative * np.abs(first) + absolute)
