"""Commands that read a run: `status`, `standings`, `ui` and `sync`."""

from pathlib import Path
from typing import Annotated

import typer

from cluster.cli.options import UI_PORT, Json, RunArgument
from cluster.cli.output.runs import print_standings, print_status
from cluster.cli.output.terminal import print_json
from games.errors import UserError
from league.rating.standings import Standings
from league.reporting.status import status_document
from league.reporting.tables import standings_document
from league.secrets import redact
from league.storage.run import Run


def status(run: RunArgument, json: Json = False) -> None:
    """A run's state, speed and history."""
    document = status_document(Run(run))
    if json:
        print_json(document)
    else:
        print_status(run, document)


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
    opened = Run(run)
    opened.manifest()
    if html is not None:
        from cluster.cli.handlers.report import write_report

        write_report(opened, html)
    if levels:
        from cluster.cli.handlers.levels import print_levels

        print_levels(run, levels, json)
    elif json:
        document = standings_document(Standings(opened.generations()))
        print_json({**document, "members": document["members"][:top]})
    else:
        print_standings(opened, top)


def ui(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Default: the latest in runs/.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = UI_PORT,
) -> None:
    """Serve MLflow on this machine, and print links to a run's standings, report and charts."""
    from cluster.ui import serve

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
    from league.tracking.publisher import sync

    tracker = sync(Run(run), uri)
    print(f"{tracker.published} generations are in MLflow run {tracker.run_id} at {redact(tracker.uri)}")
