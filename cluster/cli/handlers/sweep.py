"""`selfplay sweep`."""

from contextlib import AbstractContextManager

import typer

from cluster.cli.output.comparisons import print_comparisons
from cluster.cli.output.terminal import described_progress, errors, print_json, program
from cluster.signals import Stopped
from cluster.studies.configurations import parse_seeds, read_configurations
from cluster.studies.sweep import Sweep
from cluster.training.progress import Show
from games.errors import UserError
from league.reporting.comparison import summary
from league.reporting.formatting import quoted


def run_sweep(
    arguments: list[str], out: str, seeds: str, vary: list[str] | None, address: str | None, json: bool
) -> None:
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
        print_comparisons(summary.compare(trials))
        print(f"\nNext:\n  {program()} compare {quoted(study.location)} --out curves.pdf")
    if failed := sum(trial.state != "finished" for trial in trials):
        errors.print(f"{failed} of {len(trials)} runs failed; the same command tries them again", style="red")
        raise typer.Exit(1)


def _watch(heading: str) -> AbstractContextManager[Show]:
    errors.print(heading)
    return described_progress("training")
