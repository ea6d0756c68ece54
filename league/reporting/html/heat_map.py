"""Who beat whom in rating games."""

import math
from typing import NamedTuple

from league.rating.elo import Z95
from league.rating.standings import Standing, Standings
from league.reporting.formatting import figure, percent

_MEMBERS_MAPPED, _BASELINES_MAPPED = 24, 6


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
    if (pairing := standings.pairing(player, opponent)) is None:
        return Cell(None, "" if player == opponent else f"{title}: not played")
    forward = pairing.player == player
    score, payoff = (pairing.score, pairing.payoff) if forward else (1 - pairing.score, 0 - pairing.payoff)
    margin = f"± {100 * Z95 * math.sqrt(pairing.variance):.1f}" if pairing.variance else "exactly"
    return Cell(score, f"{title}: {percent(score)} {margin}, payoff {figure(round(payoff, 12) + 0.0)}")
