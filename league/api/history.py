"""A run's progress, for the Python API."""

import os
from dataclasses import dataclass

from league.storage.run import Run


@dataclass(frozen=True)
class HistoryRow:
    """One generation, and the main agent's member from it. A figure is None where the game has none."""

    generation: int
    player: str | None  # for `load_player`; None once the league has thinned it out
    games: int  # training games so far
    seconds: float  # so far, by the wall clock
    cpu_seconds: float | None  # the driver's so far, in playing and learning; None in a run begun by 0.1.0
    exploitability: float | None  # only ever exact
    exploitability_lower_bound: float | None
    score: float | None  # in a single-player or cooperative game
    mixture_exploitability: float | None = None  # of `RUN@nash` as it then was; only ever exact
    nash_conv: float | None = None  # `exploitability` times the players; None in a two-player zero-sum game


def read_history(run: str | os.PathLike[str]) -> tuple[HistoryRow, ...]:
    """A run's generations, oldest first. The run may still be training."""
    opened = Run(os.fspath(run))
    opened.manifest()
    records = opened.generations()
    thinned = {name for record in records for name in record.thinned}
    return tuple(
        HistoryRow(
            generation=record.generation,
            player=None if member.name in thinned else f"{opened.location.rstrip('/')}@{member.name}",
            games=record.games,
            seconds=record.seconds,
            cpu_seconds=record.cpu_seconds,
            exploitability=member.exploitability,
            exploitability_lower_bound=member.lower_bound.value if member.lower_bound else None,
            score=member.score,
            mixture_exploitability=record.mixture.exploitability if record.mixture else None,
            nash_conv=member.nash_conv,
        )
        for record in records
        for member in record.members[:1]
    )
