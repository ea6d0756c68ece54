"""Refuses a run that is sure not to fit, or whose first generation would never end, before it allocates."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import psutil
from rich.filesize import decimal

from actors.search import cost
from configs.run_config import RunConfig, actor_range
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Game
from learners.footprint import Footprint

LARGEST_MACHINE = 4 * 10**12  # bytes, for work on machines that cannot be seen from here
MAX_MOVES = 10**12  # for one actor in one generation

_STEP_BYTES = 13  # of a move in `Episodes`, beside its state
_POSITION_BYTES = 150  # of an interpreted state and its moves
_RESULT_BYTES = 17  # of a game in `Results`, beside its moves


class Workload(NamedTuple):
    """One agent's."""

    prefix: str  # of its settings
    footprint: Footprint
    jobs: int
    games_per_job: int


def machine_memory() -> int:
    return int(psutil.virtual_memory().total + psutil.swap_memory().total)


def check_learner(footprint: Footprint, here: bool) -> None:
    """What building one takes, which planning may do."""
    _require(footprint.fixed, here)


def check_run(config: RunConfig, game: Game, workloads: list[Workload], here: bool) -> None:
    """`config` has its defaults spelt out. Unless the run is `here`, it may get any machine."""
    moves = cost.fewest_moves(game)
    playing = [workload for workload in workloads if workload.footprint.plays]
    actors = actor_range(config.actors)[1]
    _require(_driver_needs(config, game, workloads, moves), here)
    state = _POSITION_BYTES if isinstance(game, Interpreted) else game.start(1).nbytes
    if game.forward_only:  # each position keeps its observation and its mask
        state = _POSITION_BYTES + 4 * game.observation_size + game.actions
    for own in playing:  # an actor may be on a larger machine than the driver's
        job = own.games_per_job * moves * (state + _STEP_BYTES)
        _require({f"{own.prefix}games_per_job": job}, here and not actors)
    games = config.rounds * sum(own.jobs * own.games_per_job for own in playing)
    if games * moves > MAX_MOVES * max(actors, 1):
        raise UserError(
            f"a generation would be {_count(games)} games, which is past the limit of {MAX_MOVES:.0e} moves "
            "for each actor, and nothing is saved until it ends; lower games_per_job, jobs or rounds"
        )


def has_lower_bound(game: Game) -> bool:
    """An exploiter takes a whole team, which may gain more than any one seat could alone."""
    return game.side_count == game.players > 1


def _driver_needs(config: RunConfig, game: Game, workloads: list[Workload], moves: int) -> dict[str, int]:
    """Bytes, by the settings that decide them."""
    generations = 1 if config.time else config.generations or 1  # that are sure to be trained
    in_flight = 1 + (config.lag or 0)  # rounds
    needs: dict[str, int] = {}
    passing: dict[str, int] = {}  # never held at once, so only the largest counts
    for prefix, footprint, jobs, games_per_job in workloads:
        decisions = jobs * games_per_job * moves // game.players  # of a round, if only one seat learns
        passing[f"{prefix}games_per_job or {prefix}jobs"] = decisions * footprint.per_decision * in_flight
        needs |= {f"{prefix}learner.{key}": size for key, size in footprint.fixed.items()}
        for key, (capacity, row) in footprint.buffers.items():  # rows take memory only once they are filled
            needs[f"{prefix}learner.{key}"] = row * min(capacity, generations * config.rounds * decisions)
    bound, sampled = config.lower_bound, not isinstance(game, Compiled)
    if sampled:
        opponents = len(config.league.baselines or ()) + len(config.league.guests)
        passing["league.rating_games"] = opponents * config.league.rating_games * (_RESULT_BYTES + 12 * moves)
    if has_lower_bound(game) and (sampled or bound.always) and 0 < bound.every <= generations:
        passing["lower_bound.scoring_games"] = (bound.scoring_games or 0) * (_RESULT_BYTES + 4 * moves)
    return needs | dict([max(passing.items(), key=lambda need: need[1])])


def _require(needs: Mapping[str, int], here: bool) -> None:
    available = machine_memory() if here else LARGEST_MACHINE
    if (total := sum(needs.values())) > available:
        limit = f"this machine has {decimal(available)}" if here else f"the limit is {decimal(available)}"
        estimate = decimal(total) if total < 10**24 else f"{_count(total)} bytes"
        largest = max(needs, key=needs.__getitem__)
        raise UserError(f"it needs at least {estimate} of memory, and {limit}; lower {largest}")


def _count(number: int) -> str:
    """Settings are integers, which may be too large for a float."""
    return f"{number:,}" if number < 10**15 else f"1e{math.floor(math.log10(number))}"
