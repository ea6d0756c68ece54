"""Curves over generations, laid out for SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from games.lazy import Deferred
from league.rating.standings import Standing, Standings
from league.reporting.formatting import figure, percent
from league.reporting.tables import LOWER_BOUND, NASH_CONV, RANDOM_PLAY, is_share, minimax_first, title_of

if TYPE_CHECKING:
    from matplotlib import ticker
else:
    ticker = Deferred("matplotlib.ticker")

LEFT, RIGHT, TOP, BOTTOM = 52, 508, 10, 222  # of the plot, in a picture of 520 by 250

_MARKED = 50  # a longer curve has no dots
_LEVELS = 4  # baselines drawn across the Elo chart
_BASELINES = 4  # that get a chart of their own
MIXTURE, _MIXTURE_COLOUR = "Nash mixture", 8
_LOG_SPAN = 15  # figures further apart than this factor get a logarithmic axis

Point = tuple[int, float, float, float]  # generation, value, low, high
Ticks = list[tuple[float, str]]  # position, label


class Series(NamedTuple):
    agent: str
    colour: int
    line: str  # as SVG's `points`
    band: str  # likewise; empty if all is exact
    dots: list[tuple[float, float, str]]  # x, y, description


class Chart(NamedTuple):
    title: str
    note: str
    across: Ticks
    up: Ticks
    levels: Ticks  # dashed lines for comparison
    curves: list[Series]


def charts(standings: Standings, members: list[Standing], baselines: list[Standing]) -> list[Chart]:
    members = sorted(members, key=lambda member: member.generation or 0)
    agents = list(dict.fromkeys(member.agent for member in standings.members.values()))
    last = max(standings.generation.values())

    def curves(
        value: Callable[[Standing], float | None],
        band: Callable[[Standing], tuple[float | None, float | None]] = lambda _: (None, None),
    ) -> dict[str, list[Point]]:
        found: dict[str, list[Point]] = {agent: [] for agent in agents}
        for m in members:
            if (y := value(m)) is not None and m.agent and m.generation:
                low, high = (y if end is None else end for end in band(m))
                found[m.agent].append((m.generation, y, low, high))
        return found

    def against(name: str) -> Chart | None:
        scores = curves(lambda m: m.against.get(name), lambda m: m.against_intervals.get(name, (None, None)))
        note = "with 95% intervals" if any(name in m.against_intervals for m in members) else "exact"
        return _chart(f"Score against {name}", note, scores, last, {"level": 0.5}, share=True)

    def payoff(name: str) -> Chart | None:
        payoffs = curves(lambda m: m.against_payoffs.get(name))
        return _chart(f"Payoff against {name}", "its own mean", payoffs, last, {})

    def measure(name: str) -> dict[str, list[Point]]:
        return curves(lambda m: standings.members[m.name].measures.get(name))

    latest = {name: value for m in standings.members.values() for name, value in m.measures.items()}

    def random_play(name: str) -> dict[str, float]:
        return {"random": latest[name + RANDOM_PLAY]} if name + RANDOM_PLAY in latest else {}

    levels = {baseline.name: baseline.elo or 0.0 for baseline in baselines[:_LEVELS]}
    sampled = any(member.elo_low is not None for member in members)
    fit = "the current fit" + (", with 95% intervals" if sampled else ", of exact results")
    exploitability = curves(lambda m: m.exploitability if m.nash_conv is None else None)
    exploitability[MIXTURE] = [(at, y, y, y) for at, y in standings.mixture_exploitability.items()]
    opponents = minimax_first(baseline.name for baseline in baselines)[:_BASELINES]
    found = [
        _chart("Exploitability", "exact; lower is better", exploitability, last, {}, log=True),
        _chart(NASH_CONV, "exact; 0 is an equilibrium", curves(lambda m: m.nash_conv), last, {}, log=True),
        _chart("Elo", fit, curves(lambda m: m.elo, lambda m: (m.elo_low, m.elo_high)), last, levels),
        *map(against, opponents),
        *map(payoff, opponents if standings.teams else ()),
        _chart(
            LOWER_BOUND, "from trained exploiters", curves(lambda m: m.exploitability_lower_bound), last, {}
        ),
        _chart("Score", "the mean payoff", curves(lambda m: m.score), last, random_play("score")),
        *(
            _chart(title_of(name), "", measure(name), last, random_play(name), share=is_share(name))
            for name in latest
            if not name.endswith(RANDOM_PLAY)
            and any(m.measures.get(name) for m in standings.members.values())
        ),
    ]
    return [chart for chart in found if chart]


def _chart(
    title: str,
    note: str,
    series: dict[str, list[Point]],
    last: int,
    levels: dict[str, float],
    log: bool = False,
    share: bool = False,
) -> Chart | None:
    values = [y for points in series.values() for point in points for y in point[1:]]
    if not values:
        return None
    low, high = min(*values, *levels.values()), max(*values, *levels.values())
    log = log and low > 0 and high / low > _LOG_SPAN
    if log:
        powers = round_numbers(math.floor(math.log10(low)), math.ceil(math.log10(high)), whole=True)
        ticks = [10**power for power in powers]
    else:
        ticks = round_numbers(min(low, 0), max(high, 0))
    scale: Callable[[float], float] = math.log if log else float
    show = percent if share else figure
    floor, ceiling = scale(ticks[0]), scale(ticks[-1])

    def y(value: float) -> float:
        return round(BOTTOM + (TOP - BOTTOM) * (scale(value) - floor) / (ceiling - floor), 1)

    def dots(agent: str, points: list[Point]) -> Iterator[tuple[float, float, str]]:
        for generation, value, low, high in points if len(points) <= _MARKED else ():
            interval = f" ({show(low)} to {show(high)})" * (low < high)
            name = f"{agent} at {generation}" if agent == MIXTURE else f"{agent}-{generation}"
            yield across(generation, last), y(value), f"{name}: {show(value)}{interval}"

    def path(points: Sequence[Point], column: int) -> str:
        return " ".join(f"{across(point[0], last)},{y(point[column])}" for point in points)

    return Chart(
        title,
        note + "; logarithmic" * log,
        generation_ticks(last),
        [(y(tick), f"{100 * tick:g}%" if share else figure(tick)) for tick in ticks],
        _apart([(y(value), name) for name, value in levels.items()]),
        [
            Series(
                agent,
                _MIXTURE_COLOUR if agent == MIXTURE else colour,
                path(points, 1),
                f"{path(points, 2)} {path(points[::-1], 3)}" if any(p[2] < p[3] for p in points) else "",
                list(dots(agent, points)),
            )
            for colour, (agent, points) in enumerate(series.items())
            if points
        ],
    )


def across(generation: float, last: int) -> float:
    return round(LEFT + (RIGHT - LEFT) * generation / last, 1)


def generation_ticks(last: int) -> Ticks:
    ticks = [tick for tick in round_numbers(0, last, whole=True) if tick <= last]
    return [(across(tick, last), f"{tick:,.0f}") for tick in ticks]


def round_numbers(low: float, high: float, whole: bool = False) -> list[float]:
    """Up to eight, evenly spaced, from `low` or below to `high` or above."""
    locator = ticker.MaxNLocator(nbins=6, steps=[1, 2, 5, 10], integer=whole)
    return list(map(float, locator.tick_values(low, high if high > low else low + 1)))


def _apart(levels: Ticks) -> Ticks:
    """Without those whose label would overprint an earlier one's."""
    kept: Ticks = []
    for height, name in levels:
        if all(abs(height - other) > 12 for other, _ in kept):
            kept.append((height, name))
    return kept
