"""Commands that read a run: `status`, `standings`, `ui`, `sync` and `export`."""

import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.terminal import (
    BudgetOption,
    GameOption,
    Json,
    PlayerArgument,
    RunArgument,
    errors,
    print_json,
    print_table,
    quoted,
)
from games.errors import UserError

if TYPE_CHECKING:
    from league.run import Run

_HISTORY = 20
_STATES = {
    "killed": "killed (its driver died without a word; training it again carries on)",
    "stopped": "stopped (training it again carries on)",
}


def status(run: RunArgument, json: Json = False) -> None:
    """A run's state, speed and history."""
    from league import reports
    from league.reports import figure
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
        **{f"{agent}": f"members are {text}" for agent, text in document["measured"].items()},
        "speed": history and f"{document['games_per_second']:,.0f} games/s in the last generation",
        "time": ", ".join(f"{part} {seconds / sum(split.values()):.0%}" for part, seconds in split.items()),
        "actors": f"{document['actors']} alive, {document['redone_jobs']} jobs redone",
        "MLflow": {None: "off", 0: "up to date"}.get(backlog, f"{backlog} generations behind")
        + (f" ({document['mlflow_error']})" if document["mlflow_error"] else ""),
    }
    for name, fact in facts.items():
        if fact:
            print(f"  {name:<7} {fact}")
    columns = {
        "Generation": [str(row["generation"]) for row in history],
        "Games": [f"{row['games']:,}" for row in history],
        "Seconds": [f"{row['seconds']:,.1f}" for row in history],
        "Member": [row["member"] for row in history],
        "Elo": ["" if row["elo"] is None else str(round(row["elo"])) for row in history],
        "Exploitability": [figure(row["exploitability"]) for row in history],
        "Score": [figure(row["score"]) for row in history],
    }
    if history:
        print(f"\nThe last {_HISTORY} generations; --json has all." if len(history) > _HISTORY else "")
        print_table(
            reports.rows_of({title: cells[-_HISTORY:] for title, cells in columns.items()}), left=(3,)
        )
    return None


def standings(
    run: RunArgument,
    top: Annotated[int | None, typer.Option(min=1, help="Show only this many members.")] = None,
    json: Json = False,
) -> None:
    """The league table, with the current ratings."""
    from league.reports import standings_document
    from league.run import Run
    from league.standings import Standings

    opened = Run(run)
    opened.manifest()
    if json:
        document = standings_document(Standings(opened.generations()))
        print_json({**document, "members": document["members"][:top]})
    else:
        print_standings(opened, top)


def print_standings(run: "Run", top: int | None) -> None:
    from league.reports import standings_rows
    from league.standings import Standings

    table = Standings(run.generations())
    if not table.members:
        print(f"{run.location} has no members yet")
        return
    rows = standings_rows(table, top)
    shown = _narrowed(rows, shutil.get_terminal_size().columns) if sys.stdout.isatty() else rows
    print_table(shown, left=(1,))
    if hidden := [title for title in rows[0] if title not in shown[0]]:
        print(f"Too wide for this terminal: {', '.join(hidden)}.")
    if top and len(table.members) > top:
        print(f"{top} of {len(table.members)} members; `selfplay standings {quoted(run.location)}` has all.")


def _narrowed(rows: list[list[str]], width: int) -> list[list[str]]:
    """Without the widest columns of results against baselines, as far as lines would otherwise wrap."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    kept = list(range(len(widths)))
    spare = sorted((n for n in kept if rows[0][n].startswith("vs ")), key=lambda n: widths[n])
    while spare and sum(widths[n] + 2 for n in kept) - 2 > width:
        kept.remove(spare.pop())
    return [[row[n] for n in kept] for row in rows]


def ui(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Default: the latest in runs/.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
) -> None:
    """Serve MLflow on this machine, and print links to a run's standings and charts."""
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


class Format(StrEnum):
    JSON = "json"


def export(
    player: PlayerArgument,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    format: Format = Format.JSON,
    game: GameOption = None,
    node_budget: BudgetOption = None,
) -> None:
    """Write a player's policy for use elsewhere."""
    import json

    from league.export import policy_document
    from league.players import load_players
    from league.run import belongs_to_run
    from league.store import locate_file

    field = load_players([player], game, node_budget)
    document = policy_document(field.game, field.entrants[0])
    if out is None:
        return print_json(document)
    folder, name = locate_file(out)
    if belongs_to_run(folder, name):
        raise UserError(f"{out} belongs to a run; choose another --out")
    folder.write(name, json.dumps(document).encode())
    errors.print(f"wrote {sum(map(len, document['policy'])):,} information states to {out}")
    return None
