"""A run's state and standings, as data and as rows of text."""

import re
from dataclasses import asdict
from typing import Any

from league.run import Run
from league.standings import Standings, rank

Rows = list[list[str]]


def status(run: Run) -> dict[str, Any]:
    """The document behind `selfplay status`."""
    manifest, state = run.manifest(), run.state()
    driver, mlflow, generations = run.note("status"), run.note("mlflow"), run.generations()
    last = generations[-1] if generations else None
    split = {part: sum(record.split[part] for record in generations) for part in (last.split if last else ())}
    tracked = manifest.config["mlflow"]["enabled"]
    return {
        "state": state,
        "error": driver.get("error") if state == "failed" else None,
        "game": manifest.game.name,
        "measured": manifest.measured,
        "mlflow_run_id": mlflow.get("run_id"),
        "mlflow_backlog": max(0, len(generations) - mlflow.get("published", 0)) if tracked else None,
        "mlflow_error": mlflow.get("error"),
        "games_per_second": last and last.games_per_second,
        "seconds_split": split,
        "actors": driver.get("actors", 0) if state == "running" else 0,
        "redone_jobs": last.redone_jobs if last else 0,
        "generations": [
            {
                "generation": record.generation,
                "games": record.games,
                "seconds": record.seconds,
                "member": member.name,
                "hash": member.hash,
                "elo": member.elo,
                "exploitability": member.exploitability,
                "score": member.score,
            }
            for record in generations
            for member in record.members[:1]
        ],
    }


def standings_document(standings: Standings) -> dict[str, Any]:
    members, baselines = standings.table()
    return {
        "champion": next((member.name for member in members if member.champion), None),
        "members": [asdict(member) for member in members],
        "baselines": [asdict(baseline) for baseline in baselines],
    }


def standings_rows(standings: Standings, top: int | None = None) -> Rows:
    """A header, then the best members with the champion and the baselines among them."""
    members, baselines = standings.table()
    ranks = {member.name: str(place) for place, member in enumerate(members, 1)}
    shown = sorted(
        [m for place, m in enumerate(members) if not top or place < top or m.champion] + baselines, key=rank
    )
    columns = {
        "Rank": [ranks.get(row.name, "") for row in shown],
        "Player": [row.name + " (champion)" * row.champion for row in shown],
        "Elo": [rating(row.elo, row.elo_high) for row in shown],
        "Exploitability": [figure(row.exploitability) for row in shown],
        "Score": [figure(row.score) for row in shown],
        **{
            f"vs {baseline.name}": [percent(row.against.get(baseline.name)) for row in shown]
            for baseline in reversed(baselines)
        },
    }
    return rows_of(columns)


def rows_of(columns: dict[str, list[str]]) -> Rows:
    """A header and rows, without the columns that are empty."""
    kept = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*kept, strict=True)]


def standings_markdown(standings: Standings, top: int) -> str:
    """Two narrow tables, since MLflow gives columns equal widths and cuts their titles to fit."""
    rows = standings_rows(standings, top)
    split = next((n for n, title in enumerate(rows[0]) if title.startswith("vs ")), len(rows[0]))
    page = _markdown_table([row[:split] for row in rows])
    if len(standings.members) > top:
        page += f"\nThese are the best {top} members; `selfplay standings` has all.\n"
    if against := [[row[1], *row[split:]] for row in rows if any(row[split:])]:
        against[0] = [title.removeprefix("vs ") for title in against[0]]
        page += "\nElo is the current fit, with `random` at 0.\n\n### Against the baselines\n\n"
        page += f"{_markdown_table(against)}\nEach is the chance of winning a contest; a draw counts half.\n"
    return page


def _markdown_table(rows: Rows) -> str:
    lines = [" | ".join(map(escape_markdown, row)) for row in rows]
    lines.insert(1, " | ".join(":--" if title == "Player" else "--:" for title in rows[0]))
    return "".join(f"| {line} |\n" for line in lines)


def escape_markdown(text: str) -> str:
    """Keep a user's text as text: entities mean nothing to Markdown's syntax or to HTML's."""
    return re.sub(r"[\\`*\[\]<>|&~#!\r\n]|\b_|_\b", lambda match: f"&#{ord(match[0])};", text)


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


def rating(elo: float | None, high: float | None) -> str:
    if elo is None:
        return ""
    return f"{round(elo)}" + (f" ± {high - elo:.0f}" if high is not None and high > elo else "")
