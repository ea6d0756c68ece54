"""Contests: one game or, where payoffs are graded, 100 hands in all seats, won on total payoff.

At a table, each contest is one against every other side.
"""

import math
from fractions import Fraction
from statistics import NormalDist, fmean

import numpy as np

from games.game import Array
from league.rating.intervals import mean_interval, score_interval

HANDS = 100
_ROUNDING = 1e-9  # of the largest margin
_GRID = 1 << 11  # steps across the payoffs' range


def _hands_in_each(seats: int) -> int:
    return -(-HANDS // seats)


def _placings(margins: Array) -> Array:
    """From margins [..., rivals]: 1 for finishing ahead of them all, down to -1 for finishing last."""
    return np.asarray(np.sign(margins).sum(axis=-1) / margins.shape[-1])


def contest_score(margins: Array, probs: Array, graded: bool) -> float:
    """The chance of winning a contest, a draw counting half.

    `margins` [seats, outcomes, rivals] are the player's leads in each seat, for which a zero-sum game's
    payoffs [2, outcomes] may stand. `probs` are [seats, outcomes].
    """
    margins, seats = np.atleast_3d(margins), len(probs)
    if not graded:
        return float((probs * (1 + _placings(margins))).sum() / (2 * seats))
    return fmean([_score_of_hands(margins[..., rival], probs) for rival in range(margins.shape[-1])])


def _score_of_hands(payoffs: Array, probs: Array) -> float:
    """The chance that the sum of all hands is above 0, from arrays [seats, outcomes]."""
    possible, seats, hands = probs > 0, len(probs), _hands_in_each(len(probs))
    worst = np.where(possible, payoffs, np.inf).min(axis=1).sum()
    best = np.where(possible, payoffs, -np.inf).max(axis=1).sum()
    rounding = _ROUNDING * np.abs(payoffs[possible]).max()
    if worst > rounding or best < -rounding:
        return float(worst > rounding)
    if best - worst <= rounding:
        return 0.5
    steps = np.where(possible, payoffs, 0) / _unit(np.unique(np.abs(payoffs[possible])))
    steps = np.where(np.abs(steps - steps.round()) < 1e-6, steps.round(), steps)
    size = 1 << int(2 * seats * hands * (np.abs(steps).max() + 1)).bit_length()
    spectrum = np.ones(size // 2 + 1, complex)
    for seat_steps, seat_probs in zip(steps, probs, strict=True):
        # A payoff between two grid points is shared between them, which keeps its mean.
        below = np.floor(seat_steps).astype(int)
        upper = seat_probs * (seat_steps - below)
        hand = np.bincount(below % size, seat_probs - upper, size) + np.bincount(
            (below + 1) % size, upper, size
        )
        spectrum *= np.fft.rfft(hand) ** hands
    totals = np.fft.irfft(spectrum, size)
    return float(np.clip(totals[0] / 2 + totals[1 : size // 2].sum(), 0, 1))


def contest_evidence(
    margins: Array, independent: float, score: float, graded: bool, scalar: bool
) -> tuple[float, tuple[float, float]]:
    """A sample's weight in the ratings, in contests, and the 95% interval of its score.

    `margins` are [seats, openings, rivals], and the openings are worth so many `independent` ones.
    """
    seats, hands = len(margins), _hands_in_each(len(margins))
    if not graded:
        scores = (1 + _placings(margins)).mean(axis=0) / 2
        return seats * independent, score_interval(scores, independent, seats)
    # Weighed as a few contests, a sample is pulled by Elo's prior further than its interval allows for.
    # Scalar games keep that weight, so that the ratings of their stored runs stay comparable.
    contests = seats * independent / (seats * hands if scalar else 1)
    leads = margins.mean(axis=0)  # [openings, rivals]
    if independent < 2 or (np.ptp(leads, axis=0) <= _ROUNDING * np.abs(margins).max()).any():
        return contests, (0.0, 1.0)
    # A contest's total is close to normal, so a rival's score follows from the lead's mean over its spread.
    spreads = leads.std(axis=0, ddof=1)
    effects, errors = leads.mean(axis=0) / spreads, (leads - leads.mean(axis=0)) / spreads
    if not scalar:
        errors = errors - effects * (errors**2 - 1) / 2  # the spread's own error, by the delta method
    slopes = np.exp(hands * (np.min(effects**2) - effects**2) / 2)
    low, high = mean_interval(errors @ slopes / slopes.sum(), independent) or (-math.inf, math.inf)
    low, high = (fmean(map(NormalDist().cdf, (effects + error) * hands**0.5)) for error in (low, high))
    return contests, (min(score, low), max(score, high))


def _unit(sizes: Array) -> float:
    """The largest amount of which all sizes are multiples, or failing that a fine grid's step."""
    largest, steps = float(sizes[-1]), 1
    for size in sizes.tolist():
        ratio = Fraction(size / largest).limit_denominator(_GRID)
        steps = math.lcm(steps, ratio.denominator)
        if steps > _GRID or abs(ratio - size / largest) > 1e-12:
            return largest / _GRID
    return largest / steps
