"""Passes over one seat's decisions. Every array here is float64 [sequences].

A *share* is the probability of a sequence's last action, and a *plan* that of all its actions together.
A *gain* is what the seat wins in the games that end on a sequence, if it plays that.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from games.common.jit import kernel
from games.factorisation.form import Treeplex
from games.game import Array


@kernel
def realise(seat: Treeplex, share: Array, plan: Array) -> None:
    """Scale the shares to sum to 1 in each state, uniformly if all are 0, and write their plan."""
    plan[0] = 1
    for info, previous in enumerate(seat.previous):
        start, end, total = seat.first[info], seat.first[info + 1], 0.0
        for sequence in range(start, end):
            total += share[sequence]
        for sequence in range(start, end):
            share[sequence] = share[sequence] / total if total else 1 / (end - start)
            plan[sequence] = plan[previous] * share[sequence]


@kernel
def maximise(seat: Treeplex, gain: Array) -> float:
    """What a best response wins. `gain` is overwritten with its shares."""
    for info in range(len(seat.previous) - 1, -1, -1):
        best = seat.first[info]
        for sequence in range(best + 1, seat.first[info + 1]):
            best = sequence if gain[sequence] > gain[best] else best
        gain[seat.previous[info]] += gain[best]
        for sequence in range(seat.first[info], seat.first[info + 1]):
            gain[sequence] = sequence == best
    return float(gain[0])


def cfr_plus_averages(
    seats: Sequence[Treeplex], gains: Callable[[int, Array], Array]
) -> Iterator[list[Array]]:
    """After each iteration of CFR+ (Tammelin 2014): multiples of both seats' average plans.

    Updates alternate, and averaging is quadratic. `gains` takes a seat and the other's plan.
    """
    regrets, totals, plans, shares = ([np.zeros(len(seat.actions)) for seat in seats] for _ in range(4))
    for seat in (0, 1):
        realise(seats[seat], shares[seat], plans[seat])
    for iteration in count(1):
        for seat in (0, 1):
            _add_regrets(seats[seat], gains(seat, plans[1 - seat]), regrets[seat], shares[seat])
            realise(seats[seat], shares[seat], plans[seat])
            totals[seat] += iteration**2 * plans[seat]
        yield totals


@kernel
def _add_regrets(seat: Treeplex, gain: Array, regret: Array, share: Array) -> None:
    """`gain` gathers what follows each sequence, and `share` is left unscaled."""
    for info in range(len(seat.previous) - 1, -1, -1):
        mean = 0.0
        for sequence in range(seat.first[info], seat.first[info + 1]):
            mean += share[sequence] * gain[sequence]
        for sequence in range(seat.first[info], seat.first[info + 1]):
            share[sequence] = regret[sequence] = max(regret[sequence] + gain[sequence] - mean, 0)
        gain[seat.previous[info]] += mean
