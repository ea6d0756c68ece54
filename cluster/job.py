"""The driver of a submitted job, which `cluster.supervisor` starts."""

import sys

import typer

from cluster.cli import as_command
from cluster.cli.training import run_plan
from cluster.supervisor import read_order


def drive_order() -> None:
    from configs.plan import restore_plan
    from league.records import Manifest

    order = read_order()
    try:
        run_plan(restore_plan(Manifest.from_json(order["manifest"])), order["run"], "auto")
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


if __name__ == "__main__":
    as_command(drive_order)
