"""95% intervals for sampled results."""

import math

from games.game import Array
from league.rating.elo import Z95


def score_interval(scores: Array, independent: float, games: int = 2) -> tuple[float, float]:
    """For the mean of scores in [0, 1] that are worth `independent` samples.

    As in Agresti and Coull (1998), two wins and two losses are added, so that a clean sweep or a
    run of draws does not give an interval of no width. Where each score is the mean of more `games` than
    a pair, those weigh less, so that they widen the interval no more.
    """
    wins = 2 * (2 / games) ** 2
    total, mean = independent + 2 * wins, float(scores.mean())
    centre = (independent * mean + wins) / total
    variance = (independent * float((scores**2).mean()) + wins) / total - centre**2
    margin = Z95 * math.sqrt(variance / total)
    return max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin))


def bounded_interval(
    values: Array, independent: float, games: int, least: float, most: float
) -> tuple[float, float]:
    """As `score_interval`, for values from `least` to a greater `most`."""
    width = float(most - least)
    low, high = score_interval((values - least) / width, independent, games)
    return float(least) + width * low, float(least) + width * high


def mean_interval(values: Array, independent: float) -> tuple[float, float] | None:
    """Student's interval, for unbounded values. None if they show no spread to go by."""
    from scipy.special import stdtrit

    if independent < 2 or values.min() == values.max():
        return None
    margin = float(stdtrit(independent - 1, 0.975) * values.std(ddof=1)) / math.sqrt(independent)
    return float(values.mean()) - margin, float(values.mean()) + margin
