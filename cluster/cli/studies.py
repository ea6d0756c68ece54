"""`selfplay sweep` and `selfplay compare`."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.terminal import (
    AddressOption,
    Json,
    errors,
    print_json,
    print_table,
    program,
    progress,
    quoted,
)
from games.errors import UserError

if TYPE_CHECKING:
    from configs.plan import Plan
    from league.comparison.summary import Comparison
    from league.comparison.trials import Trial
    from league.records import Generation
    from league.run import Run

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
    from cluster.signals import Stopped
    from cluster.sweep import Sweep
    from cluster.sweep_plan import parse_seeds, read_configurations
    from league.comparison import summary

    if not out.strip():
        raise UserError("--out is empty; name a folder")
    chosen = parse_seeds(seeds)
    study = Sweep(read_configurations(arguments, vary or [], len(chosen)), chosen, out, address)
    try:
        study.train(_watch)
    except Stopped as stop:
        errors.print("stopped; the same command carries on from here")
        raise typer.Exit(128 + stop.number) from None
    trials = study.trials()
    if json:
        print_json({"out": study.location, "runs": [trial.document() for trial in trials]})
    else:
        print()
        _print(summary.compare(trials))
        print(f"\nNext:\n  {program()} compare {quoted(study.location)} --out curves.pdf")
    if failed := sum(trial.state != "finished" for trial in trials):
        errors.print(f"{failed} of {len(trials)} runs failed; the same command tries them again", style="red")
        raise typer.Exit(1)


@dataclass(frozen=True)
class _Bar:
    advance: Callable[[float], None]

    def round_done(self) -> None:
        self.advance(1)

    def generation_done(self, record: "Generation") -> None:
        pass


@contextmanager
def _watch(heading: str, plan: "Plan", run: "Run") -> Iterator[_Bar]:
    errors.print(heading)
    rounds, generations = plan.config.rounds, plan.config.generations
    with progress("training", generations and generations * rounds, run.count() * rounds) as advance:
        yield _Bar(advance)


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
    from league.comparison import summary
    from league.comparison.trials import find_trials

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
        _print(comparisons)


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
            budget = TypeAdapter(Duration).validate_python(
                text if text.strip()[-1:].isalpha() else float(text)
            )
    except ValueError:
        budget = math.nan
    if not 0 < budget < math.inf:
        raise UserError(f"--at takes a count such as 5M or, with --x time, a time such as 90s; not {text!r}")
    return budget


def _save(comparisons: Sequence["Comparison"], path: str, format: str) -> None:
    from league.store import locate_file

    if format == "csv":
        from league.comparison.tables import points_csv

        data = points_csv(comparisons)
    else:
        from league.comparison.figure import render

        data = render(comparisons, format)
    folder, name = locate_file(path)
    folder.write(name, data)
    errors.print(f"wrote {path}")


def _print(comparisons: Sequence["Comparison"]) -> None:
    from league.comparison.tables import summary_rows

    for number, comparison in enumerate(comparisons):
        print("\n" * bool(number) + f"{comparison.game}: {comparison.metric}, mean ± 95% interval over seeds")
        print_table(summary_rows(comparison))
        for note in comparison.notes:
            print(note)
        trials = [trial for result in comparison.results for trial in result.group.trials]
        if missing := [trial for trial in trials if trial.state != "finished"]:
            print("\nNot in the final values:", *map(_fate, missing), sep="\n")


def _fate(trial: "Trial") -> str:
    when = f" after generation {len(trial.history)}" * bool(trial.history)
    cause = f": {textwrap.indent(trial.cause, '    ').lstrip()}" if trial.cause else ""
    return f"  {trial.location} (seed {trial.seed}) {trial.state}{when}{cause}"
