"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from cluster.cli.output.terminal import reserve_output

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.", callback=reserve_output)]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run directory.", show_default=False)]
PlayerArgument = Annotated[
    str,
    typer.Argument(
        metavar="PLAYER",
        help="RUN, RUN@7, RUN@latest, RUN@nash, a member's file, models:/NAME@champion, a baseline, "
        "PATH.py:Class, or gtp:COMMAND.",
        show_default=False,
    ),
]
GameOption = Annotated[str | None, typer.Option("--game", help="Needed if no player brings its own.")]
BudgetOption = Annotated[int | None, typer.Option(min=0, help="Compile games of up to this many nodes.")]
AddressOption = Annotated[str | None, typer.Option(help="An existing Ray cluster: HOST:PORT or auto.")]
SeedOption = Annotated[int, typer.Option(min=0, help="Seeds all that is sampled.")]
Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PRESET | FILE | RUN] [KEY=VALUE]...",
        help="Default: tic-tac-toe. Keys include game, seed, actors, generations, time and learner.*",
        show_default=False,
    ),
]


def split_arguments(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """The preset, file or run, if one is named, and the overrides."""
    first, *rest = arguments or [""]
    if first and ("=" not in first or Path(first).exists()):
        return first, rest
    return None, arguments or []


UI_PORT = 5000
