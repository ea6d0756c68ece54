"""The command that makes a player an engine: `gtp`."""

from typing import Annotated

import typer

from cluster.cli.options import BudgetOption, GameOption, PlayerArgument


def gtp(
    player: PlayerArgument,
    game: GameOption = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: new games each time.")] = None,
    node_budget: BudgetOption = None,
) -> None:
    """Be an Othello, Hex or Go engine for a GUI or a tournament tool, by the Go Text Protocol."""
    from cluster.cli.handlers.engine import run_gtp

    run_gtp(player, game, seed, node_budget)
