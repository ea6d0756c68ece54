"""A comparison as rows: of means and their differences for a reader, and of every point for a spreadsheet."""

import csv
import io
import math
from collections.abc import Sequence

from league.reporting.comparison.differences import FEWEST_SEEDS, NO_SPREAD, NOT_SHOWN, TOO_FEW, Difference
from league.reporting.comparison.summary import Comparison, Estimate, Point
from league.reporting.formatting import Rows, figure, rows_of

_PLACES = {"games": "{:,.0f} games", "seconds": "{:,.1f} s", "generation": "generation {:,.0f}"}
_MEANINGS = {
    NOT_SHOWN: "No clear difference does not mean equal: few seeds show only large differences.",
    TOO_FEW: f"A test needs values from at least {FEWEST_SEEDS} seeds of each group.",
    NO_SPREAD: "Where all the seeds of each group agree, there is no spread to test a difference against.",
}


def summary_rows(comparison: Comparison) -> Rows:
    results, budget = comparison.results, comparison.budget
    finals = [result.final for result in results]
    columns = {
        "Group": [result.group.label for result in results],
        "Seeds": [f"{len(r.final.seeds) if r.final else 0} of {len(r.curves)}" for r in results],
        "Games": [f"{final.games:,.0f}" if final else "" for final in finals],
        "Seconds": [f"{final.seconds:,.1f}" if final else "" for final in finals],
        "Final": [_mean(final) for final in finals],
    }
    if budget is not None:
        place = _PLACES[comparison.x].format
        columns[f"Within {place(budget)}"] = [_mean(r.at_budget, r.final) or "-" for r in results]
        # A group's last generation within the budget may fall well short of it.
        read_at = [place(getattr(r.at_budget, comparison.x)) if r.at_budget else "" for r in results]
        columns["Read at"] = read_at if set(read_at) - {"", place(budget)} else []
    return rows_of(columns)


def _mean(estimate: Estimate | None, *beside: Estimate | None) -> str:
    """With its number of seeds, if they are not those of the estimate `beside` it."""
    if estimate is None:
        return ""
    count, text = len(estimate.seeds), figure(estimate.mean)
    if estimate.high is not None:
        text += f" ± {figure(float(f'{estimate.high - estimate.mean:.2g}'))}"
    elif count > 1:
        text += " on each"
    other_seeds = any(not other or other.seeds != estimate.seeds for other in beside)
    return text + f" ({count} seed{'s' * (count > 1)})" * other_seeds


def difference_rows(found: Sequence[Difference]) -> Rows:
    return rows_of(
        {
            "Group": [each.first for each in found],
            "Against": [each.second for each in found],
            "Difference": [figure(each.difference) for each in found],
            "p": [_p_value(each.p) for each in found],
            "Verdict": [each.verdict for each in found],
        }
    )


def difference_caption(comparison: Comparison) -> str:
    """What was tested and how, and what its verdicts mean."""
    found, budget = comparison.differences, comparison.budget
    what = "final values" if budget is None else f"values within {_PLACES[comparison.x].format(budget)}"
    tests = sum(each.p is not None for each in found)
    method = ", by Welch's t-test over seeds" * (tests > 0)
    method += f", with Holm's correction for {tests} pairs" * (tests > 1)
    meanings = (text for verdict, text in _MEANINGS.items() if any(d.verdict == verdict for d in found))
    return " ".join([f"Differences between the {what}{method}.", *meanings])


def _p_value(p: float | None) -> str:
    """Rounded down, so that one just under the threshold does not print as the threshold."""
    return "" if p is None else "<0.001" if p < 0.001 else f"{math.floor(1000 * p) / 1000:.3f}"


def points_csv(comparisons: Sequence[Comparison]) -> bytes:
    """A row for each seed and generation. A seed with no points still gets one."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["game", "group", "seed", "run", "state", "cause", "metric", *Point._fields])
    for comparison in comparisons:
        for result in comparison.results:
            for curve in result.curves:
                trial = curve.trial
                texts = (trial.location, trial.state, trial.cause or "", comparison.metric)
                cells = [
                    _escape_formula(comparison.game),
                    _escape_formula(result.group.label),
                    trial.seed,
                    *map(_escape_formula, texts),
                ]
                blank = [""] * len(Point._fields)
                writer.writerows([[*cells, *point] for point in curve.points] or [[*cells, *blank]])
    return file.getvalue().encode(errors="replace")


def _escape_formula(text: str) -> str:
    """A spreadsheet would take some texts for formulas."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1].isspace() else text
