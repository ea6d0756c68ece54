"""The standings as Markdown, for MLflow's pages."""

import re

from league.rating.standings import Standings
from league.reporting.formatting import Rows, rows_of
from league.reporting.tables import (
    LOWER_BOUND,
    NASH_CONV,
    SIMULATIONS,
    TEXT_COLUMNS,
    cycle_lines,
    elo_notes,
    legend,
    standings_rows,
)

_COLUMNS = 4  # of a table. MLflow gives all the same width, and its pane may be 500 pixels wide
_TITLE = 14  # letters that then fit a column


def standings_markdown(standings: Standings, top: int) -> str:
    """Several narrow tables: the chief figures, and then the other columns in their order."""
    rows = standings_rows(standings, top)
    columns = {column[0]: list(column[1:]) for column in zip(*rows, strict=True)}
    first_baseline = next((title for title in columns if title.startswith("vs ")), "")
    exact = NASH_CONV if NASH_CONV in columns else "Exploitability"
    wanted = ("Rank", "Player", SIMULATIONS, "Elo", "Score", exact, first_baseline, LOWER_BOUND)
    chief = [title for title in wanted if title in columns][:_COLUMNS]
    parts = [_markdown_table(rows_of({title: columns[title] for title in chief}))]
    if len(standings.members) > top:
        parts.append(f"These are the best {top} members; `selfplay standings` has all.")
    notes = [*cycle_lines(standings.cycles()), *elo_notes(rows), legend(rows[0], not standings.teams)]
    parts += map(escape_markdown, notes)
    # A member's name says its generation, and mostly its role.
    rest = sorted((title for title in columns if title not in (*chief, "Generation")), key="Role".__eq__)
    for first in range(0, len(rest), _COLUMNS - 1):
        titles = ["Player", *rest[first : first + _COLUMNS - 1]]
        header, *others = rows_of({title: columns[title] for title in titles})
        parts += ["### Other results"] * (not first)
        parts.append(_markdown_table([header, *(row for row in others if any(row[1:]))]))
    return "\n\n".join(parts) + "\n"


def _markdown_table(rows: Rows) -> str:
    """MLflow cuts a long title short, so the end of one goes in a row of its own."""
    starts, ends = zip(*map(_split_title, rows[0]), strict=True)
    lines = [" | ".join(map(escape_markdown, row)) for row in [starts, *[ends] * any(ends), *rows[1:]]]
    lines.insert(1, " | ".join(":--" if title in TEXT_COLUMNS else "--:" for title in rows[0]))
    return "\n".join(f"| {line} |" for line in lines)


def _split_title(title: str) -> tuple[str, str]:
    parts = len(title) > _TITLE and re.fullmatch(rf"(.{{1,{_TITLE}}}[ :])(.+)", title)
    return (parts[1].strip(), parts[2]) if parts else (title, "")


def escape_markdown(text: str) -> str:
    """Keep a user's text as text: entities mean nothing to Markdown's syntax or to HTML's."""
    return re.sub(r"[\\`*\[\]<>|&~#!\r\n]|\b_|_\b", lambda match: f"&#{ord(match[0])};", text)
