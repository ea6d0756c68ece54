"""Whether a run is still improving, by a line through the latest half of its generations.

It reads only what was recorded, and never the current fit, so a resumed run gets the same answer.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from games.game import Array
from league.rating.cycles import find_cycles
from league.rating.standings import EXPLOITABILITY_TIE, Standings, are_measured, due_members, is_equilibrium
from league.storage.records import Member

Direction = Literal["improving", "flat", "cycling", "worsening", "unknown"]
Measure = Literal["exploitability", "mixture_exploitability", "nash_conv", "score", "elo"]

FEWEST_GENERATIONS = 5  # in a line
_FEWEST_FOR_PLATEAU = 10
_BATCHES = 10  # of neighbouring generations, whose means are closer to independent than they are
_RISK, _PLATEAU_RISK = 0.025, 0.005  # one-sided; the second is taken again after every generation
_SMALL_ELO, _SMALL_SHARE = 20.0, 0.05  # a gain that does not matter: in points, and of any other measure
_SEARCHED_FOR_CYCLES = 32  # of the latest members


@dataclass(frozen=True)
class Trend:
    direction: Direction
    measure: Measure
    first: int  # the generations that it describes
    last: int
    change: float | None = None  # along the line; a share of exploitability or NashConv. None without a line
    interval: tuple[float, float] | None = None  # 95%, of `change`


class _Line(NamedTuple):
    """Of values in which more is better: exploitability is turned into minus its logarithm."""

    gain: float  # from the first generation to the last
    error: float  # the gain's standard error
    freedom: int  # its degrees
    scatter: float  # of single generations about the line
    small: float  # a gain that does not matter

    def bounds(self, risk: float) -> tuple[float, float]:
        margin = student_quantile(1 - risk, self.freedom) * self.error
        return self.gain - margin, self.gain + margin

    def direction(self) -> Direction:
        low, high = self.bounds(_RISK)
        if low > 0 and self.gain > self.small:
            return "improving"
        if high < 0 and self.gain < -self.small:
            return "worsening"
        slight = abs(self.gain) <= max(self.small, self.scatter)
        return "flat" if slight and max(high, -low) <= 2 * (self.small + self.scatter) else "unknown"


class _Curve(NamedTuple):
    measure: Measure
    generations: Array  # [points], ascending
    values: Array  # [points]

    @property
    def window(self) -> slice:
        return slice(-max(len(self.values) // 2, FEWEST_GENERATIONS), None)

    @property
    def logarithmic(self) -> bool:
        return self.measure not in ("score", "elo")

    @property
    def perfect(self) -> bool:
        return self.logarithmic and round(self.values[-1], EXPLOITABILITY_TIE) <= 0

    def line(self) -> _Line:
        values, small = self.values, _SMALL_ELO
        if self.logarithmic:  # with a floor, since some generations may be at 0
            values, small = -np.log(values.clip(1e-6 * values.max())), -math.log1p(-_SMALL_SHARE)
        elif self.measure == "score":
            small = _SMALL_SHARE * float(np.abs(values).max())
        return _fit(self.generations[self.window], values[self.window], small)


def trend(standings: Standings) -> Trend:
    """That of the main agents, unless only the Nash mixture improves, and is less exploitable than they."""
    own, *others = (_trend(standings, curve) for curve in _curves(standings))
    return next((each for each in (own, *others) if each.direction == "improving"), own)


def has_plateaued(standings: Standings) -> bool:
    """Whether further gains are ruled out firmly enough to ask after every generation."""
    own, *others = _curves(standings)
    return own.perfect or all(_has_plateaued(standings, curve) for curve in (own, *others))


def student_quantile(probability: float, freedom: int) -> float:
    """Close from 3 degrees of freedom. Importing scipy's would double the time that `standings` takes."""
    normal = NormalDist().inv_cdf(probability)
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def _trend(standings: Standings, curve: _Curve) -> Trend:
    first, last = map(int, curve.generations[curve.window][[0, -1]])
    if curve.perfect or len(curve.values) < FEWEST_GENERATIONS:
        return Trend("flat" if curve.perfect else "unknown", curve.measure, first, last)
    line = curve.line()
    direction = line.direction()
    if _goes_round(standings, curve) or (direction in ("flat", "unknown") and _has_cycle(standings, first)):
        direction = "cycling"
    change, *ends = (
        math.expm1(-gain) if curve.logarithmic else gain for gain in (line.gain, *line.bounds(_RISK))
    )
    return Trend(direction, curve.measure, first, last, change + 0.0, (min(ends), max(ends)))


def _has_plateaued(standings: Standings, curve: _Curve) -> bool:
    if curve.perfect or len(curve.values[curve.window]) < _FEWEST_FOR_PLATEAU:
        return curve.perfect
    line = curve.line()
    return line.bounds(_PLATEAU_RISK)[1] <= line.small + line.scatter or _goes_round(standings, curve)


def _curves(standings: Standings) -> Iterator[_Curve]:
    """Each generation's best main member, and then the mixture if it is now less exploitable than any was."""
    mains = [member for member in standings.members.values() if member.role == "main"]
    measure = _measure(standings, mains)
    if exact := measure in ("exploitability", "nash_conv"):
        mains = due_members(mains)
    best, better = dict[int, float](), min if exact else max
    for member in mains:
        generation, value = standings.generation[member.name], getattr(member, measure) or 0.0
        best[generation] = better(value, best.get(generation, value))
    yield _curve(measure, best)
    mixture = standings.mixture.exploitability if standings.mixture else None
    if exact and mixture is not None and mixture < min(best.values()):
        yield _curve("mixture_exploitability", standings.mixture_exploitability)


def _measure(standings: Standings, mains: list[Member]) -> Measure:
    """NashConv cannot tell one equilibrium from a better one, so once it is 0 the ratings take over."""
    if not are_measured(mains):
        return "elo" if mains[0].score is None else "score"
    due, born = due_members(mains), standings.generation
    if due[-1].nash_conv is None:
        return "exploitability"
    latest = (member for member in due if born[member.name] == born[due[-1].name])
    return "elo" if any(map(is_equilibrium, latest)) else "nash_conv"


def _curve(measure: Measure, values: Mapping[int, float]) -> _Curve:
    return _Curve(measure, np.fromiter(values, int), np.fromiter(values.values(), float))


def _fit(generations: Array, values: Array, small: float) -> _Line:
    """Least squares, on batch means."""
    position = (generations - generations[0]) / (generations[-1] - generations[0])
    batches = min(len(values), _BATCHES)
    batch = np.arange(len(values)) * batches // len(values)
    sizes = np.bincount(batch)
    x, y = position - position.mean(), values - values.mean()
    mean_x, mean_y = (np.bincount(batch, each) / sizes for each in (x, y))
    spread = sizes @ mean_x**2
    gain = sizes @ (mean_x * mean_y) / spread
    error = math.sqrt(sizes @ (mean_y - gain * mean_x) ** 2 / (batches - 2) / spread)
    return _Line(float(gain), error, batches - 2, float((y - gain * x).std(ddof=2)), small)


def _goes_round(standings: Standings, curve: _Curve) -> bool:
    """Elo can climb for ever while each member beats the last. Losing to far older ones gives that away."""
    first, last = curve.generations[curve.window][[0, -1]]
    return curve.measure == "elo" and _has_cycle(standings, (first + last) // 2, older=last - first)


def _has_cycle(standings: Standings, since: int, older: int = 0) -> bool:
    """Among main members, through one from `since` on that loses to one `older` generations or more back."""
    mains: dict[str, Member] = {}
    for member in reversed(standings.members.values()):
        if member.role == "main" and (len(mains) < _SEARCHED_FOR_CYCLES or member.hash in standings.nash):
            mains[member.hash] = member
    born = {hash: standings.generation[member.name] for hash, member in mains.items()}
    return bool(
        find_cycles(
            pairing
            for player in born
            for rival, pairing in standings.results(player).items()
            if rival in born and pairing.player == player
            if pairing.score > 0.5 or (born[player] >= since and born[player] - born[rival] >= older)
        )
    )
