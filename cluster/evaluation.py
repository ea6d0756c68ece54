"""Plays the games of an evaluation or an arena, in this process or on actors."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from actors.opponents.baselines import seconds_a_game, strongest_baseline
from actors.opponents.grading import can_grade
from actors.opponents.minimax import Perfect
from actors.players.group import line_up
from actors.players.player import Player
from actors.progress import Played, listening
from actors.rollouts.jobs import Batch, Computation, Job, LocalPool, Pending, Pool
from actors.search.cost import rules_seconds, seat_share
from cluster.distributed.runtime import cores
from cluster.output_files import output_file
from games.capabilities import solver_of
from games.errors import UserError
from games.factorisation.form import factorisation_of
from games.game import Game
from games.loading import describe_speed
from games.parsing.recorded_games import MAX_BYTES, RecordedGame, format_games
from league.evaluation.arena import arena, pairs_to_play
from league.evaluation.evaluate import evaluate, evaluation_pairs
from league.evaluation.matches import Sampling, is_sampled
from league.evaluation.openings import check_length
from league.evaluation.recording import SaveGames
from league.evaluation.sequential import most_games
from league.players import Lineup, load_entrant
from league.rating.sprt import Sprt

log = logging.getLogger("selfplay")

_LONGEST = 2 * 3600  # seconds that a sample is estimated to take
_REPORT_SECONDS = 4

File = str | os.PathLike[str]

Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""From a title and a number of games: a function to call with each number of games finished."""


class Workers(NamedTuple):
    """Where sampled games are played."""

    actors: int | str | None  # a count, or a range such as 4:64; None for one a core
    address: str | None
    progress: Progress = lambda title, total: nullcontext(lambda games: None)


def sampling_for(game: Game, games: int | None, opening: int | None, seed: int) -> Sampling:
    count, always = games or Sampling.games, games is not None or opening is not None
    per_job = min(max(20, count // 64), 500)  # progress is counted in jobs
    check_length(game, opening or 0, f"--opening-moves {opening}")
    return Sampling(count, opening, (seed,), games_per_job=per_job, always=always)


def play_evaluation(
    lineup: Lineup, sampling: Sampling, grade: bool, workers: Workers, games_file: File | None = None
) -> dict[str, Any]:
    """The first player against the others or, if there are none, against the strongest baseline."""
    game, (entrant, *opponents) = lineup.game, lineup.entrants
    strongest = strongest_baseline(game) if game.side_count > 1 else "random"
    if not opponents:
        opponents = [load_entrant(strongest, game)]
        if strongest != "minimax" and game.players == 2 and game.scalar:
            where = f"without the {solver.extra} extra" if (solver := solver_of(game)) else f"in {game.name}"
            log.info("perfect play is out of reach %s, so the opponent is %s", where, strongest)
    sampling = replace(sampling, grade=grade and strongest == "minimax" and can_grade(game))
    sampling, save = _saving(game, sampling, games_file)
    pairs = [(a.player, b.player) for a, b in evaluation_pairs(game, entrant, opponents)]
    with match_pool(lineup, pairs, sampling, workers) as pool:
        return evaluate(game, entrant, opponents, pool, sampling, save=save)


def play_sprt(
    lineup: Lineup, sampling: Sampling, sprt: Sprt, workers: Workers, games_file: File | None = None
) -> dict[str, Any]:
    """An evaluation of the first player against the second, which stops once the test has decided."""
    game, (entrant, *opponents) = lineup.game, lineup.entrants
    if game.players == 1:
        raise UserError(f"an SPRT compares two players' games against each other, and {game.name} has one")
    game.require_scalar("an SPRT")
    if len(opponents) != 1:
        raise UserError(f"an SPRT is against one opponent, and {len(opponents) or 'none'} are named")
    if games_file and not is_sampled(game, entrant.player, opponents[0].player, sampling):
        raise UserError(
            "this test is decided exactly, so it has no games to save; with --opening-moves it is decided "
            "by sampled games instead, which may give another answer"
        )
    sampling, save = _saving(game, replace(sampling, games=most_games(game, sprt)), games_file)
    with match_pool(
        lineup, [(entrant.player, opponents[0].player)], sampling, workers, sequential=True
    ) as pool:
        return evaluate(game, entrant, opponents, pool, sampling, sprt, save)


def play_arena(
    lineup: Lineup, sampling: Sampling, workers: Workers, games_file: File | None = None
) -> dict[str, Any]:
    pairs = [(a.player, b.player) for a, b in pairs_to_play(lineup.game, lineup.entrants)[0]]
    sampling, save = _saving(lineup.game, sampling, games_file)
    with match_pool(lineup, pairs, sampling, workers) as pool:
        return arena(lineup.game, lineup.entrants, pool, sampling, save)


def _saving(game: Game, sampling: Sampling, file: File | None) -> tuple[Sampling, SaveGames | None]:
    """An exact result has no games, so a file of them asks for a sample."""
    if file is None:
        return sampling, None
    game.require_scalar("a file of games")
    write = output_file(file)

    def save(games: Iterable[RecordedGame]) -> None:
        write(data := format_games(game, listed := list(games)))
        log.info("wrote %s games to %s", f"{len(listed):,}", file)
        if len(data) > MAX_BYTES:
            log.warning("%s is past the %d MB that `selfplay imitate` reads", file, MAX_BYTES >> 20)

    return replace(sampling, always=True), save


@contextmanager
def match_pool(
    lineup: Lineup,
    pairs: Sequence[tuple[Player, Player]],
    sampling: Sampling,
    workers: Workers,
    sequential: bool = False,
) -> Iterator[Pool]:
    """No actors are started if every result is exact. A `sequential` match may stop short of its games."""
    log.info("%s", describe_speed(lineup.game))
    actors, address, progress = workers
    sampled = [pair for pair in pairs if is_sampled(lineup.game, *pair, sampling)]
    games = sampling.games * len(sampled)
    jobs = -(-games // sampling.games_per_job)
    most = min(jobs, 256 if address else cores()) if actors is None else int(str(actors).rpartition(":")[2])
    opening: AbstractContextManager[Pool] = nullcontext(LocalPool(lineup.game))
    if games:
        _announce(lineup.game, sampled, sampling, max(1, min(jobs, most)), sequential)
    if games and (most or address):
        # Without actors, the Python API works beside a script's own `configs` and `learners`.
        from cluster.distributed.pools import open_pool

        wanted = actors if actors is not None else f"1:{most}" if address else most
        opening = open_pool(lineup.game, lineup.node_budget, wanted, address)
    measuring = listening(_MeasuringLog() if factorisation_of(lineup.game) else None)
    with opening as pool, progress("playing", games) as advance, measuring:
        yield _ProgressPool(pool, advance)


def _announce(
    game: Game, pairs: Sequence[tuple[Player, Player]], sampling: Sampling, actors: int, sequential: bool
) -> None:
    """Say how long a long sample will take, and refuse one that would take hours."""
    seated = (line_up(game, *pair) for pair in pairs)
    seats = [each.players[number] for each in seated for number in each.seating[0, : game.players]]
    searching = seat_share(game) * sum(seconds_a_game(game, player) for player in seats)
    grading = seconds_a_game(game, Perfect()) if sampling.grade else 0
    seconds = sampling.games * (searching + len(pairs) * (grading + rules_seconds(game))) / actors
    option, about = ("--max-games", "up to") if sequential else ("--games", "about")
    if seconds > _LONGEST:
        most = int(sampling.games * _LONGEST / seconds)
        fewer = f"{option} {int(str(most)[0].ljust(len(str(most)), '0'))}" if most > 1 else "fewer players"
        raise UserError(
            f"{sampling.games:,} games a pair would run for {about} {seconds / 3600:,.0f} hours; "
            f"use {fewer}, {'--no-grade, ' * sampling.grade}quicker players or more actors"
        )
    if seconds > 120:
        log.info("this will take %s %.0f minutes; fewer %s would be quicker", about, seconds / 60, option)


class _MeasuringLog:
    """Says every few seconds how far the measurement of a factored game has got."""

    def __init__(self) -> None:
        self._said = time.monotonic()

    def __call__(self, played: Played) -> None:
        if played.measured is not None and time.monotonic() > self._said + _REPORT_SECONDS:
            log.info("measuring: %.0f%% of a seat's information states", 100 * played.measured)
            self._said = time.monotonic()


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
