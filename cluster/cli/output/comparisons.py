"""Comparisons of runs, for a person."""

import textwrap
from collections.abc import Sequence

from cluster.cli.output.terminal import print_table
from league.reporting.comparison.summary import Comparison
from league.reporting.comparison.tables import summary_rows
from league.reporting.comparison.trials import Trial


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    for number, comparison in enumerate(comparisons):
        print("\n" * bool(number) + f"{comparison.game}: {comparison.metric}, mean ± 95% interval over seeds")
        print_table(summary_rows(comparison))
        for note in comparison.notes:
            print(note)
        trials = [trial for result in comparison.results for trial in result.group.trials]
        if missing := [trial for trial in trials if trial.state != "finished"]:
            print("\nNot in the final values:", *map(_describe_state, missing), sep="\n")


def _describe_state(trial: Trial) -> str:
    when = f" after generation {len(trial.history)}" * bool(trial.history)
    cause = f": {textwrap.indent(trial.cause, '    ').lstrip()}" if trial.cause else ""
    return f"  {trial.location} (seed {trial.seed}) {trial.state}{when}{cause}"
