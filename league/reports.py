"""A run's state and standings, as data and as rows of text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from league.records import Member
from league.run import Run
from league.standings import Standings, rank

Rows = list[list[str]]

LOWER_BOUND = "Exploitability lower bound"
TEXT_COLUMNS = ("Player", "Member", "Role")  # the others hold figures
RANDOM_PLAY = "_random"  # ends the name of a measure of random play, which is there for comparison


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
        "mlflow_model": mlflow.get("model"),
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
                **_progress(record.members[0]),
                "members": [_progress(member) for member in record.members],
            }
            for record in generations
        ],
    }


def _progress(member: Member) -> dict[str, Any]:
    return {
        "member": member.name,
        "role": member.role,
        "hash": member.hash,
        "elo": member.elo,
        "exploitability": member.exploitability,
        "exploitability_lower_bound": member.lower_bound.value if member.lower_bound else None,
        "score": member.score,
        "measures": member.measures,
    }


def standings_document(standings: Standings) -> dict[str, Any]:
    members, baselines = standings.table()
    return {
        "champion": next((member.name for member in members if member.champion), None),
        "members": [{**asdict(m), "measures": standings.members[m.name].measures} for m in members],
        "baselines": [asdict(baseline) for baseline in baselines],
        "cycles": standings.cycles(),
    }


def standings_rows(standings: Standings, top: int | None = None) -> Rows:
    """A header, then the best members with the champion and the baselines among them."""
    members, baselines = standings.table()
    ranks = {member.name: str(place) for place, member in enumerate(members, 1)}
    shown = sorted(
        [m for place, m in enumerate(members) if not top or place < top or m.champion] + baselines, key=rank
    )
    measures = [standings.members[row.name].measures if row.role else {} for row in shown]
    columns = {
        "Rank": [ranks.get(row.name, "") for row in shown],
        "Player": [row.name + " (champion)" * row.champion for row in shown],
        "Role": [(row.role or "baseline").replace("_", " ") for row in shown],
        "Generation": [str(row.generation or "") for row in shown],
        "Elo": [rating(row.elo, row.elo_high) for row in shown],
        "Nash average": [signed(row.nash_average) for row in shown],
        "Nash weight": [percent(row.nash_weight) for row in shown],
        "Exploitability": [figure(row.exploitability) for row in shown],
        LOWER_BOUND: [figure(row.exploitability_lower_bound) for row in shown],
        "Score": [figure(row.score) for row in shown],
        **measure_columns(measures),
        **{
            f"vs {name}": [percent(row.against.get(name)) for row in shown]
            for name in minimax_first(baseline.name for baseline in baselines)
        },
    }
    return rows_of(columns)


def minimax_first(baselines: Iterable[str]) -> list[str]:
    """Perfect play or else the deepest search, then the others in the order given."""
    names = list(baselines)
    depths = {name: int(found[1]) for name in names if (found := re.fullmatch(r"minimax:depth=(\d+)", name))}
    best = "minimax" if "minimax" in names else max(depths, key=depths.__getitem__, default=None)
    return sorted(names, key=lambda name: name != best)


def cycle_lines(cycles: Iterable[Sequence[str]]) -> list[str]:
    return [f"Cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]


def run_name(run: Run) -> str:
    return Path(run.location).resolve().name


def headline(game: str, generations: int, champion: Member) -> str:
    merits = {
        "exploitability": figure(champion.exploitability),
        LOWER_BOUND.lower(): figure(champion.lower_bound.value if champion.lower_bound else None),
        "score": figure(champion.score),
        **{title.lower(): cell for title, [cell] in measure_columns([champion.measures], tiles=1).items()},
    }
    shown = "".join(f", {name} {value}" for name, value in merits.items() if value)
    return f"{game} at generation {generations:,}. Champion: {champion.name}{shown}."


def measure_columns(rows: Sequence[Mapping[str, float]], tiles: int = 3) -> dict[str, list[str]]:
    """The game's own measures, by title. Of 2048's tiles, only that and the largest few made."""
    names = dict.fromkeys(name for row in rows for name in row if not name.endswith(RANDOM_PLAY))
    made = [name for name in names if name.startswith("tile_") and any(row.get(name) for row in rows)]
    telling = {"tile_2048", *made[-tiles:]}
    return {
        title_of(name): [(percent if is_share(name) else figure)(row.get(name)) for row in rows]
        for name in names
        if name in telling or not name.startswith("tile_")
    }


def title_of(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


def is_share(measure: str) -> bool:
    return measure.startswith(("wrong_moves", "tile_"))


def rows_of(columns: dict[str, list[str]]) -> Rows:
    """A header and rows, without the columns that are empty."""
    kept = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*kept, strict=True)]


def standings_markdown(standings: Standings, top: int) -> str:
    """Two tables, since MLflow gives columns equal widths and has room for about eight."""
    columns = {column[0]: list(column[1:]) for column in zip(*standings_rows(standings, top), strict=True)}
    chief = {"Rank", "Player", "Role", "Generation", "Elo", "Nash weight", "Score"}
    chief.add("Exploitability" if "Exploitability" in columns else LOWER_BOUND)
    chief.add(next((title for title in columns if title.startswith("vs ")), ""))
    parts = [_markdown_table(rows_of({title: cells for title, cells in columns.items() if title in chief}))]
    if len(standings.members) > top:
        parts.append(f"These are the best {top} members; `selfplay standings` has all.")
    parts += map(escape_markdown, [*cycle_lines(standings.cycles()), legend(list(columns))])
    if columns.keys() - chief:
        rest = {title: cells for title, cells in columns.items() if title not in chief - {"Player", "Elo"}}
        parts += ["### Other results", _markdown_table(rows_of(rest))]
    return "\n\n".join(parts) + "\n"


def legend(header: list[str]) -> str:
    """What those columns of the standings mean that do not say it themselves."""
    meanings = {
        "Elo": "Elo is the current fit, with random at 0, and a 95% interval where results are sampled.",
        "Nash weight": "The Nash weight is a member's share in the mixture that no member beats; "
        "the Nash average is its score against that mixture, less a half.",
        LOWER_BOUND: "The lower bound is the low end of what a freshly trained exploiter wins.",
        "vs random": "Against a baseline stands the chance of winning a contest; a draw counts half.",
    }
    return " ".join(meaning for title, meaning in meanings.items() if title in header)


def _markdown_table(rows: Rows) -> str:
    lines = [" | ".join(map(escape_markdown, row)) for row in rows]
    lines.insert(1, " | ".join(":--" if title in TEXT_COLUMNS else "--:" for title in rows[0]))
    return "\n".join(f"| {line} |" for line in lines)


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


def signed(value: float | None) -> str:
    return "" if value is None else f"{value:+.3f}" if value else "0"
