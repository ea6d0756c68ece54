"""A match that stops once a sequential test has decided."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from actors.players.player import Player
from actors.rollouts.jobs import Pool
from games.errors import UserError
from games.game import Game
from league.evaluation.matches import (
    MAX_GAMES,
    Match,
    Sample,
    Sampling,
    opening_moves,
    play_matches,
    summarise,
)
from league.rating.contests import HANDS
from league.rating.sprt import Decision, Sprt

_CONTESTS = 20_000  # by default the most: several times what the default bounds need on average at worst

# The test looks after each batch. Its size and its jobs go by the games so far, and never by the actors.
_SMALLEST_BATCH, _GROWTH = 100, 1 / 8
_SMALLEST_JOB, _LARGEST_JOB, _JOBS = 10, 500, 64


class SequentialMatch(NamedTuple):
    match: Match
    decision: Decision
    llr: float | None  # None if the result is exact


def most_games(game: Game, sprt: Sprt) -> int:
    """In whole pairs."""
    if (sprt.max_games or 0) > MAX_GAMES:
        raise UserError(f"max_games is at most {MAX_GAMES:,}, not {sprt.max_games:,}")
    return int(sprt.max_games or min(_CONTESTS * (HANDS if game.graded else 1), MAX_GAMES)) // 2 * 2


def play_until_decided(
    game: Game, player: Player, opponent: Player, pool: Pool, sampling: Sampling, sprt: Sprt
) -> SequentialMatch:
    """`sampling.games` is the most that are played. It gives up sooner once games only repeat each other."""
    sampling = replace(sampling, opening_moves=opening_moves(game, sampling))
    [match] = play_matches(game, [(player, opponent)], pool, _next_batch(sampling, 0))
    exhausted = False
    while sample := match.sample:
        llr = sprt.llr(sample.payoffs.reshape(-1, 2), match.contests, game.graded)
        decision, played = sprt.decide(llr), len(sample.lines)
        if decision != "undecided" or played >= sampling.games or exhausted:
            return SequentialMatch(match, decision, llr)
        [batch] = play_matches(game, [(player, opponent)], pool, _next_batch(sampling, played))
        assert batch.sample
        before, match = match, summarise(game, _joined(sample, batch.sample))
        exhausted = match.contests <= before.contests and set(batch.sample.games()) <= set(sample.games())
    return SequentialMatch(match, sprt.decide_exactly(match.score), None)


def sprt_document(sprt: Sprt, sampling: Sampling, tested: SequentialMatch) -> dict[str, Any]:
    (lower, upper), sample = sprt.bounds, tested.match.sample
    return {
        "decision": tested.decision,
        "games": len(sample.lines) if sample else 0,
        "llr": tested.llr,
        "llr_lower": lower,
        "llr_upper": upper,
        **asdict(sprt),
        "max_games": sampling.games,
    }


def batch_games(played: int, most: int) -> int:
    """How many more games are played before the test looks again."""
    return min(max(_SMALLEST_BATCH, int(played * _GROWTH) // 2 * 2), most - played)


def _next_batch(sampling: Sampling, played: int) -> Sampling:
    games = batch_games(played, sampling.games)
    per_job = min(max(_SMALLEST_JOB, games // _JOBS), _LARGEST_JOB)
    return replace(sampling, games=games, seed=(*sampling.seed, played), games_per_job=per_job)


def _joined(first: Sample, second: Sample) -> Sample:
    """Without grades, which a sequential match does not ask for."""
    shift = len(first.lines)
    return Sample(
        np.concatenate([first.seats, second.seats]),
        np.concatenate([first.payoffs, second.payoffs]),
        first.lines + second.lines,
        first.openings + second.openings,
        first.starts + second.starts,
        resigned=first.resigned + tuple(shift + index for index in second.resigned),
        capped=first.capped + tuple(shift + index for index in second.capped),
    )
