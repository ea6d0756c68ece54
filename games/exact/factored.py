"""Exact answers from a `Factorisation`.

A seat's *reach*, float64 [endings, groups], is its plan summed over each group. Its opponent's results
depend on nothing else, it is far smaller than the plan, and a mixture's is the weighted sum of its members'.
"""

from typing import NamedTuple

import numpy as np

from games.common.jit import kernel
from games.exact.treeplex import maximise, realise
from games.factorisation.form import Factorisation, Groups, Treeplex
from games.game import Array, Game
from games.rules import TERMINAL


class Response(NamedTuple):
    payoff: float  # the responder's
    plan: Array


def reach(form: Factorisation, seat: int, plan: Array) -> Array:
    return _gather(form.seat(seat).groups, plan).reshape(len(form.outcomes), -1)


def payoff_distribution(form: Factorisation, first: Array, second: Array) -> Array:
    """The probability of each of `form.payoffs`, from the two seats' reaches."""
    return form.chance * _distribution(form.outcomes, len(form.payoffs), first, second)


def gains(form: Factorisation, seat: int, opposing: Array) -> Array:
    """[sequences]: what `seat` wins in the games that end on each, against the opponent's reach."""
    treeplex, groups = form.seat(seat)
    gain, payoffs = np.zeros(len(treeplex.actions)), form.chance * (1 - 2 * seat) * form.payoffs
    _scatter(groups, form.outcomes.swapaxes(1, 1 + seat), payoffs, opposing, gain)
    return gain


def best_response(form: Factorisation, seat: int, opposing: Array) -> Response:
    treeplex, plan = form.seat(seat).treeplex, gains(form, seat, opposing)
    payoff = maximise(treeplex, plan)
    realise(treeplex, plan, plan)
    return Response(payoff + 0.0, plan)


def losing_line(game: Game, form: Factorisation, first: Array, second: Array, loser: int) -> list[int] | None:
    """The moves of the likeliest game between two plans that the seat `loser` loses, if it loses any."""
    lost = (form.payoffs * (1 - 2 * loser) < 0)[form.outcomes]
    plans, lasts, probs = (first, second), {}, lost.astype(np.float64)
    for seat in (1 - loser, loser):  # the winner is usually pure, which leaves few endings to look at
        wanted = probs.any(axis=2 - seat)
        lasts[seat] = _likeliest(form.seat(seat).groups, plans[seat], wanted.ravel()).reshape(wanted.shape)
        probs *= np.expand_dims(plans[seat][lasts[seat]], 2 - seat)
        probs *= np.expand_dims(lasts[seat] >= 0, 2 - seat)
    if not probs.any():
        return None
    ending, *groups = np.unravel_index(probs.argmax(), probs.shape)
    moves, actions = [], []
    for seat, group in enumerate(groups):
        opening, own = _decisions(form.seat(seat).treeplex, lasts[seat][ending, group])
        moves += form.deal(seat, opening)
        actions.append(own)
    while (turn := game.turn(game.replay(moves))[0]) != TERMINAL:
        moves.append(actions[turn].pop())
    return moves


def _decisions(seat: Treeplex, sequence: int) -> tuple[int, list[int]]:
    """A sequence's first information state, and its actions, last first."""
    info, actions = 0, []
    while sequence:
        actions.append(int(seat.actions[sequence]))
        info = int(np.searchsorted(seat.first, seat.first.dtype.type(sequence), side="right")) - 1
        sequence = seat.previous[info]
    return info, actions


@kernel
def _gather(groups: Groups, plan: Array) -> Array:
    sums = np.empty(len(groups.first) - 1)
    for group in range(len(sums)):
        total = 0.0
        for item in range(groups.first[group], groups.first[group + 1]):
            total += plan[np.uint32(groups.sequences[np.uint64(item)])]
        sums[group] = total
    return sums


@kernel
def _scatter(groups: Groups, outcomes: Array, payoffs: Array, opposing: Array, gain: Array) -> None:
    endings, own, others = outcomes.shape
    for ending in range(endings):
        for group in range(own):
            value, number = 0.0, ending * own + group
            for other in range(others):
                value += payoffs[outcomes[ending, group, other]] * opposing[ending, other]
            if value:
                for item in range(groups.first[number], groups.first[number + 1]):
                    gain[np.uint32(groups.sequences[np.uint64(item)])] += value


@kernel
def _distribution(outcomes: Array, count: int, first: Array, second: Array) -> Array:
    probs = np.zeros((len(outcomes) // 1024 + 1, count))  # one running sum of millions would lose digits
    for ending, row, column in np.ndindex(outcomes.shape):
        probs[ending // 1024, outcomes[ending, row, column]] += first[ending, row] * second[ending, column]
    return probs.sum(axis=0)  # type: ignore[no-any-return]


@kernel
def _likeliest(groups: Groups, plan: Array, wanted: Array) -> Array:
    """Of each wanted group, the likeliest sequence; -1 if the plan plays none."""
    found = np.full(len(wanted), -1)
    for group in np.flatnonzero(wanted):
        best = 0.0
        for item in range(groups.first[group], groups.first[group + 1]):
            if plan[groups.sequences[item]] > best:
                found[group], best = groups.sequences[item], plan[groups.sequences[item]]
    return found
