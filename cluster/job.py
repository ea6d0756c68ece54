"""The driver of a submitted job, which `cluster.supervisor` starts."""

import pkgutil
import sys

import typer

from cluster.cli import as_command
from cluster.cli.training import run_plan
from cluster.supervisor import ORDER_PACKAGE, read_order


def drive_order() -> None:
    from configs.plan import restore_plan
    from league.members import MemberFile
    from league.records import Manifest

    def borrowed(hash: str) -> MemberFile:
        return MemberFile.unpack(pkgutil.get_data(ORDER_PACKAGE, hash) or b"", hash)

    order = read_order()
    try:
        run_plan(restore_plan(Manifest.from_json(order["manifest"]), borrowed), order["run"], "auto")
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


if __name__ == "__main__":
    as_command(drive_order)
