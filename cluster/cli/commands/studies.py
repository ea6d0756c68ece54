"""`selfplay sweep` and `selfplay compare`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.options import AddressOption, Json


class Axis(StrEnum):
    GAMES = "games"
    TIME = "time"
    SECONDS = "seconds"
    GENERATION = "generation"


def sweep(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="[PRESET | FILE]... [KEY=VALUE]...",
            help="Configurations, and settings that they all share.",
            show_default=False,
        ),
    ],
    out: Annotated[str, typer.Option(metavar="FOLDER", help="Holds the runs.", show_default=False)],
    seeds: Annotated[str, typer.Option(help="As in 0-4, 0,2,5 or 3, which is seed 3 alone.")] = "0-2",
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,...", help="Try each value; repeat it for a grid.")
    ] = None,
    address: AddressOption = None,
    json: Json = False,
) -> None:
    """Train several configurations on several seeds. The same command again does what is left."""
    from cluster.cli.handlers.sweep import run_sweep

    run_sweep(arguments, out, seeds, vary, address, json)


def compare(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN...", help="Runs, sweeps, or folders of them.", show_default=False),
    ],
    metric: Annotated[
        str | None,
        typer.Option(
            help="Default: the first of score, nash_conv, exploitability and elo that every run has. "
            "The Nash mixture's is exploitability/nash."
        ),
    ] = None,
    x: Annotated[Axis | None, typer.Option("--x", help="Default: games, if any are played.")] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="BUDGET", help="Compare this far along --x: 5M, 90s. Default: as far as all go."
        ),
    ] = None,
    out: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Curves as .png, .pdf or .csv, or tables as .tex; may repeat."),
    ] = None,
    json: Json = False,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=RUN", help="Name the group that has this run, or this label; may repeat."),
    ] = None,
    mixture: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN", help="Draw this run's group, or this label's, by its Nash mixture; may repeat."
        ),
    ] = None,
) -> None:
    """Compare runs: every seed's curve, means with 95% intervals, and tests of their differences."""
    from cluster.cli.handlers.compare import run_compare

    axis = Axis.SECONDS if x is Axis.TIME else x
    run_compare(runs, metric, axis and axis.value, at, out or [], json, label or [], mixture or [])
