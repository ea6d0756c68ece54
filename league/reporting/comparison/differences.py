"""Whether groups differ by more than their seeds do: Welch's t-test of each pair, with Holm's correction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from games.game import Array

ALPHA = 0.05  # the chance of calling any pair different that is not
FEWEST_SEEDS = 3

DIFFERENT, NOT_SHOWN = "different", "no clear difference"
TOO_FEW, NO_SPREAD = "too few seeds", "no spread to test"


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    difference: float | None  # the first's mean less the second's; None if either has no value
    p: float | None  # two-sided, and corrected for the number of pairs tested; None if this one was not
    verdict: str


def differences(samples: Mapping[str, Sequence[float]]) -> list[Difference]:
    """Of every pair of groups, from each group's label and its seeds' values."""
    values = {label: np.array(sample, np.float64) for label, sample in samples.items()}
    pairs = list(combinations(values, 2))
    enough = {pair for pair in pairs if min(len(values[label]) for label in pair) >= FEWEST_SEEDS}
    raw = {(a, b): p for a, b in pairs if (a, b) in enough and (p := welch(values[a], values[b])) is not None}
    corrected = dict(zip(raw, holm(np.array(list(raw.values()))).tolist(), strict=True))
    found = []
    for a, b in pairs:
        if (p := corrected.get((a, b))) is None:
            verdict = NO_SPREAD if (a, b) in enough else TOO_FEW
        else:
            verdict = DIFFERENT if p < ALPHA else NOT_SHOWN
        gap = float(values[a].mean() - values[b].mean()) if len(values[a]) and len(values[b]) else None
        found.append(Difference(a, b, gap, p, verdict))
    return found


def welch(first: Array, second: Array) -> float | None:
    """The two-sided p-value for equal means. None if neither sample varies by more than rounding."""
    from scipy.special import stdtr

    samples = first, second
    if all(np.allclose(sample, sample[0], rtol=1e-12, atol=1e-12) for sample in samples):
        return None
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes  # of the two means
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(2 * stdtr(freedom, -abs(first.mean() - second.mean()) / math.sqrt(variances.sum())))


def holm(p: Array) -> Array:
    """[tests]: adjusted so that rejecting all below a level makes any false rejection no likelier than it."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))
