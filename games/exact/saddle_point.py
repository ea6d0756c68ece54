"""Equilibria of games with hidden information: the saddle point of the sequence form's payoff matrix."""

import logging
import time
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from games.compilation.sequences import SequenceForm
from games.exact.sequence_form import behaviour
from games.exact.treeplex import cfr_plus_averages
from games.factorisation.form import Treeplex
from games.game import Array

_REPORT_SECONDS = 10

log = logging.getLogger("selfplay")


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
    return _table(form, [result.x[:plans], -result.ineqlin.marginals]) if result.success else None


def cfr_plus(form: SequenceForm, iterations: int) -> Array:
    """The average table of CFR+, after at least one iteration."""
    seats, payoffs = _matrix(form)
    matrices = payoffs, -payoffs.T.tocsr()
    averages, reported = cfr_plus_averages(seats, lambda seat, plan: matrices[seat] @ plan), time.monotonic()
    for iteration in range(1, iterations + 1):
        totals = next(averages)
        if time.monotonic() > reported + _REPORT_SECONDS:
            log.info("CFR+: iteration %s of %s", f"{iteration:,}", f"{iterations:,}")
            reported = time.monotonic()
    return _table(form, totals)


def _matrix(form: SequenceForm) -> tuple[list[Treeplex], Any]:
    """Both seats, and the first's payoffs as a sparse matrix [its sequences, the second's sequences]."""
    seats, ends = [], []
    for seat in (0, 1):
        infos, sequences = _own(form, seat)
        numbers = np.zeros(form.legal.size + 1, np.int32)
        numbers[sequences] = np.arange(len(sequences))
        first = np.cumsum(np.append(1, form.legal[infos].sum(axis=1)))
        seats.append(Treeplex(first, numbers[form.previous[infos]], sequences % form.legal.shape[1]))
        ends.append(numbers[form.ends[seat]])
    return seats, sparse.csr_array((form.payoff, tuple(ends)), tuple(len(seat.actions) for seat in seats))


def _own(form: SequenceForm, seat: int) -> tuple[Array, Array]:
    """A seat's information states and legal sequences, in its treeplex's order."""
    infos = form.order[form.seat[form.order] == seat]
    rows, moves = np.nonzero(form.legal[infos])
    return infos, np.append(form.legal.size, infos[rows] * form.legal.shape[1] + moves)


def _flows(seat: Treeplex) -> Any:
    """Sparse [1 + information states, sequences]: the empty sequence; then what leaves less what enters."""
    infos, sequences = np.arange(len(seat.first)), np.arange(len(seat.actions))
    shape = len(infos), len(sequences)
    leaving = np.ones(len(sequences)), (np.repeat(infos, np.diff(seat.first, prepend=0)), sequences)
    entering = np.ones(len(seat.previous)), (infos[1:], seat.previous)
    return sparse.csr_array(leaving, shape) - sparse.csr_array(entering, shape)


def _table(form: SequenceForm, plans: list[Array]) -> Array:
    plan = np.zeros(form.legal.size + 1)
    for seat, own in enumerate(plans):
        plan[_own(form, seat)[1]] = own
    return behaviour(form, plan)
