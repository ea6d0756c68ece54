"""`selfplay train`."""

from typing import Annotated

import typer

from cluster.cli.options import AddressOption, Arguments, Json, split_arguments
from games.errors import UserError


def train(
    arguments: Arguments = None,
    out: Annotated[str | None, typer.Option(metavar="RUN", help="Default: runs/PRESET-HASH.")] = None,
    address: AddressOption = None,
    json: Json = False,
) -> None:
    """Train a league. The same command again resumes it."""
    from cluster.cli.handlers.training import run_training

    if out is not None and not out.strip():  # as a shell variable that is not set leaves it
        raise UserError("--out is empty; name a run directory, or drop the option")
    run_training(*split_arguments(arguments), out, address, json)
