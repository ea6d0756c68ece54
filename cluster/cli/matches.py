"""Commands that play games to measure players: `evaluate` and `arena`."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cluster.cli import match_reports
from cluster.cli.terminal import (
    AddressOption,
    BudgetOption,
    GameOption,
    Json,
    PlayerArgument,
    SeedOption,
    errors,
    print_json,
    progress,
)
from games.errors import UserError

if TYPE_CHECKING:
    from actors.jobs import Batch, Job, Pending, Pool
    from actors.player import Player
    from games.game import Game
    from league.matches import Sampling
    from league.players import Field

_LONGEST = 2 * 3600  # seconds that a sample is estimated to take

Games = Annotated[
    int | None,
    typer.Option(
        min=2, max=1_000_000, help="Sample this many games a pair. Default: exact if possible, else 400."
    ),
]
Openings = Annotated[
    int | None,
    typer.Option(min=0, help="Random moves that start a sampled game. Default: 2, in board games."),
]
Actors = Annotated[int | None, typer.Option(min=0, help="Ray actors for sampled games. Default: one a core.")]


def evaluate(
    player: PlayerArgument,
    against: Annotated[
        list[str] | None, typer.Option(metavar="PLAYER", help="Repeatable. Default: minimax.")
    ] = None,
    game: GameOption = None,
    games: Games = None,
    opening_moves: Openings = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score its moves in these positions.")
    ] = None,
    grade: Annotated[bool, typer.Option(help="Count sampled moves that threw away a win or a draw.")] = True,
    fail_below: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Exit with 1 on a lower score.")
    ] = None,
    seed: SeedOption = 0,
    actors: Actors = None,
    address: AddressOption = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Measure a player in both seats, against minimax unless told otherwise."""
    from league.players import load_players

    if positions and (against or games or opening_moves is not None):
        raise UserError(
            "--positions plays no games, so it does not go with --against, --games or --opening-moves"
        )
    field = load_players([player, *(against or [])], game, node_budget)
    if fail_below is not None and (field.game.players == 2 or positions) and not 0 <= fail_below <= 1:
        raise UserError(f"--fail-below takes a score from 0 to 1, such as 0.45, not {fail_below:g}")
    if positions:
        document = _score_positions(field, positions, seed)
    else:
        document = _play(field, _sampling(field.game, games, opening_moves, seed), grade, actors, address)
    (print_json if json else match_reports.print_evaluation)(document)
    contested = field.game.players == 2 and not positions
    lowest = min(result["score"] for result in (document["opponents"] if contested else [document]))
    if fail_below is not None and lowest < fail_below - 1e-12:
        errors.print(f"the score {lowest:.6g} is below {fail_below:g}")
        raise typer.Exit(1)


def arena(
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", show_default=False)],
    game: GameOption = None,
    games: Games = None,
    opening_moves: Openings = None,
    seed: SeedOption = 0,
    actors: Actors = None,
    address: AddressOption = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Play all pairs of some players, and rate them."""
    from league.arena import arena, fixtures
    from league.players import load_players

    field = load_players(players, game, node_budget)
    sampling = _sampling(field.game, games, opening_moves, seed)
    pairs = [(a.player, b.player) for a, b in fixtures(field.game, field.entrants)[0]]
    with _pool(field, pairs, sampling, actors, address) as pool:
        document = arena(field.game, field.entrants, pool, sampling)
    (print_json if json else match_reports.print_arena)(document)


def _play(
    field: "Field", sampling: "Sampling", grade: bool, actors: int | None, address: str | None
) -> dict[str, Any]:
    from actors.baselines import strongest_baseline
    from actors.grading import can_grade
    from games.exact import connect_four
    from league.evaluation import evaluate
    from league.players import load_entrant

    game, (entrant, *opponents) = field.game, field.entrants
    strongest = strongest_baseline(game) if game.players == 2 else "random"
    if not opponents:
        opponents = [load_entrant(strongest, game)]
        if strongest != "minimax" and game.players == 2:
            where = "without the connect-four extra" if connect_four.solves(game) else f"in {game.name}"
            errors.print(f"perfect play is out of reach {where}, so the opponent is {strongest}")
    sampling = replace(sampling, grade=grade and strongest == "minimax" and can_grade(game))
    pairs = [(entrant.player, opponent.player) for opponent in opponents]
    if game.players == 1:
        pairs = [(each.player, each.player) for each in (entrant, *opponents)]
    with _pool(field, pairs, sampling, actors, address) as pool:
        return evaluate(game, entrant, opponents, pool, sampling)


def _score_positions(field: "Field", path: Path, seed: int) -> dict[str, Any]:
    from league.positions import read_positions, score_positions

    positions = read_positions(path, field.game)
    with progress("scoring", len(positions.stages)) as advance:
        return score_positions(field.game, field.entrants[0], positions, seed, advance)


def _sampling(game: "Game", games: int | None, opening: int | None, seed: int) -> "Sampling":
    from actors.search.cost import typical_moves
    from league.matches import Sampling, opening_moves

    count, always = games or Sampling.games, games is not None or opening is not None
    per_job = min(max(20, count // 64), 500)  # progress is counted in jobs
    sampling = Sampling(count, opening, (seed,), games_per_job=per_job, always=always)
    # Games that end in their opening would make any two players look equal.
    if not (length := opening_moves(game, sampling)) or length < typical_moves(game):
        return sampling
    raise UserError(
        f"random games of {game.name} last about {typical_moves(game)} moves, so --opening-moves {opening} "
        "would leave the players little to play; use fewer"
    )


@contextmanager
def _pool(
    field: "Field",
    pairs: Sequence[tuple["Player", "Player"]],
    sampling: "Sampling",
    actors: int | None,
    address: str | None,
) -> Iterator["Pool"]:
    """Actors, with a progress bar; none are started if every result is exact."""
    from cluster.pools import open_pool
    from cluster.runtime import cores
    from configs.run_config import ClusterSettings, actor_range
    from games.loading import describe_speed
    from league.matches import is_sampled

    errors.print(describe_speed(field.game), style="dim")
    sampled = [pair for pair in pairs if is_sampled(field.game, *pair, sampling)]
    games = sampling.games * len(sampled)
    jobs = -(-games // sampling.games_per_job)
    wanted = actors if actors is not None else f"1:{min(jobs, 256)}" if address else min(jobs, cores())
    if games:
        _announce(field.game, sampled, sampling, max(1, min(jobs, actor_range(wanted)[1])))
    with (
        open_pool(
            field.game,
            field.node_budget,
            wanted if games else 0,
            address if games else None,
            ClusterSettings(),
        ) as pool,
        progress("playing", games) as advance,
    ):
        yield _Watched(pool, advance)


def _announce(
    game: "Game", pairs: Sequence[tuple["Player", "Player"]], sampling: "Sampling", actors: int
) -> None:
    """Say how long a long sample will take, and refuse one that would take hours."""
    from actors.baselines import seconds_a_game
    from actors.minimax import Perfect
    from actors.search.cost import rules_seconds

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
        errors.print(f"this will take about {seconds / 60:.0f} minutes; fewer --games would be quicker")


@dataclass(frozen=True)
class _Watched:
    """Hands a pool a few jobs at a time, which shows progress and evens out slow games."""

    pool: "Pool"
    advance: Callable[[float], None]
    jobs: Sequence["Job"] = ()

    @property
    def actors(self) -> int:
        return self.pool.actors

    @property
    def redone(self) -> int:
        return self.pool.redone

    def submit(self, jobs: Sequence["Job"]) -> "_Watched":
        return _Watched(self.pool, self.advance, jobs)

    def result(self) -> list["Batch"]:
        waiting, batches = deque(self.jobs), []
        started: deque[Pending] = deque()
        while waiting or started:
            while waiting and len(started) <= 3 * self.actors:
                started.append(self.pool.submit([waiting.popleft()]))
            batches += started.popleft().result()
            self.advance(batches[-1].games)
        return batches
