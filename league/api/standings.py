"""A run's standings, for the Python API."""

import os
from dataclasses import dataclass

from league.rating.standings import Standings
from league.reporting.tables import rated_name
from league.storage.run import Run


@dataclass(frozen=True)
class StandingsRow:
    """One member of a run. A figure is None where the game has none."""

    name: str
    player: str | None  # for `load_player`, with its rated search; None once the league has thinned it out
    generation: int
    champion: bool
    elo: float | None
    elo_low: float | None  # a 95% interval; None where every result is exact
    elo_high: float | None
    exploitability: float | None  # only ever exact
    score: float | None  # in a single-player or cooperative game
    nash_conv: float | None = None  # `exploitability` times the players; None in a two-player zero-sum game


def read_standings(run: str | os.PathLike[str]) -> tuple[StandingsRow, ...]:
    """A run's members, best rated first, with the current fit. The run may still be training."""
    opened = Run(os.fspath(run))
    opened.manifest()
    standings = Standings(opened.generations())
    return tuple(
        StandingsRow(
            name=row.name,
            player=f"{opened.location.rstrip('/')}@{rated_name(standings.members[row.name])}"
            if row.name in standings.active
            else None,
            generation=standings.generation[row.name],
            champion=row.champion,
            elo=row.elo,
            elo_low=row.elo_low,
            elo_high=row.elo_high,
            exploitability=row.exploitability,
            score=row.score,
            nash_conv=row.nash_conv,
        )
        for row in standings.table()[0]
    )
