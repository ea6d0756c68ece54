"""Figures and tables as text."""

import math
import shlex
from collections.abc import Sequence

Rows = list[list[str]]

SEATS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
NO_GUARANTEE = "In this game a low figure does not guarantee a payoff against players who play otherwise."


def rows_of(columns: dict[str, list[str]]) -> Rows:
    """A header and rows, without the columns that are empty."""
    kept = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*kept, strict=True)]


def seats_text(seats: Sequence[int]) -> str:
    """Of one side: `first`, or `first and third`."""
    *others, last = (SEATS[seat] for seat in seats)
    return f"{', '.join(others)} and {last}" if others else last


def withheld(reason: str) -> str:
    return f"Exact figures are withheld in this game, because {reason}."


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def percent(share: float | None) -> str:
    """Never rounds a small chance to 0% or 100%: "never loses" must mean never."""
    if share is None:
        return ""
    if 1e-14 < share < 0.0005 or 0.9995 <= share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def score(share: float | None, interval: tuple[float, float] | None) -> str:
    """With its interval in whole points, rounded outwards."""
    if interval is None:
        return percent(share)
    return f"{percent(share)} ({math.floor(100 * interval[0])}–{math.ceil(100 * interval[1])})"


def rating(elo: float | None, high: float | None) -> str:
    if elo is None:
        return ""
    return f"{round(elo)}" + (f" ± {high - elo:.0f}" if high is not None and high > elo else "")


def signed(value: float | None) -> str:
    return "" if value is None else f"{value:+.3f}" if value else "0"


def listed(names: Sequence[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 7 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def duration(seconds: float) -> str:
    """An estimate, to two figures at most."""
    units = (("days", 86_400), ("hours", 3600), ("minutes", 60))
    name, size = next(((name, size) for name, size in units if seconds >= 1.5 * size), ("s", 1))
    return f"{float(f'{max(seconds / size, 1):.2g}'):,.0f} {name}"


def quoted(path: str) -> str:
    """A run's path, safe to paste into a shell and never mistaken for an option or a baseline."""
    return shlex.quote(path if "/" in path and not path.startswith("-") else f"./{path}")


def describe_change(setting: str, old: object, new: object) -> str:
    """Some settings are not stored while they have their default."""
    was, now = ("unset" if value is None else value for value in (old, new))
    return f"{setting}: was {was}, now {now}"
