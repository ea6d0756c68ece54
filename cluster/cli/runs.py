"""Commands that read a run: `status`, `standings`, `ui` and `sync`."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cluster.cli.terminal import (
    Json,
    RunArgument,
    errors,
    print_json,
    print_table,
    quoted,
)
from games.errors import UserError

if TYPE_CHECKING:
    from league.run import Run

UI_PORT = 5000

_HISTORY = 20
_STATES = {
    "killed": "killed (its driver died without a word; training it again carries on)",
    "stopped": "stopped (training it again carries on)",
}


def status(run: RunArgument, json: Json = False) -> None:
    """A run's state, speed and history."""
    from league import reports
    from league.run import Run

    document = reports.status(Run(run))
    if json:
        return print_json(document)
    history, split = document["generations"], document["seconds_split"]
    print(f"{run}: {_STATES.get(document['state'], document['state'])}")
    backlog = document["mlflow_backlog"]
    facts = {
        "error": document["error"],
        "game": document["game"],
        **{f"{agent}'s members": text for agent, text in document["measured"].items()},
        "speed": history and f"{document['games_per_second']:,.0f} games/s in the last generation",
        "time": ", ".join(f"{part} {seconds / sum(split.values()):.0%}" for part, seconds in split.items()),
        "actors": f"{document['actors']} alive, {document['redone_jobs']} jobs redone",
        "MLflow": {None: "off", 0: "up to date"}.get(backlog, f"{backlog} generations behind")
        + (f" ({document['mlflow_error']})" if document["mlflow_error"] else ""),
        "model": document["mlflow_model"],
    }
    for name, fact in facts.items():
        if fact:
            print(f"  {name:<{max(map(len, facts))}}  {fact}")
    if history:
        print(f"\nThe last {_HISTORY} generations; --json has all." if len(history) > _HISTORY else "")
        _print_rows(_history_rows(history[-_HISTORY:]))
    return None


def _history_rows(history: list[dict[str, Any]]) -> list[list[str]]:
    """A row for each member. A generation's own figures stand beside its first."""
    from league.reports import LOWER_BOUND, figure, measure_columns, rows_of

    members = [member for record in history for member in record["members"]]
    firsts = [None if n else record for record in history for n in range(len(record["members"]))]
    columns = {
        "Generation": [str(row["generation"]) if row else "" for row in firsts],
        "Games": [f"{row['games']:,}" if row else "" for row in firsts],
        "Seconds": [f"{row['seconds']:,.1f}" if row else "" for row in firsts],
        "Member": [row["member"] for row in members],
        "Elo": ["" if row["elo"] is None else str(round(row["elo"])) for row in members],
        "Exploitability": [figure(row["exploitability"]) for row in members],
        LOWER_BOUND: [figure(row["exploitability_lower_bound"]) for row in members],
        "Score": [figure(row["score"]) for row in members],
    }
    return rows_of(columns | measure_columns([row["measures"] for row in members]))


def standings(
    run: RunArgument,
    top: Annotated[int | None, typer.Option(min=1, help="Show only this many members.")] = None,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Write the full report too.")] = None,
    levels: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Instead, pick a ladder of N difficulty levels.")
    ] = None,
    json: Json = False,
) -> None:
    """The league table, with the current ratings."""
    from league.reports import standings_document
    from league.run import Run
    from league.standings import Standings

    opened = Run(run)
    opened.manifest()
    if html is not None:
        _write_report(opened, html)
    if levels:
        from cluster.cli.levels import print_levels

        print_levels(run, levels, json)
    elif json:
        document = standings_document(Standings(opened.generations()))
        print_json({**document, "members": document["members"][:top]})
    else:
        print_standings(opened, top)


def _write_report(run: "Run", path: str) -> None:
    from league.page import report
    from league.run import belongs_to_run
    from league.standings import Standings
    from league.store import locate_file

    if not path.strip():
        raise UserError("--html is empty; name a file")
    folder, name = locate_file(path)
    if belongs_to_run(folder, name):
        raise UserError(f"{path} belongs to a run; choose another file for --html")
    if not (records := run.generations()):
        raise UserError(f"{run.location} has no members yet, so there is nothing to report")
    folder.write(name, report(run, records, Standings(records)).encode())
    errors.print(f"wrote {path}")


def print_standings(run: "Run", top: int | None) -> None:
    from league.reports import cycle_lines, standings_rows
    from league.standings import Standings

    table = Standings(run.generations())
    if not table.members:
        print(f"{run.location} has no members yet")
        return
    rows = standings_rows(table, top)
    shown = _narrowed(rows, shutil.get_terminal_size().columns) if sys.stdout.isatty() else rows
    _print_rows(shown)
    if hidden := [title for title in rows[0] if title not in shown[0]]:
        print(f"Too wide for this terminal: {', '.join(hidden)}.")
    if top and len(table.members) > top:
        print(f"{top} of {len(table.members)} members; `selfplay standings {quoted(run.location)}` has all.")
    for line in cycle_lines(table.cycles()):
        print(line)


def _print_rows(rows: list[list[str]]) -> None:
    from league.reports import TEXT_COLUMNS

    print_table(rows, left=[n for n, title in enumerate(rows[0]) if title in TEXT_COLUMNS])


def _narrowed(rows: list[list[str]], width: int) -> list[list[str]]:
    """Without the columns that are missed least, as far as lines would otherwise wrap."""
    columns = {column[0]: column for column in zip(*rows, strict=True)}
    widths = {title: max(map(len, column)) + 2 for title, column in columns.items()}
    against = [title for title in columns if title.startswith("vs ")]  # the first is minimax
    spare = [*sorted(against[1:], key=lambda title: -widths[title]), "Generation", "Role", "Nash average"]
    for title in [*spare, "Nash weight", *against[:1]]:
        if sum(widths[kept] for kept in columns) - 2 > width:
            columns.pop(title, None)
    return [list(row) for row in zip(*columns.values(), strict=True)]


def ui(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Default: the latest in runs/.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = UI_PORT,
) -> None:
    """Serve MLflow on this machine, and print links to a run's standings, report and charts."""
    from cluster.ui import serve
    from league.run import Run

    if run is None:
        if not (notes := list(Path("runs").glob("*/status.json"))):
            raise UserError("there is no run in runs/; name one, or start one with `selfplay train`")
        run = str(max(notes, key=lambda note: note.stat().st_mtime).parent)
    serve(Run(run), port)


def sync(
    run: RunArgument,
    uri: Annotated[
        str | None, typer.Option(help="A tracking URI. Default: the one that training would use.")
    ] = None,
) -> None:
    """Publish a run to MLflow: catch up, rebuild a lost store, or fill a new server."""
    from league.publisher import sync
    from league.run import Run
    from league.secrets import redact

    tracker = sync(Run(run), uri)
    print(f"{tracker.published} generations are in MLflow run {tracker.run_id} at {redact(tracker.uri)}")
