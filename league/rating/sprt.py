"""The generalised sequential probability ratio test (Wald 1945) on pairs of games, as in Fishtest.

Each hypothesis fixes the score and nothing else, and the likelihood is maximised over what it leaves open.
That covers draws and unfair openings, and it bounds what one pair can prove, however alike the results are.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from statistics import NormalDist
from typing import Literal

import numpy as np

from games.errors import UserError
from games.game import Array
from league.rating.contests import HANDS
from league.rating.elo import POINTS

Decision = Literal["pass", "fail", "undecided"]

_MOST_ELO = 1000
_PAIR_SCORES = np.linspace(0, 1, 5)  # two losses, a loss and a draw, ..., two wins
_UNSEEN = 1e-9  # the share of a pair's score that has not come up, so that a hypothesis may still use it


@dataclass(frozen=True, kw_only=True)
class Sprt:
    """Whether a player is `elo1` points stronger than its opponent, or only `elo0`."""

    elo0: float = 0.0
    elo1: float = 20.0
    alpha: float = 0.05  # the chance of passing a player that is `elo0` stronger
    beta: float = 0.05  # the chance of failing one that is `elo1` stronger
    max_games: int | None = None  # by default 20,000, or a million where payoffs are graded

    def __post_init__(self) -> None:
        for name in ("elo0", "elo1"):
            if not (isinstance(elo := getattr(self, name), Real) and -_MOST_ELO <= float(elo) <= _MOST_ELO):
                raise UserError(f"{name} is an Elo difference from -{_MOST_ELO} to {_MOST_ELO}, not {elo!r}")
        if self.elo0 >= self.elo1:
            raise UserError(f"elo0 must be below elo1, and they are {self.elo0:g} and {self.elo1:g}")
        for name in ("alpha", "beta"):
            if not (isinstance(rate := getattr(self, name), Real) and 0 < float(rate) < 0.5):
                raise UserError(f"{name} is an error rate above 0 and below 0.5, such as 0.05, not {rate!r}")
        if self.max_games is not None and not (isinstance(self.max_games, Integral) and self.max_games >= 2):
            raise UserError(f"max_games is a whole number from 2, not {self.max_games!r}")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the player fails, and passes."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, payoffs: Array, contests: float, graded: bool) -> float:
        """The log-likelihood ratio of `elo1` to `elo0`. The player's `payoffs` [pairs, 2] are worth so
        many independent `contests`.
        """
        likelihood, pairs = (_normal, contests * HANDS / 2) if graded else (_pentanomial, contests / 2)
        null, alternative = (likelihood(payoffs, expected_score(elo)) for elo in (self.elo0, self.elo1))
        return pairs * (alternative - null)

    def decide(self, llr: float) -> Decision:
        lower, upper = self.bounds
        return "fail" if llr <= lower else "pass" if llr >= upper else "undecided"

    def decide_exactly(self, score: float) -> Decision:
        """Between the hypotheses either answer is allowed, so the nearer one is given."""
        return "pass" if score >= expected_score((self.elo0 + self.elo1) / 2) - 1e-12 else "fail"


def expected_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / POINTS))


def _pentanomial(payoffs: Array, score: float) -> float:
    """The greatest log-likelihood per pair, less a constant, of any five probabilities with this mean."""
    from scipy.optimize import brentq

    counts = np.bincount((1 + np.sign(payoffs)).sum(axis=1).astype(int), minlength=len(_PAIR_SCORES))
    shares, gaps = np.maximum(counts / len(payoffs), _UNSEEN), _PAIR_SCORES - score
    # They are shares / (1 + multiplier * gaps), for the Lagrange multiplier that gives them the mean.
    limits = -(1 - 1e-14) / gaps[[-1, 0]]
    multiplier = brentq(lambda value: shares @ (gaps / (1 + value * gaps)), *limits)
    return -float(shares @ np.log1p(multiplier * gaps))


def _normal(payoffs: Array, score: float) -> float:
    """Likewise, of any normal law of a pair's payoff under which a contest is won so often.

    A contest's total is close to normal, so the score fixes the ratio of the mean to the standard deviation.
    """
    totals, ratio = payoffs.sum(axis=1), NormalDist().inv_cdf(score) / math.sqrt(HANDS / 2)
    size = math.sqrt(np.square(totals).mean())
    pull = ratio * float(totals.mean()) / size if size else 0.0
    precision = (pull + math.sqrt(pull**2 + 4)) / 2  # 1 / the likeliest deviation, in units of `size`
    return math.log(precision) - precision**2 / 2 + pull * precision - ratio**2 / 2
