"""A run's status and standings, for a person."""

import shutil
import sys
import textwrap
from typing import Any

from cluster.cli.output.terminal import print_table
from league.rating.standings import Standings
from league.reporting.formatting import NO_GUARANTEE, figure, quoted, rows_of
from league.reporting.lineage import fork_sentence
from league.reporting.tables import (
    LOWER_BOUND,
    NASH_CONV,
    PAYOFF,
    SIMULATIONS,
    TEXT_COLUMNS,
    cycle_lines,
    elo_notes,
    legend,
    measure_columns,
    standings_rows,
)
from league.reporting.verdict import verdict
from league.storage.records import BOTTLENECKS, Fork
from league.storage.run import Run

_HISTORY = 20
_STATES = {
    "killed": "killed (its driver died without a word; training it again carries on)",
    "stopped": "stopped (training it again carries on)",
}


def print_status(run: str, document: dict[str, Any]) -> None:
    history, split = document["generations"], document["seconds_split"]
    forks = [Fork(**fork) for fork in document["forks"]]
    print(f"{run}: {_STATES.get(document['state'], document['state'])}")
    facts = {
        "error": document["error"],
        "game": document["game"],
        "exact figures": document["inexact"] and f"withheld, because {document['inexact']}",
        "lineage": "\n".join(fork_sentence(fork, fork.location) for fork in forks),
        **{f"{agent}'s members": text for agent, text in document["measured"].items()},
        "speed": history and f"{document['games_per_second']:,.0f} games/s in the last generation",
        "time": ", ".join(f"{part} {seconds / sum(split.values()):.0%}" for part, seconds in split.items()),
        "actors": f"{document['actors']} alive, {document['redone_jobs']} jobs redone",
        "busy": ", ".join(f"{part} {share:.0%}" for part, share in document["busy"].items()),
        "bottleneck": (name := document["bottleneck"]) and f"{name}: {BOTTLENECKS[name]}",
        "MLflow": "\n".join(_mlflow_lines(run, document)),
        "model": document["mlflow_model"],
    }
    width = max(len(name) for name, fact in facts.items() if fact)
    for name, fact in facts.items():
        if fact:
            print(f"  {name:<{width}}  {fact}".replace("\n", "\n" + " " * (width + 4)))
    if history:
        print(f"\nThe last {_HISTORY} generations; --json has all." if len(history) > _HISTORY else "")
        rows = _history_rows(history[-_HISTORY:], {fork.generation for fork in forks})
        _print_rows(rows)
        _print_sentences([f"{legend([NASH_CONV], scalar=False)} {NO_GUARANTEE}"] * (NASH_CONV in rows[0]))


def _mlflow_lines(run: str, document: dict[str, Any]) -> list[str]:
    backlog, error = document["mlflow_backlog"], document["mlflow_error"]
    lines = [f"lacks {name}: {why}" for name, why in document["mlflow_missing"].items()]
    if backlog or error:
        behind = f"{backlog} generations behind" if backlog else "incomplete"
        lines.insert(0, behind + f" ({error})" * bool(error))
    if lines and document["state"] != "running":
        lines.append(f"`selfplay sync {quoted(run)}` publishes the rest")
    return lines or ["off" if backlog is None else "up to date"]


def _history_rows(history: list[dict[str, Any]], forked: set[int]) -> list[list[str]]:
    """A row for each member. A generation's own figures stand beside its first."""
    members = [member for record in history for member in record["members"]]
    firsts = [None if n else record for record in history for n in range(len(record["members"]))]
    columns = {
        "Generation": [
            f"{'(fork) ' * (row['generation'] in forked)}{row['generation']}" if row else "" for row in firsts
        ],
        "Games": [f"{row['games']:,}" if row else "" for row in firsts],
        "Seconds": [f"{row['seconds']:,.1f}" if row else "" for row in firsts],
        "Member": [row["member"] for row in members],
        SIMULATIONS: [str(row["simulations"] or "") for row in members],
        "Elo": ["" if row["elo"] is None else str(round(row["elo"])) for row in members],
        NASH_CONV: [figure(row["nash_conv"]) for row in members],
        "Exploitability": [figure(row["exploitability"]) for row in members],
        "Nash mixture": [figure(row["mixture_exploitability"]) if row else "" for row in firsts],
        LOWER_BOUND: [figure(row["exploitability_lower_bound"]) for row in members],
        "Score": [figure(row["score"]) for row in members],
    }
    return rows_of(columns | measure_columns([row["measures"] for row in members]))


def print_standings(run: Run, top: int | None) -> None:
    table = Standings(run.generations(), run.manifest())
    if (found := verdict(table, quoted(run.location))) is None:
        print(f"{run.location} has no members yet")
        return
    _print_sentences([*found.sentences, ""])
    rows = standings_rows(table, top)
    shown = _narrowed(rows, shutil.get_terminal_size().columns) if sys.stdout.isatty() else rows
    _print_rows(shown)
    if hidden := [title for title in rows[0] if title not in shown[0]]:
        _print_sentences([f"Too wide for this terminal: {', '.join(hidden)}."])
    if top and len(table.members) > top:
        print(f"{top} of {len(table.members)} members; `selfplay standings {quoted(run.location)}` has all.")
    shared = sum(map(bool, table.nash.values())) > 1
    unusual = [
        SIMULATIONS,
        *[NASH_CONV, LOWER_BOUND, "vs random"] * bool(table.teams),
        *["Nash weight"] * shared,
    ]
    meanings = [legend([title], not table.teams) for title in unusual if title in shown[0]]
    _print_sentences([*cycle_lines(table.cycles()), *elo_notes(rows), *meanings])


def _print_sentences(sentences: list[str]) -> None:
    """A terminal would break them in the middle of a word."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for sentence in sentences:
        print(textwrap.fill(sentence, width, break_long_words=False, break_on_hyphens=False))


def _print_rows(rows: list[list[str]]) -> None:
    print_table(rows, left=[n for n, title in enumerate(rows[0]) if title in TEXT_COLUMNS])


def _narrowed(rows: list[list[str]], width: int) -> list[list[str]]:
    """Without the columns that are missed least, as far as lines would otherwise wrap."""
    columns = {column[0]: column for column in zip(*rows, strict=True)}
    widths = {title: max(map(len, column)) + 2 for title, column in columns.items()}
    against = [title for title in columns if title.startswith("vs ")]  # the first is minimax
    payoffs = [title for title in columns if title.startswith(PAYOFF)]
    widest_first = sorted(against[1:] + payoffs[1:], key=lambda title: -widths[title])
    spare = [
        "Nash weight",
        "Generation",
        "Nash average",
        "Role",
        *["Exploitability"] * (NASH_CONV in columns),
    ]
    for title in [*spare, *widest_first, *payoffs[:1], *against[:1]]:
        if sum(widths[kept] for kept in columns) - 2 > width:
            columns.pop(title, None)
    return [list(row) for row in zip(*columns.values(), strict=True)]
