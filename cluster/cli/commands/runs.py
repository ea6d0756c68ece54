"""Commands that read a run: `status`, `standings`, `ui` and `sync`."""

from pathlib import Path
from typing import Annotated

import typer

from cluster.cli.options import UI_PORT, Json, RunArgument
from games.errors import UserError
from league.secrets import redact


def status(run: RunArgument, json: Json = False) -> None:
    """A run's state, speed and history."""
    from cluster.cli.handlers.runs import run_status

    run_status(run, json)


def standings(
    run: RunArgument,
    top: Annotated[int | None, typer.Option(min=1, help="Show only this many members.")] = None,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Write the full report too.")] = None,
    levels: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Instead, pick a ladder of N difficulty levels.")
    ] = None,
    simulations: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="The top level's search; 0 for none. Default: by its cost."),
    ] = None,
    json: Json = False,
) -> None:
    """The league table, with the current ratings."""
    from cluster.cli.handlers.runs import run_standings

    if simulations is not None and levels is None:
        raise UserError("--simulations sets the search of the top difficulty level, so it needs --levels")
    run_standings(run, top, html, levels, simulations, json)


def ui(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Default: the latest in runs/.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = UI_PORT,
) -> None:
    """Serve MLflow on this machine, and print links to a run's standings, report and charts."""
    from cluster.ui import serve
    from league.storage.run import Run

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
    from league.storage.run import Run
    from league.tracking.publisher import sync

    tracker = sync(Run(run), uri)
    print(f"{tracker.published} generations are in MLflow run {tracker.run_id} at {redact(tracker.uri)}")
    if tracker.artifacts.failed:
        missing = ", ".join(tracker.artifacts.missing(len(tracker.records)))
        raise UserError(f"MLflow has the run's metrics and state, but lacks {missing}")
