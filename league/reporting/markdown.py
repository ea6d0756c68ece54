"""The standings as Markdown, for MLflow's pages."""

import re

from league.rating.standings import Standings
from league.reporting.formatting import Rows, rows_of
from league.reporting.tables import (
    LOWER_BOUND,
    SIMULATIONS,
    TEXT_COLUMNS,
    cycle_lines,
    legend,
    standings_rows,
)


def standings_markdown(standings: Standings, top: int) -> str:
    """Two tables, since MLflow gives columns equal widths and has room for about eight."""
    columns = {column[0]: list(column[1:]) for column in zip(*standings_rows(standings, top), strict=True)}
    chief = {"Rank", "Player", "Role", "Generation", SIMULATIONS, "Elo", "Nash weight", "Score"}
    chief.add("Exploitability" if "Exploitability" in columns else LOWER_BOUND)
    chief.add(next((title for title in columns if title.startswith("vs ")), ""))
    parts = [_markdown_table(rows_of({title: cells for title, cells in columns.items() if title in chief}))]
    if len(standings.members) > top:
        parts.append(f"These are the best {top} members; `selfplay standings` has all.")
    parts += map(escape_markdown, [*cycle_lines(standings.cycles()), legend(list(columns))])
    if columns.keys() - chief:
        rest = {
            title: cells
            for title, cells in columns.items()
            if title not in chief - {"Player", SIMULATIONS, "Elo"}
        }
        parts += ["### Other results", _markdown_table(rows_of(rest))]
    return "\n\n".join(parts) + "\n"


def _markdown_table(rows: Rows) -> str:
    lines = [" | ".join(map(escape_markdown, row)) for row in rows]
    lines.insert(1, " | ".join(":--" if title in TEXT_COLUMNS else "--:" for title in rows[0]))
    return "\n".join(f"| {line} |" for line in lines)


def escape_markdown(text: str) -> str:
    """Keep a user's text as text: entities mean nothing to Markdown's syntax or to HTML's."""
    return re.sub(r"[\\`*\[\]<>|&~#!\r\n]|\b_|_\b", lambda match: f"&#{ord(match[0])};", text)
