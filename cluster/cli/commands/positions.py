"""Commands about single positions: `solve`, `analyze` and `play`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.options import BudgetOption, GameOption, Json, PlayerArgument, SeedOption


def solve(
    game: Annotated[str, typer.Option("--game", show_default=False)],
    moves: Annotated[
        str, typer.Option(help="That lead to the position: f5,d6 or 3,3,4, or 334 with at most ten actions.")
    ] = "",
    position: Annotated[
        str | None, typer.Option(help="In the game's text form; any --moves follow it.", show_default=False)
    ] = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """The exact value of a game or a position, and of each move."""
    from cluster.cli.handlers.positions import run_solve

    run_solve(game, moves, position, node_budget, json)


def analyze(
    player: PlayerArgument,
    game: GameOption = None,
    position: Annotated[
        list[str] | None,
        typer.Option(help="In the game's text form, in place of standard input. Repeatable."),
    ] = None,
    seed: SeedOption = 0,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """A player's moves in the positions on standard input: moves or a text form, one a line."""
    from cluster.cli.handlers.positions import run_analyze

    run_analyze(player, game, position or [], seed, node_budget, json)


class Seat(StrEnum):
    FIRST = "first"
    SECOND = "second"
    THIRD = "third"
    FOURTH = "fourth"
    FIFTH = "fifth"
    SIXTH = "sixth"
    SEVENTH = "seventh"
    EIGHTH = "eighth"


def play(
    player: PlayerArgument,
    game: GameOption = None,
    seat: Annotated[
        Seat, typer.Option("--seat", metavar="SEAT", help="Yours: first, second, and so on to eighth.")
    ] = Seat.FIRST,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: a new game each time.")] = None,
    node_budget: BudgetOption = None,
) -> None:
    """Play one game at the terminal. The player takes every seat but yours."""
    from cluster.cli.handlers.play import run_play

    run_play(player, game, seat, seed, node_budget)
