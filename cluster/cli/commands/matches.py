"""Commands that play games to measure players: `evaluate` and `arena`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cluster.cli.options import AddressOption, BudgetOption, GameOption, Json, PlayerArgument, SeedOption
from cluster.cli.output.terminal import errors, print_json, progress
from games.errors import UserError

Games = Annotated[
    int | None,
    typer.Option(
        min=2, max=1_000_000, help="Sample this many games a pair. Default: exact if possible, else 400."
    ),
]
Openings = Annotated[
    int | None,
    typer.Option(min=0, help="Random moves that start a sampled game. Default: enough to vary them."),
]
Actors = Annotated[int | None, typer.Option(min=0, help="Ray actors for sampled games. Default: one a core.")]
GamesFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write the games as CSV. They are then always sampled.")
]

_SPRT_STATUS = {"pass": 0, "fail": 3, "undecided": 4}  # 1 and 2 are errors, in every command


def _sprt_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Sequential test")


def _table_option(help: str) -> Any:
    return typer.Option(metavar="PLAYER", help=help, rich_help_panel="Three or more players")


def evaluate(
    player: PlayerArgument,
    against: Annotated[
        list[str] | None, typer.Option(metavar="PLAYER", help="Repeatable. Default: minimax or a substitute.")
    ] = None,
    table: Annotated[
        list[str] | None, _table_option("Repeat it to seat different opponents at one table, in order.")
    ] = None,
    partner: Annotated[
        list[str] | None,
        _table_option("Repeat it for each other seat of the player's team. Default: the player."),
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
    save_games: GamesFile = None,
    sprt: Annotated[
        bool, _sprt_option("Stop once decided. Exit with 0 to pass, 3 to fail, 4 if undecided.", "--sprt")
    ] = False,
    elo0: Annotated[float | None, _sprt_option("A lead in Elo that should fail. Default: 0.")] = None,
    elo1: Annotated[float | None, _sprt_option("A lead in Elo that should pass. Default: 20.")] = None,
    alpha: Annotated[float | None, _sprt_option("The chance of a wrong pass. Default: 0.05.")] = None,
    beta: Annotated[float | None, _sprt_option("The chance of a wrong fail. Default: 0.05.")] = None,
    max_games: Annotated[
        int | None, _sprt_option("Then it is undecided. Default: 20,000, or a million hands as in poker.")
    ] = None,
    seed: SeedOption = 0,
    actors: Actors = None,
    address: AddressOption = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Measure a player in every seat, by default against minimax or a substitute."""
    from cluster.cli.handlers.positions import score_file
    from cluster.cli.output import match_reports
    from cluster.evaluation import Workers, play_evaluation, play_sprt, sampling_for
    from league.evaluation.seating import seat_players
    from league.players import load_players
    from league.rating.sprt import Sprt

    table, partner = table or [], partner or []
    if positions and (
        against or table or partner or games or opening_moves is not None or save_games is not None or sprt
    ):
        raise UserError(
            "--positions plays no games, so it does not go with --against, --games, --opening-moves, "
            "--table, --partner, --save-games or --sprt"
        )
    given = _given(elo0=elo0, elo1=elo1, alpha=alpha, beta=beta, max_games=max_games)
    if given and not sprt:
        raise UserError(f"--{next(iter(given)).replace('_', '-')} is an option of --sprt; add that")
    if sprt and (games or fail_below is not None):
        raise UserError(
            "--sprt decides how many games to play and what fails; use --max-games in place of --games, "
            "and --elo0 and --elo1 in place of --fail-below"
        )
    test = Sprt(**given) if sprt else None
    lineup = load_players([player, *partner, *table, *(against or [])], game, node_budget)
    lineup = seat_players(lineup, len(partner), len(table))
    if fail_below is not None and (lineup.game.side_count > 1 or positions) and not 0 <= fail_below <= 1:
        raise UserError(f"--fail-below takes a score from 0 to 1, such as 0.45, not {fail_below:g}")
    sampling = sampling_for(lineup.game, games, opening_moves, seed)
    workers = Workers(actors, address, progress)
    if positions:
        document = score_file(lineup, positions, seed)
    elif test:
        document = play_sprt(lineup, sampling, test, workers, save_games)
    else:
        document = play_evaluation(lineup, sampling, grade, workers, save_games)
    if json:
        print_json(document)
    else:
        match_reports.print_evaluation(document, lineup.game)
    if test:
        raise typer.Exit(_SPRT_STATUS[document["sprt"]["decision"]])
    contested = lineup.game.side_count > 1 and not positions
    lowest = min(result["score"] for result in (document["opponents"] if contested else [document]))
    if fail_below is not None and lowest < fail_below - 1e-12:
        errors.print(f"the score {lowest:.6g} is below {fail_below:g}")
        raise typer.Exit(1)


def arena(
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", show_default=False)],
    game: GameOption = None,
    games: Games = None,
    opening_moves: Openings = None,
    save_games: GamesFile = None,
    seed: SeedOption = 0,
    actors: Actors = None,
    address: AddressOption = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Play all pairs of some players, and rate them."""
    from cluster.cli.output import match_reports
    from cluster.evaluation import Workers, play_arena, sampling_for
    from league.players import load_players

    lineup = load_players(players, game, node_budget)
    sampling = sampling_for(lineup.game, games, opening_moves, seed)
    document = play_arena(lineup, sampling, Workers(actors, address, progress), save_games)
    (print_json if json else match_reports.print_arena)(document)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
