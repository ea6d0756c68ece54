"""Contests: one game or, where payoffs are graded, 100 seat-swapped hands won on total payoff."""

import math
from fractions import Fraction

import numpy as np

from games.game import Array

HANDS = 100
_GRID = 1 << 11  # steps across the payoffs' range


def contest_score(payoffs: Array, probs: Array, graded: bool) -> float:
    """The chance of winning a contest, a draw counting half.

    `payoffs` [2, outcomes] are the player's in each seat, and `probs` are of the same shape.
    """
    if not graded:
        return float((probs * (1 + np.sign(payoffs))).sum() / 4)
    possible = probs > 0
    lowest, highest = (np.where(possible, payoffs, edge * np.inf) for edge in (1, -1))
    if (worst := lowest.min(axis=1).sum()) > 0 or (best := highest.max(axis=1).sum()) < 0 or worst == best:
        return float(1 + np.sign(worst)) / 2
    steps = np.where(possible, payoffs, 0) / _unit(np.unique(np.abs(payoffs[possible])))
    steps = np.where(np.abs(steps - steps.round()) < 1e-6, steps.round(), steps)
    size = 1 << int(2 * HANDS * np.abs(steps).max() + 2 * HANDS).bit_length()
    spectrum = np.ones(size // 2 + 1, complex)
    for seat_steps, seat_probs in zip(steps, probs, strict=True):
        # A payoff between two grid points is shared between them, which keeps its mean.
        below = np.floor(seat_steps).astype(int)
        upper = seat_probs * (seat_steps - below)
        hand = np.bincount(below % size, seat_probs - upper, size) + np.bincount(
            (below + 1) % size, upper, size
        )
        spectrum *= np.fft.rfft(hand) ** (HANDS // 2)
    totals = np.fft.irfft(spectrum, size)
    return float(np.clip(totals[0] / 2 + totals[1 : size // 2].sum(), 0, 1))


def _unit(sizes: Array) -> float:
    """The largest amount of which all sizes are multiples, or failing that a fine grid's step."""
    largest, steps = float(sizes[-1]), 1
    for size in sizes.tolist():
        ratio = Fraction(size / largest).limit_denominator(_GRID)
        steps = math.lcm(steps, ratio.denominator)
        if steps > _GRID or abs(ratio - size / largest) > 1e-12:
            return largest / _GRID
    return largest / steps
