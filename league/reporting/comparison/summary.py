"""What the seeds of each group say: their curves, and means with intervals at equal budgets."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from games.errors import UserError, unknown
from league.rating.intervals import mean_interval
from league.rating.logged import with_comparable_elo
from league.reporting.comparison.differences import Difference, differences
from league.reporting.comparison.groups import Group, by_game, group, relabel, with_mixtures
from league.reporting.comparison.labels import OMITTED
from league.reporting.comparison.trials import Trial
from league.reporting.formatting import NO_GUARANTEE, withheld
from league.storage.lineage import inherited
from league.storage.records import Generation, Inherited, Manifest

NASH = "exploitability/nash"  # of the run's Nash mixture, as MLflow calls it
EXACT = (NASH, "exploitability", "nash_conv")

_PREFERRED = ("score", "nash_conv", "exploitability", "elo")  # a cooperative game has the first three
_CAVEATS = {
    "elo": "Each run rates its own league, so Elo compares across runs only through `random` at 0. "
    "`selfplay arena` plays their members against each other.",
    "exploitability_lower_bound": "A lower bound shows what one exploiter found, so a lower figure "
    "need not mean a less exploitable member.",
}


class Point(NamedTuple):
    generation: int
    games: int
    seconds: float
    value: float

    def along(self, x: str) -> float:
        return float(getattr(self, x))


@dataclass(frozen=True)
class Curve:
    trial: Trial
    points: list[Point]  # of the generations in which the metric was measured
    inherited: Inherited | None  # through `start`, and counted in the points; None if it is not known
    end: Point | None  # how far the run got


@dataclass(frozen=True)
class Estimate:
    """Means over seeds, of the value and of where it was measured."""

    seeds: list[int]
    values: list[float]
    mean: float
    low: float | None  # Student's 95% interval; None for one seed, or for seeds that all agree
    high: float | None
    generation: float
    games: float
    seconds: float


@dataclass(frozen=True)
class Result:
    group: Group
    curves: list[Curve]
    final: Estimate | None  # of the finished seeds
    at_budget: Estimate | None  # of all the seeds that got that far

    @property
    def plays(self) -> bool:
        """False for a learner that works on the exact tree."""
        return _plays(self.curves)


@dataclass(frozen=True)
class Comparison:
    """The groups of one game."""

    game: str
    metric: str
    x: str  # games, seconds or generation
    budget: float | None  # along `x`; None where the final values are at one budget already
    results: list[Result]
    notes: list[str]

    @cached_property
    def differences(self) -> list[Difference]:
        """Of the values within the budget if there is one, since more training is no merit of a method."""
        estimates = {r.group.label: r.final if self.budget is None else r.at_budget for r in self.results}
        return differences({label: each.values if each else [] for label, each in estimates.items()})

    def document(self) -> dict[str, Any]:
        groups = [
            {
                "label": result.group.label,
                "settings": result.group.settings,
                "final": result.final and asdict(result.final),
                "at_budget": result.at_budget and asdict(result.at_budget),
                "runs": [
                    {
                        **curve.trial.document(),
                        "inherited": curve.inherited and asdict(curve.inherited),
                        "curve": [point._asdict() for point in curve.points],
                    }
                    for curve in result.curves
                ],
                "repeats": [trial.document() for trial in result.group.repeats],
            }
            for result in self.results
        ]
        fields = {"game": self.game, "metric": self.metric, "x": self.x, "budget": self.budget}
        tested = [asdict(each) for each in self.differences]
        return {**fields, "groups": groups, "differences": tested, "notes": self.notes}


def compare(
    trials: Sequence[Trial],
    metric: str | None = None,
    x: str | None = None,
    budget: float | None = None,
    labels: Sequence[str] = (),
    mixtures: Sequence[str] = (),
) -> list[Comparison]:
    """One comparison for each game, since no figure carries over from one game to another."""
    if mixtures and (metric := metric or "exploitability") != "exploitability":
        raise UserError(f"--mixture compares exploitability, so it cannot go with --metric {metric}")
    known = {name for trial in trials for name in _measured(trial)}
    if metric is not None and known and metric not in known:
        raise UserError(f"none of these runs has measured that: {unknown('metric', metric, known)}")
    games = by_game(trials)
    names = [same[0].manifest.game.name for same in games]
    titles = [
        n if names.count(n) == 1 else str(g[0].manifest.game) for n, g in zip(names, games, strict=True)
    ]
    axes = [x or _default_axis(same) for same in games]
    groups = [group(same, timed=axis == "seconds") for same, axis in zip(games, axes, strict=True)]
    return [
        _compare(title, own, metric, axis, budget)
        for title, own, axis in zip(
            titles, with_mixtures(relabel(groups, labels), mixtures), axes, strict=True
        )
    ]


def _default_axis(trials: list[Trial]) -> str:
    games = [trial.history[-1].games for trial in trials if trial.history]
    return "seconds" if games and not any(games) else "games"


def _compare(game: str, groups: list[Group], metric: str | None, x: str, budget: float | None) -> Comparison:
    begun = [trial for each in groups for trial in (*each.trials, *each.repeats) if trial.history]
    metric = metric or next((name for name in _PREFERRED if all(name in _measured(t) for t in begun)), "elo")
    curves = [[_curve(trial, NASH if each.mixture else metric) for trial in each.trials] for each in groups]
    if budget is None:
        budget = _common_budget([own for own in curves if x != "games" or _plays(own)], x)
    results = [
        Result(each, own, _final(own), None if budget is None else _at(own, x, budget))
        for each, own in zip(groups, curves, strict=True)
    ]
    notes = [note for result in results for note in _notes(result, metric, x)]
    if any(OMITTED in each.label for each in groups):
        notes.append(f"A label with {OMITTED} leaves out some of the settings that differ.")
    if metric == "elo" and len({_long_opening(trial.manifest) for trial in begun}) > 1:
        notes.append(
            "These runs' rating games have openings of different lengths, which changes Elo's scale."
        )
    manifest = groups[0].trials[0].manifest
    if manifest.teams and metric in EXACT:
        notes.append(NO_GUARANTEE)
    if manifest.inexact:
        notes.append(withheld(manifest.inexact))
    return Comparison(
        game, metric, x, budget, results, notes + ([_CAVEATS[metric]] if metric in _CAVEATS else [])
    )


def _long_opening(manifest: Manifest) -> int | None:
    """None where 0.1.0, which kept no record of it, may have played the same."""
    return None if manifest.opening_moves in (0, 2) else manifest.opening_moves


def _values(record: Generation) -> dict[str, float]:
    """The first main agent's, and the mixture's."""
    member = record.members[0]
    values = {name: getattr(member, name) for name in _PREFERRED}
    values["exploitability_lower_bound"] = member.lower_bound and member.lower_bound.value
    values[NASH] = record.mixture and record.mixture.exploitability
    return {name: value for name, value in (values | member.measures).items() if value is not None}


def _measured(trial: Trial) -> set[str]:
    return {name for record in trial.history for name in _values(record)}


def _curve(trial: Trial, metric: str) -> Curve:
    history = with_comparable_elo(trial.history) if metric == "elo" else trial.history
    before = inherited(trial.manifest)
    games, seconds = (before.games, before.seconds) if before else (0, 0.0)
    places = [(record.generation, games + record.games, seconds + record.seconds) for record in history]
    values = (_values(record).get(metric) for record in history)
    points = [Point(*place, value) for place, value in zip(places, values, strict=True) if value is not None]
    return Curve(trial, points, before, Point(*places[-1], math.nan) if places else None)


def _plays(curves: list[Curve]) -> bool:
    ends = [curve.end for curve in curves if curve.end]
    return not ends or any(end.games for end in ends)


def _finished(curves: list[Curve]) -> list[Curve]:
    return [curve for curve in curves if curve.trial.state == "finished" and curve.points]


def _cut(curves: list[Curve]) -> int | None:
    """The last generation that all have, if some went further. Runs stopped by one clock count as equal."""
    lengths = {len(curve.trial.history) for curve in curves}
    limits = {(c.trial.manifest.config["time"], c.trial.manifest.config["generations"]) for c in curves}
    one_clock = len(limits) == 1 and all(time for time, _ in limits)
    return min(lengths) if len(lengths) > 1 and not one_clock else None


def _final(curves: list[Curve]) -> Estimate | None:
    finished = _finished(curves)
    return _at(finished, "generation", cut) if (cut := _cut(finished)) else _estimate(finished)


def _common_budget(groups: list[list[Curve]], x: str) -> float | None:
    """As far as every finished seed went, if there are groups to compare and they end in different places."""
    ends = [own for curves in groups if (own := {_extent(curve, x) for curve in _finished(curves)})]
    distinct = {end for own in ends for end in own}
    # A run that inherits its start may begin after another has ended.
    begun = max(
        (c.points[0].along(x) for curves in groups for c in _finished(curves) if _is_warm(c)), default=0
    )
    return min(distinct) if len(ends) > 1 and len(distinct) > 1 and min(distinct) >= begun else None


def _is_warm(curve: Curve) -> bool:
    return bool(curve.inherited and curve.inherited.seconds)


def _extent(curve: Curve, x: str) -> float:
    return curve.end.along(x) if curve.end else 0.0


def _at(curves: list[Curve], x: str, budget: float) -> Estimate | None:
    """Each seed's last member within the budget: nothing is interpolated, and nothing carried forward."""
    reached = [curve for curve in curves if curve.points and _extent(curve, x) >= budget]
    return _estimate([replace(c, points=[p for p in c.points if p.along(x) <= budget]) for c in reached])


def _estimate(curves: list[Curve]) -> Estimate | None:
    if not (last := {curve.trial.seed: curve.points[-1] for curve in curves if curve.points}):
        return None
    table = np.array(list(last.values()))  # [seed, field of a point]
    generation, games, seconds, mean = table.mean(axis=0).tolist()
    low, high = mean_interval(table[:, -1], len(last)) or (None, None)
    return Estimate(list(last), table[:, -1].tolist(), mean, low, high, generation, games, seconds)


def _notes(result: Result, metric: str, x: str) -> list[str]:
    label, notes = result.group.label, []
    if cut := _cut(_finished(result.curves)):
        notes.append(f"{label}: its seeds differ in length, so all are read at generation {cut}.")
    if blank := [str(c.trial.seed) for c in result.curves if c.trial.history and not c.points]:
        notes.append(f"{label}: no {metric} was measured for seed {', '.join(blank)}.")
    ended = (c for c in result.curves if c.points and c.points[-1].generation < len(c.trial.history))
    if metric in EXACT and (stale := [str(curve.trial.seed) for curve in ended]):
        kind = "mixture" if metric == NASH or result.group.mixture else "member"
        notes.append(
            f"{label}: the last {kind} of seed {', '.join(stale)} has no exact figure, so an earlier one's "
            "stands in for it."
        )
    if any(curve.inherited is None for curve in result.curves):
        notes.append(
            f"{label} starts from a member whose run cannot be found, so its games and seconds leave out "
            "that member's training."
        )
    elif games := max((curve.inherited.games for curve in result.curves if curve.inherited), default=0):
        notes.append(f"{label}: its games include {games:,} that it inherited through `start`.")
    if x == "games" and not result.plays:
        notes.append(f"{label} plays no games; compare it by time.")
    return notes + [
        f"{label}: {trial.location} ({trial.state}) repeats seed {trial.seed}, which counts once."
        for trial in result.group.repeats
    ]
