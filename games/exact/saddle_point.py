"""Equilibria of games with hidden information: the saddle point of the sequence form's payoff matrix."""

import logging
import time
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from games.common.jit import kernel
from games.compilation.sequences import SequenceForm
from games.exact.sequence_form import behaviour
from games.game import Array

_REPORT_SECONDS = 10

log = logging.getLogger("selfplay")


class Treeplex(NamedTuple):
    """One seat's legal sequences, numbered afresh: the empty one first, and each after its prefixes."""

    sequences: Array  # [sequences] their numbers in the sequence form
    first: Array  # [information states + 1] state i's sequences are `first[i]` to `first[i + 1]`
    previous: Array  # [information states] the sequence that leads to each


def linear_programme(form: SequenceForm, seconds: float = np.inf) -> Array | None:
    """An equilibrium table (Koller, Megiddo and von Stengel 1994); None if HiGHS finds none in time."""
    seats, payoffs = _matrix(form)
    own, other = map(_flows, seats)
    plans, values = own.shape[1], other.shape[0]
    result = linprog(
        np.append(np.zeros(plans), -np.eye(1, values)),
        A_ub=sparse.hstack([-payoffs.T / (abs(payoffs).max() or 1), other.T]),
        b_ub=np.zeros(other.shape[1]),
        A_eq=sparse.hstack([own, sparse.csr_array((own.shape[0], values))]),
        b_eq=np.eye(1, own.shape[0]).ravel(),
        bounds=[(0, None)] * plans + [(None, None)] * values,
        options={"time_limit": seconds},
    )
    return _table(form, seats, [result.x[:plans], -result.ineqlin.marginals]) if result.success else None


def cfr_plus(form: SequenceForm, iterations: int) -> Array:
    """The average table of CFR+ (Tammelin 2014), with alternating updates and quadratic averaging."""
    seats, payoffs = _matrix(form)
    matrices = payoffs, -payoffs.T.tocsr()
    regrets, totals, plans, shares = ([np.zeros(len(seat.sequences)) for seat in seats] for _ in range(4))
    for seat in (0, 1):
        _match_regrets(seats[seat], regrets[seat], shares[seat], plans[seat])
    reported = time.monotonic()
    for iteration in range(1, iterations + 1):
        for seat in (0, 1):
            _add_regrets(seats[seat], shares[seat], matrices[seat] @ plans[1 - seat], regrets[seat])
            _match_regrets(seats[seat], regrets[seat], shares[seat], plans[seat])
            totals[seat] += iteration**2 * plans[seat]
        if time.monotonic() > reported + _REPORT_SECONDS:
            log.info("CFR+: iteration %s of %s", f"{iteration:,}", f"{iterations:,}")
            reported = time.monotonic()
    return _table(form, seats, totals)


def _matrix(form: SequenceForm) -> tuple[list[Treeplex], Any]:
    """Both seats, and the first's payoffs as a sparse matrix [its sequences, the second's sequences]."""
    actions, seats, ends = form.legal.shape[1], [], []
    for seat in (0, 1):
        infos = form.order[form.seat[form.order] == seat]
        rows, moves = np.nonzero(form.legal[infos])
        sequences = np.append(form.legal.size, infos[rows] * actions + moves)
        numbers = np.zeros(form.legal.size + 1, np.int32)
        numbers[sequences] = np.arange(len(sequences))
        first = 1 + np.searchsorted(rows, np.arange(len(infos) + 1))
        seats.append(Treeplex(sequences, first, numbers[form.previous[infos]]))
        ends.append(numbers[form.ends[seat]])
    return seats, sparse.csr_array((form.payoff, tuple(ends)), tuple(len(seat.sequences) for seat in seats))


def _flows(seat: Treeplex) -> Any:
    """Sparse [1 + information states, sequences]: the empty sequence; then what leaves less what enters."""
    infos, sequences = np.arange(len(seat.first)), np.arange(len(seat.sequences))
    shape = len(infos), len(sequences)
    leaving = np.ones(len(sequences)), (np.repeat(infos, np.diff(seat.first, prepend=0)), sequences)
    entering = np.ones(len(seat.previous)), (infos[1:], seat.previous)
    return sparse.csr_array(leaving, shape) - sparse.csr_array(entering, shape)


def _table(form: SequenceForm, seats: list[Treeplex], plans: list[Array]) -> Array:
    plan = np.zeros(form.legal.size + 1)
    for seat, own in zip(seats, plans, strict=True):
        plan[seat.sequences] = own
    return behaviour(form, plan)


@kernel
def _add_regrets(seat: Treeplex, share: Array, gain: Array, regret: Array) -> None:
    """All are [sequences]. `gain`, what is won in games that end on each, gathers what follows it."""
    for info in range(len(seat.previous) - 1, -1, -1):
        mean = 0.0
        for sequence in range(seat.first[info], seat.first[info + 1]):
            mean += share[sequence] * gain[sequence]
        for sequence in range(seat.first[info], seat.first[info + 1]):
            regret[sequence] = max(regret[sequence] + gain[sequence] - mean, 0)
        gain[seat.previous[info]] += mean


@kernel
def _match_regrets(seat: Treeplex, regret: Array, share: Array, plan: Array) -> None:
    """Write each action's probability to `share`, and each sequence's to `plan`."""
    plan[0] = 1
    for info, previous in enumerate(seat.previous):
        start, end, total = seat.first[info], seat.first[info + 1], 0.0
        for sequence in range(start, end):
            total += regret[sequence]
        for sequence in range(start, end):
            share[sequence] = regret[sequence] / total if total else 1 / (end - start)
            plan[sequence] = plan[previous] * share[sequence]
