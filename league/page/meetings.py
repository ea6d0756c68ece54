"""Who beat whom in rating games, and who played whom in training."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from league.elo import Z95
from league.page.charts import BOTTOM, LEFT, RIGHT, TOP, Ticks, generation_ticks
from league.records import Generation
from league.reports import figure, percent
from league.standings import Standing, Standings

_MEMBERS_MAPPED, _BASELINES_MAPPED = 24, 6
_BARS = 50
_KINDS = 9  # of opponent that get a colour of their own
_OTHERS = "others"


class Cell(NamedTuple):
    score: float | None  # the row's contest score; None if they have not met
    description: str

    @property
    def label(self) -> int:
        """In per cent; 0 and 100 only if it is certain."""
        assert self.score is not None
        return min(max(round(100 * self.score), int(self.score > 1e-12)), 100 - (self.score < 1 - 1e-12))


class HeatMap(NamedTuple):
    columns: list[str]  # members, then baselines
    rows: dict[str, list[Cell]]
    partial: bool


class Schedule(NamedTuple):
    """One agent's training games."""

    agent: str
    games: int
    kinds: list[tuple[str, int, int, str]]  # of opponent: name, colour, games, share
    bars: list[tuple[float, float, float, float, int]]  # x, y, width, height, colour
    across: Ticks
    most_met: list[tuple[str, int]]  # members, and games


def heat_map(standings: Standings, members: list[Standing], baselines: list[Standing]) -> HeatMap:
    """Best rated first, so that a cycle shows as a loss above the diagonal."""
    # The panel's pairs have all been played, and the latest members have met each other.
    by_claim = sorted(
        members,
        key=lambda m: (not m.champion, m.nash_weight is None, -(m.nash_weight or 0), -(m.generation or 0)),
    )
    distinct: dict[str, str] = {}
    for member in by_claim:
        distinct.setdefault(standings.members[member.name].hash, member.name)
    chosen = {name: hash for hash, name in list(distinct.items())[:_MEMBERS_MAPPED]}
    rows = {member.name: chosen[member.name] for member in members if member.name in chosen}
    columns = rows | {baseline.name: baseline.name for baseline in baselines[:_BASELINES_MAPPED]}
    cells = {
        name: [
            _cell(standings, player, opponent, f"{name} against {other}")
            for other, opponent in columns.items()
        ]
        for name, player in rows.items()
    }
    return HeatMap(list(columns), cells, len(distinct) > len(chosen))


def _cell(standings: Standings, player: str, opponent: str, title: str) -> Cell:
    forward = standings.pairings.get((player, opponent))
    pairing = forward or standings.pairings.get((opponent, player))
    if pairing is None:
        return Cell(None, "" if player == opponent else f"{title}: not played")
    score, payoff = (pairing.score, pairing.payoff) if forward else (1 - pairing.score, 0 - pairing.payoff)
    margin = f"± {100 * Z95 * math.sqrt(pairing.variance):.1f}" if pairing.variance else "exactly"
    return Cell(score, f"{title}: {percent(score)} {margin}, payoff {figure(round(payoff, 12) + 0.0)}")


def schedules(records: Sequence[Generation], standings: Standings) -> list[Schedule]:
    live = {agent for record in records for agent in record.met}
    span = math.ceil(len(records) / _BARS)  # generations to a bar

    def kind(agent: str, opponent: str) -> str:
        if opponent in standings.members:
            return f"past {standings.members[opponent].agent}"
        return "itself" if opponent == agent else f"live {opponent}" if opponent in live else opponent

    met: dict[str, Counter[str]] = defaultdict(Counter)
    bars: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    overall = Counter[str]()
    for index, record in enumerate(records):
        for agent, opponents in record.met.items():
            met[agent].update(opponents)
            for opponent, games in opponents.items():
                bars[agent][index // span][kind(agent, opponent)] += games
                overall[kind(agent, opponent)] += games
    colours = {name: colour for colour, (name, _) in enumerate(overall.most_common(_KINDS))}
    names, found = [*colours, _OTHERS], []
    for agent, opponents in met.items():
        if not (total := opponents.total()):
            continue
        totals, shapes = Counter[int](), []
        for bar, kinds in bars[agent].items():
            shares = Counter[int]()
            for name, games in (+kinds).items():
                shares[colours.get(name, len(colours))] += games
            totals += shares
            shapes += _stack(shares, bar * span / len(records), min(1, (bar + 1) * span / len(records)))
        legend = [(names[c], c, games, percent(games / total)) for c, games in totals.most_common()]
        most_met = [entry for entry in opponents.most_common() if entry[0] in standings.members][:3]
        found.append(Schedule(agent, total, legend, shapes, generation_ticks(len(records)), most_met))
    return found


def _stack(games: Counter[int], start: float, end: float) -> list[tuple[float, float, float, float, int]]:
    """One bar, from `start` to `end` as shares of the run, divided among colours."""
    x, width = LEFT + (RIGHT - LEFT) * start, (RIGHT - LEFT) * (end - start)
    shapes, y = [], float(BOTTOM)
    for colour in sorted(games):
        height = (BOTTOM - TOP) * games[colour] / games.total()
        y -= height
        shapes.append((round(x, 1), round(y, 1), round(0.92 * width, 1), round(height, 1), colour))
    return shapes
