"""`selfplay sweep` and `selfplay compare`."""

import math
import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cluster.cli.options import AddressOption, Json
from cluster.cli.output.comparisons import print_comparisons
from cluster.cli.output.terminal import errors, print_json
from games.errors import UserError
from league.reporting.comparison import summary
from league.reporting.comparison.summary import Comparison
from league.reporting.comparison.tables import points_csv
from league.reporting.comparison.trials import find_trials
from league.storage.locations import locate_file

_FORMATS = ("png", "pdf", "csv")
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6}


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
        str | None, typer.Option(help="Default: exploitability where it is exact, else score or elo.")
    ] = None,
    x: Annotated[Axis | None, typer.Option("--x", help="Default: games, if any are played.")] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="BUDGET", help="Compare this far along --x: 5M, 90s. Default: as far as all go."
        ),
    ] = None,
    out: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="The curves, as .png, .pdf or .csv; may repeat.")
    ] = None,
    json: Json = False,
) -> None:
    """Compare runs: every seed's curve, and means with 95% intervals."""
    formats = {path: _format(path) for path in out or []}
    axis = Axis.SECONDS if x is Axis.TIME else x
    budget = None
    if at is not None:
        axis = axis or Axis.GAMES
        budget = _budget(at, axis)
    comparisons = summary.compare(find_trials(runs), metric and metric.lower(), axis and axis.value, budget)
    for path, format in formats.items():
        _save(comparisons, path, format)
    if json:
        print_json({"comparisons": [comparison.document() for comparison in comparisons]})
    else:
        print_comparisons(comparisons)


def _format(path: str) -> str:
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in _FORMATS:
        raise UserError(f"--out takes a file whose name ends in .png, .pdf or .csv, not {path!r}")
    return suffix


def _budget(text: str, axis: Axis) -> float:
    from pydantic import TypeAdapter

    from configs.run_config import Duration

    number, multiple = re.findall(r"(?s)^(.*?)([km]?)$", text.strip().lower().replace(",", ""))[0]
    try:
        if axis is not Axis.SECONDS:
            budget = float(number) * _MULTIPLES[multiple]
        else:
            budget = TypeAdapter(Duration).validate_python(text)
    except ValueError:
        budget = math.nan
    if not 0 < budget < math.inf:
        raise UserError(f"--at takes a count such as 5M or, with --x time, a time such as 90s; not {text!r}")
    return budget


def _save(comparisons: Sequence[Comparison], path: str, format: str) -> None:
    if format == "csv":
        data = points_csv(comparisons)
    else:
        from league.reporting.comparison.figure import render

        data = render(comparisons, format)
    folder, name = locate_file(path)
    folder.write(name, data)
    errors.print(f"wrote {path}")
