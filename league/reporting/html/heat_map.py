"""Who beat whom in rating games."""

from typing import NamedTuple

from league.rating.standings import Standing, Standings, interval_of, mean_payoff, rank
from league.reporting.formatting import figure, score

_MEMBERS_MAPPED, _BASELINES_MAPPED = 24, 6


class Cell(NamedTuple):
    score: float | None  # the row's contest score; None if they have not met
    description: str
    clear: bool = False  # exact, or sampled with an interval that leaves out a half

    @property
    def label(self) -> int:
        """In per cent; 0 and 100 only if it is certain."""
        assert self.score is not None
        return min(max(round(100 * self.score), int(self.score > 1e-12)), 100 - (self.score < 1 - 1e-12))


class HeatMap(NamedTuple):
    rows: dict[str, list[Cell]]  # the columns are the same players, in the same order
    omitted: int  # members
    sampled: bool


def heat_map(standings: Standings, members: list[Standing], baselines: list[Standing]) -> HeatMap:
    """Best rated first, baselines included, so that a loss above the diagonal is an upset."""
    # The panel's pairs have all been played, and the latest members have met each other.
    by_claim = sorted(
        members,
        key=lambda m: (not m.champion, m.nash_weight is None, -(m.nash_weight or 0), -(m.generation or 0)),
    )
    distinct: dict[str, str] = {}
    for member in by_claim:
        distinct.setdefault(standings.members[member.name].hash, member.name)
    chosen = {name: hash for hash, name in list(distinct.items())[:_MEMBERS_MAPPED]}
    chosen |= {baseline.name: baseline.name for baseline in baselines[:_BASELINES_MAPPED]}
    players = {
        row.name: chosen[row.name] for row in sorted(members + baselines, key=rank) if row.name in chosen
    }
    cells = {
        name: [_cell(standings, player, opponent, name, other) for other, opponent in players.items()]
        for name, player in players.items()
    }
    sampled = any(member.elo_low is not None for member in members)
    return HeatMap(cells, sum(member.name not in chosen for member in members), sampled)


def _cell(standings: Standings, player: str, opponent: str, name: str, other: str) -> Cell:
    title = f"{name} against {other}"
    if (pairing := standings.pairing(player, opponent)) is None:
        return Cell(None, "" if player == opponent else f"{title}: not played")
    share, payoff, interval = pairing.score, figure(mean_payoff(pairing)), interval_of(pairing)
    own = pairing.player == player
    if not own:
        share, interval = 1 - share, interval and (1 - interval[1], 1 - interval[0])
    if standings.teams:  # one side's payoff does not give the other's
        payoff += f" for {name if own else other}"
    elif not own:
        payoff = figure(0.0 - mean_payoff(pairing))
    result = score(share, interval) + " exactly" * (interval is None)
    clear = interval is None or not interval[0] <= 0.5 <= interval[1]
    return Cell(share, f"{title}: {result}, mean payoff {payoff}", clear)
