"""Comparisons of runs, for a person."""

import math
import textwrap
from collections.abc import Sequence

from cluster.cli.output.terminal import print_table
from league.reporting.comparison.differences import TOO_FEW
from league.reporting.comparison.summary import Comparison
from league.reporting.comparison.tables import difference_caption, difference_rows, summary_rows
from league.reporting.comparison.trials import Trial

_PAIRS_SHOWN = 21  # those of seven groups


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    for number, comparison in enumerate(comparisons):
        print("\n" * bool(number) + f"{comparison.game}: {comparison.metric}, mean ± 95% interval over seeds")
        print_table(summary_rows(comparison))
        for note in comparison.notes:
            print(note)
        trials = [trial for result in comparison.results for trial in result.group.trials]
        if missing := [trial for trial in trials if trial.state != "finished"]:
            print("\nNot in the final values:", *map(_describe_state, missing), sep="\n")
        if comparison.differences:
            _print_differences(comparison)


def _print_differences(comparison: Comparison) -> None:
    found = comparison.differences
    if left_out := max(len(found) - _PAIRS_SHOWN, 0):
        found = sorted(found, key=lambda each: math.inf if each.p is None else each.p)[:_PAIRS_SHOWN]
    print(f"\n{textwrap.fill(difference_caption(comparison), 100)}")
    if any(each.verdict != TOO_FEW for each in found):
        rows = difference_rows(found)
        print_table(rows, left=(0, 1, len(rows[0]) - 1))
        if left_out:
            print(f"These have the smallest p; --json and a .tex file also have the other {left_out} pairs.")
    else:
        print("There are too few seeds to test any of them.")


def _describe_state(trial: Trial) -> str:
    when = f" after generation {len(trial.history)}" * bool(trial.history)
    cause = f": {textwrap.indent(trial.cause, '    ').lstrip()}" if trial.cause else ""
    return f"  {trial.location} (seed {trial.seed}) {trial.state}{when}{cause}"
