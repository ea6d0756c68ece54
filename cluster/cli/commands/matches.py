"""Commands that play games to measure players: `evaluate` and `arena`."""

from pathlib import Path
from typing import Annotated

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
    from cluster.cli.handlers.positions import score_file
    from cluster.cli.output import match_reports
    from cluster.evaluation import Workers, play_evaluation, sampling_for
    from league.players import load_players

    if positions and (against or games or opening_moves is not None):
        raise UserError(
            "--positions plays no games, so it does not go with --against, --games or --opening-moves"
        )
    lineup = load_players([player, *(against or [])], game, node_budget)
    if fail_below is not None and (lineup.game.players == 2 or positions) and not 0 <= fail_below <= 1:
        raise UserError(f"--fail-below takes a score from 0 to 1, such as 0.45, not {fail_below:g}")
    if positions:
        document = score_file(lineup, positions, seed)
    else:
        sampling = sampling_for(lineup.game, games, opening_moves, seed)
        document = play_evaluation(lineup, sampling, grade, Workers(actors, address, progress))
    if json:
        print_json(document)
    else:
        match_reports.print_evaluation(document, lineup.game)
    contested = lineup.game.players == 2 and not positions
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
    from cluster.cli.output import match_reports
    from cluster.evaluation import Workers, play_arena, sampling_for
    from league.players import load_players

    lineup = load_players(players, game, node_budget)
    sampling = sampling_for(lineup.game, games, opening_moves, seed)
    document = play_arena(lineup, sampling, Workers(actors, address, progress))
    (print_json if json else match_reports.print_arena)(document)
