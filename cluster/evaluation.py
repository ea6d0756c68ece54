"""Plays the games of an evaluation or an arena, in this process or on actors."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from actors.opponents.baselines import seconds_a_game, strongest_baseline
from actors.opponents.grading import can_grade
from actors.opponents.minimax import Perfect
from actors.players.player import Player
from actors.rollouts.jobs import Batch, Computation, Job, LocalPool, Pending, Pool
from actors.search.cost import rules_seconds
from cluster.distributed.runtime import cores
from games.capabilities import solver_of
from games.errors import UserError
from games.game import Game
from games.loading import describe_speed
from league.evaluation.arena import arena, pairs_to_play
from league.evaluation.evaluate import evaluate
from league.evaluation.matches import Sampling, is_sampled
from league.evaluation.openings import check_length
from league.players import Lineup, load_entrant

log = logging.getLogger("selfplay")

_LONGEST = 2 * 3600  # seconds that a sample is estimated to take

Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""From a title and a number of games: a function to call with each number of games finished."""


class Workers(NamedTuple):
    """Where sampled games are played."""

    actors: int | None  # None for one a core
    address: str | None
    progress: Progress = lambda title, total: nullcontext(lambda games: None)


def sampling_for(game: Game, games: int | None, opening: int | None, seed: int) -> Sampling:
    count, always = games or Sampling.games, games is not None or opening is not None
    per_job = min(max(20, count // 64), 500)  # progress is counted in jobs
    check_length(game, opening or 0, f"--opening-moves {opening}")
    return Sampling(count, opening, (seed,), games_per_job=per_job, always=always)


def play_evaluation(lineup: Lineup, sampling: Sampling, grade: bool, workers: Workers) -> dict[str, Any]:
    """The first player against the others or, if there are none, against the strongest baseline."""
    game, (entrant, *opponents) = lineup.game, lineup.entrants
    strongest = strongest_baseline(game) if game.players == 2 else "random"
    if not opponents:
        opponents = [load_entrant(strongest, game)]
        if strongest != "minimax" and game.players == 2:
            where = f"without the {solver.extra} extra" if (solver := solver_of(game)) else f"in {game.name}"
            log.info("perfect play is out of reach %s, so the opponent is %s", where, strongest)
    sampling = replace(sampling, grade=grade and strongest == "minimax" and can_grade(game))
    pairs = [(entrant.player, opponent.player) for opponent in opponents]
    if game.players == 1:
        pairs = [(each.player, each.player) for each in (entrant, *opponents)]
    with _pool(lineup, pairs, sampling, workers) as pool:
        return evaluate(game, entrant, opponents, pool, sampling)


def play_arena(lineup: Lineup, sampling: Sampling, workers: Workers) -> dict[str, Any]:
    pairs = [(a.player, b.player) for a, b in pairs_to_play(lineup.game, lineup.entrants)[0]]
    with _pool(lineup, pairs, sampling, workers) as pool:
        return arena(lineup.game, lineup.entrants, pool, sampling)


@contextmanager
def _pool(
    lineup: Lineup, pairs: Sequence[tuple[Player, Player]], sampling: Sampling, workers: Workers
) -> Iterator[Pool]:
    """No actors are started if every result is exact."""
    log.info("%s", describe_speed(lineup.game))
    actors, address, progress = workers
    sampled = [pair for pair in pairs if is_sampled(lineup.game, *pair, sampling)]
    games = sampling.games * len(sampled)
    jobs = -(-games // sampling.games_per_job)
    most = actors if actors is not None else min(jobs, 256 if address else cores())
    opening: AbstractContextManager[Pool] = nullcontext(LocalPool(lineup.game))
    if games:
        _announce(lineup.game, sampled, sampling, max(1, min(jobs, most)))
    if games and (most or address):
        # Without actors, the Python API works beside a script's own `configs` and `learners`.
        from cluster.distributed.pools import open_pool

        wanted = f"1:{most}" if address and actors is None else most
        opening = open_pool(lineup.game, lineup.node_budget, wanted, address)
    with opening as pool, progress("playing", games) as advance:
        yield _ProgressPool(pool, advance)


def _announce(game: Game, pairs: Sequence[tuple[Player, Player]], sampling: Sampling, actors: int) -> None:
    """Say how long a long sample will take, and refuse one that would take hours."""
    graders = [Perfect()] * sampling.grade
    searches = (
        seconds_a_game(game, player) for pair in pairs for player in (*pair[: game.players], *graders)
    )
    seconds = sampling.games * (sum(searches) + len(pairs) * rules_seconds(game)) / actors
    if seconds > _LONGEST:
        most = int(sampling.games * _LONGEST / seconds)
        fewer = f"--games {int(str(most)[0].ljust(len(str(most)), '0'))}" if most > 1 else "fewer players"
        raise UserError(
            f"{sampling.games:,} games a pair would run for about {seconds / 3600:,.0f} hours; "
            f"use {fewer}, {'--no-grade, ' * sampling.grade}quicker players or more --actors"
        )
    if seconds > 120:
        log.info("this will take about %.0f minutes; fewer --games would be quicker", seconds / 60)


@dataclass(frozen=True)
class _ProgressPool:
    """Hands a pool a few jobs at a time, which shows progress and evens out slow games."""

    pool: Pool
    advance: Callable[[float], None]
    jobs: Sequence[Job | Computation] = ()

    @property
    def actors(self) -> int:
        return self.pool.actors

    @property
    def redone(self) -> int:
        return self.pool.redone

    @property
    def seconds(self) -> tuple[float, float]:
        return self.pool.seconds

    def submit(self, jobs: Sequence[Job | Computation]) -> "_ProgressPool":
        return _ProgressPool(self.pool, self.advance, jobs)

    def result(self) -> list[Batch]:
        waiting, batches = deque(self.jobs), []
        started: deque[Pending] = deque()
        while waiting or started:
            while waiting and len(started) <= 3 * self.actors:
                started.append(self.pool.submit([waiting.popleft()]))
            batches += started.popleft().result()
            self.advance(batches[-1].games)
        return batches

    wait = result

    def cancel(self) -> None:
        pass
