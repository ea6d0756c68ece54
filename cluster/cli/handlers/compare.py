"""`selfplay compare`: prints a comparison of runs, and saves its curves and tables."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from cluster.cli.output.comparisons import print_comparisons
from cluster.cli.output.terminal import errors, print_json
from configs.run_config import Duration
from games.errors import UserError
from league.reporting.comparison.latex import latex_tables
from league.reporting.comparison.summary import Comparison, compare
from league.reporting.comparison.tables import points_csv
from league.reporting.comparison.trials import find_trials
from league.storage.locations import locate_file

_FORMATS = ("png", "pdf", "csv", "tex")
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6}


def run_compare(
    runs: list[str],
    metric: str | None,
    axis: str | None,
    at: str | None,
    out: list[str],
    json: bool,
    labels: Sequence[str] = (),
    mixtures: Sequence[str] = (),
) -> None:
    formats, budget = {path: _format(path) for path in out}, None
    if at is not None:
        axis = axis or "games"
        budget = _budget(at, axis)
    comparisons = compare(find_trials(runs), metric and metric.lower(), axis, budget, labels, mixtures)
    for path, format in formats.items():
        _save(comparisons, path, format)
    if json:
        print_json({"comparisons": [comparison.document() for comparison in comparisons]})
    else:
        print_comparisons(comparisons)


def _format(path: str) -> str:
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in _FORMATS:
        raise UserError(f"--out takes a file whose name ends in .png, .pdf, .csv or .tex, not {path!r}")
    return suffix


def _budget(text: str, axis: str) -> float:
    number, multiple = re.findall(r"(?s)^(.*?)([km]?)$", text.strip().lower().replace(",", ""))[0]
    try:
        if axis != "seconds":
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
    elif format == "tex":
        data = latex_tables(comparisons)
    else:
        from league.reporting.comparison.figure import render

        data = render(comparisons, format)
    folder, name = locate_file(path)
    folder.write(name, data)
    errors.print(f"wrote {path}")
