"""A near equilibrium of a factored game, by CFR+."""

import logging
import time
from typing import NamedTuple

import numpy as np

from games.common.cache import cached
from games.exact.factored import best_response, gains, reach
from games.exact.treeplex import cfr_plus_averages
from games.factorisation.form import Factorisation, factorisation_of
from games.game import Array, Game

# It stops by counts, never by a clock, so that every machine finds the same one.
_GAP = 1e-3  # of the largest payoff
_LEAST_WORK = 1e9  # sequences visited, which takes a smaller game far below that gap
_CHECKED_EVERY, _MOST_ITERATIONS = 20, 1000
_NUMBERING = 1  # of the sequences, which stored plans depend on
_REPORT_SECONDS = 10

log = logging.getLogger("selfplay")


class FactoredEquilibrium(NamedTuple):
    value: float  # the first seat's, to within the gap
    gap: float  # the exploitability that remains
    plans: tuple[Array, Array]


def factored_equilibrium(game: Game) -> FactoredEquilibrium:
    """Solved once, and kept on disk."""
    form = factorisation_of(game)
    assert form
    stored = cached("plans", f"{game.identity!r}|{_NUMBERING}", lambda: _solve(game.name, form))
    first, second = stored["responses"].tolist()  # the value lies between -second and first
    gap = max((first + second) / 2, 0.0)
    return FactoredEquilibrium((first - second) / 2, gap, (stored["first"], stored["second"]))


def _solve(name: str, form: Factorisation) -> dict[str, Array]:
    log.info("%s: solving for an equilibrium, once", name)
    seats, reported = [form.seat(seat).treeplex for seat in (0, 1)], time.monotonic()
    sequences, enough = sum(len(seat.actions) for seat in seats), _GAP * np.abs(form.payoffs).max()
    averages = cfr_plus_averages(seats, lambda seat, plan: gains(form, seat, reach(form, 1 - seat, plan)))
    for iterations in range(_CHECKED_EVERY, _MOST_ITERATIONS + 1, _CHECKED_EVERY):
        for _ in range(_CHECKED_EVERY):
            totals = next(averages)
        plans = [total / total[0] for total in totals]
        responses = [best_response(form, s, reach(form, 1 - s, plans[1 - s])).payoff for s in (0, 1)]
        if (gap := sum(responses) / 2) <= enough and iterations * sequences >= _LEAST_WORK:
            break
        if time.monotonic() > reported + _REPORT_SECONDS:
            log.info("CFR+: a gap of %.4f after %d iterations; it stops at %g", gap, iterations, enough)
            reported = time.monotonic()
    return {"first": plans[0], "second": plans[1], "responses": np.array(responses)}
