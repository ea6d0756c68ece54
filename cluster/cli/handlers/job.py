"""The training that `selfplay submit` asked for, on the cluster's head."""

import pkgutil
import sys

import typer

from cluster.cli.handlers.training import run_plan
from cluster.submission.supervisor import JOB_PACKAGE, read_job
from configs.plan import restore_plan
from league.storage.members import MemberFile
from league.storage.records import Manifest


def run_job() -> None:
    def borrowed(hash: str) -> MemberFile:
        return MemberFile.unpack(pkgutil.get_data(JOB_PACKAGE, hash) or b"", hash)

    job = read_job()
    try:
        run_plan(restore_plan(Manifest.from_json(job["manifest"]), borrowed), job["run"], "auto")
    except typer.Exit as stop:
        sys.exit(stop.exit_code)
