"""`selfplay serve`."""

from typing import Annotated

import typer

from cluster.cli.options import RunArgument
from cluster.serving.web.limits import SIMULATIONS
from games.errors import UserError


def serve(
    run: RunArgument,
    host: Annotated[str, typer.Option(help="To listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(envvar="SELFPLAY_TOKEN", help="That requests must bear.", show_default=False)
    ] = None,
    levels: Annotated[int, typer.Option(min=0, max=12, help="Difficulty levels to measure; 0 for none.")] = 5,
    max_simulations: Annotated[
        int, typer.Option(min=0, help="The most that a request may ask for.")
    ] = SIMULATIONS,
) -> None:
    """Serve a run's players: a page to play them on and review games, and an HTTP API."""
    from cluster.serving.web.server import serve as serve_run
    from league.storage.run import Run

    if levels == 1:
        raise UserError("--levels is 0, for none, or from 2 to 12")
    serve_run(Run(run), host, port, token, levels, max_simulations)
