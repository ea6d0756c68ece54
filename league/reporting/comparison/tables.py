"""A comparison as rows: of means for the terminal, and of every point for a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from league.reporting.comparison.summary import Comparison, Estimate, Point
from league.reporting.formatting import Rows, figure, rows_of

_PLACES = {"games": "{:,.0f} games", "seconds": "{:,.1f} s", "generation": "generation {:,.0f}"}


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
