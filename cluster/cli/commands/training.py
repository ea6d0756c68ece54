"""`selfplay train`, `selfplay fork` and `selfplay plan`."""

from typing import Annotated

import typer

from cluster.cli.options import AddressOption, Arguments, Json, split_arguments
from games.errors import UserError

_MAX_CPUS = 4096  # a run has at most as many actors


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


def fork(
    run: Annotated[
        str, typer.Argument(metavar="RUN[@GENERATION]", help="By default, its latest.", show_default=False)
    ],
    out: Annotated[str, typer.Option(metavar="NEW", help="The new run.", show_default=False)],
    changes: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", show_default=False)] = None,
    address: AddressOption = None,
    json: Json = False,
) -> None:
    """Train on in a copy of a run, with changed settings. The same command again resumes it."""
    from cluster.cli.handlers.training import run_fork

    if not out.strip():
        raise UserError("--out is empty; name a run directory")
    run_fork(run, changes or [], out, address, json)


def plan(
    cpus: Annotated[int, typer.Option(min=1, max=_MAX_CPUS, help="The cluster's.", show_default=False)],
    arguments: Arguments = None,
    json: Json = False,
) -> None:
    """Time a few jobs and updates, and print the settings for a cluster."""
    from cluster.cli.handlers.planning import run_planning

    run_planning(*split_arguments(arguments), cpus, json)
