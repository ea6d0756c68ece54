"""The figure of a comparison: a panel for each game, a colour for each group and a line for each seed."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from league.reporting.comparison.summary import EXACT, NASH, Comparison, Curve, Result

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers do the same in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<P>"
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.3,
    "grid.linewidth": 0.5,
    "pdf.fonttype": 42,  # many venues refuse Type 3
}
_X_TITLES = {"games": "training games", "seconds": "training time (s)", "generation": "generation"}
_Y_TITLES = {
    "nash_conv": "NashConv",
    "elo": "Elo in its own league (random = 0)",
    NASH: "exploitability of the Nash mixture",
}
_ZERO = 1e-12  # an exploitability below this is rounding
_WIDTH, _HEIGHT, _LEGEND_ROW = 5.5, 3.3, 0.18  # inches
_SEED = {"linewidth": 0.7, "alpha": 0.55}
_CUT_SHORT: dict[str, Any] = {"linewidth": 0.8, "linestyle": "--", "marker": "x", "markersize": 5}


def render(comparisons: Sequence[Comparison], format: str) -> bytes:
    file = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]):
        undated = {"CreationDate": None} if format == "pdf" else {}
        draw(comparisons).savefig(file, format=format, dpi=300, metadata=undated)
    return file.getvalue()


def draw(comparisons: Sequence[Comparison]) -> Figure:
    rows = max(sum(_label(r, each.x).count("\n") + 1 for r in each.results) + 2 for each in comparisons)
    columns = min(len(comparisons), 3)
    lines = math.ceil(len(comparisons) / columns)
    figure = Figure((_WIDTH * columns, (_HEIGHT + _LEGEND_ROW * rows) * lines), layout="constrained")
    panels = figure.subfigures(lines, columns, squeeze=False).flat
    for panel, comparison in zip(panels, comparisons, strict=False):
        entries = _plot(panel.add_subplot(), comparison)
        wide = max(map(len, (label for _, label in entries))) > 34
        legend = panel.legend(
            [handle for handle, _ in entries],
            ["-"] * len(entries),  # set below, since matplotlib may skip a label that starts with `_`
            loc="outside lower center",
            ncols=1 if wide else 2,
            frameon=False,
        )
        for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
            text.set(text=label, parse_math=False)
    return figure


def _plot(axes: Axes, comparison: Comparison) -> list[tuple[Line2D, str]]:
    """Returns the legend's entries."""
    x, entries = comparison.x, []
    drawn = [result for result in comparison.results if result.plays or x != "games"]
    for index, result in enumerate(comparison.results):
        style: dict[str, Any] = {"color": _COLOURS[index % len(_COLOURS)], "linewidth": 1.8}
        if any(result is each for each in drawn):
            style |= {"marker": _MARKERS[index % len(_MARKERS)], "markersize": 4}
            _plot_seeds(axes, result.curves, x, style)
        else:
            style |= {"linestyle": ":", "linewidth": 1.4}
            for value in set(result.final.values if result.final else ()):
                axes.axhline(value, **style)
        entries.append((Line2D([], [], **style), _label(result, x)))
    curves = [curve for result in drawn for curve in result.curves if curve.points]
    if any(sum(bool(curve.points) for curve in result.curves) > 1 for result in drawn):
        entries.append((Line2D([], [], color="grey", linewidth=0.7), "one seed; bold is their mean"))
    if any(curve.trial.state != "finished" for curve in curves):
        entries.append((Line2D([], [], color="grey", **_CUT_SHORT), "failed or unfinished"))
    _scale_x(axes, [point.along(x) for curve in curves for point in curve.points], x)
    if comparison.metric in EXACT:
        _scale_y(axes, [float(y) for line in axes.lines for y in np.asarray(line.get_ydata())])
    axes.set_title(textwrap.fill(comparison.game, 64), parse_math=False)
    axes.set_xlabel(_X_TITLES[x])
    axes.set_ylabel(_Y_TITLES.get(comparison.metric, comparison.metric.replace("_", " ")), parse_math=False)
    return entries


def _plot_seeds(axes: Axes, curves: list[Curve], x: str, style: dict[str, Any]) -> None:
    finished = []
    for curve in (curve for curve in curves if curve.points):
        line = {point.generation: (point.along(x), point.value) for point in curve.points}
        whole = curve.trial.state == "finished"
        look: dict[str, Any] = {**_SEED, "marker": ".", "markersize": 3} if whole else _CUT_SHORT
        axes.plot(*zip(*line.values(), strict=True), color=style["color"], markevery=[-1], **look)
        finished += [line] * whole
    # Only as far as all of them go, or the mean would jump where one ends.
    if finished and (shared := sorted(set(finished[0]).intersection(*finished))):
        mean = np.mean([[line[generation] for generation in shared] for line in finished], axis=0)
        axes.plot(*mean.T, markevery=[-1], zorder=3, **style)


def _label(result: Result, x: str) -> str:
    count, done = len(result.curves), sum(curve.trial.state == "finished" for curve in result.curves)
    seeds = f"{done} of " * (done < count) + f"{count} seed{'s' * (count > 1)}"
    level = "; plays no games, so its final level" * (x == "games" and not result.plays)
    return textwrap.fill(f"{result.group.label} ({seeds}{level})", 72)


def _scale_x(axes: Axes, values: list[float], x: str) -> None:
    if values and 0 < 30 * min(values) < max(values):
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, values)
    else:
        axes.set_xlim(left=0)
        axes.locator_params("x", nbins=7, integer=x != "seconds")
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if x == "games" else "{x:g}")


def _scale_y(axes: Axes, values: list[float]) -> None:
    """Logarithmic, and if there are zeros, linear from the smallest other value down to them."""
    if not (positive := [value for value in values if value > _ZERO]):
        axes.set_ylim(-0.05, 1)
    elif len(positive) < len(values):
        threshold = 10.0 ** math.floor(math.log10(min(positive)))
        axes.set_yscale("symlog", linthresh=threshold, linscale=0.5)
        axes.set_ylim(-0.2 * threshold, 1.5 * max(positive))
    elif max(positive) > 4 * min(positive):
        axes.set_yscale("log")
        _log_ticks(axes.yaxis, positive)
    axes.yaxis.set_major_formatter("{x:g}")


def _log_ticks(axis: Axis, values: list[float]) -> None:
    if max(values) < 300 * min(values):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_formatter(NullFormatter())
