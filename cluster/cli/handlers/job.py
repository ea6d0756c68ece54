"""The training that `selfplay submit` asked for, on the cluster's head."""

import sys
import time

import typer

from cluster.cli.handlers.training import run_plan
from cluster.submission.supervisor import read_job, read_upload
from configs.plan import restore_plan
from configs.sizing import stored_sizes
from games.plugins.trust import preapproved
from league.storage.formats import as_record
from league.storage.members import MemberFile
from league.storage.records import Manifest
from league.storage.run import Run
from league.tracking import tracking_uri
from league.tracking.publisher import sync

_LEASE_WAIT = 60.0  # seconds; on S3, a dead driver's lease lapses after 30


def run_job() -> None:
    def borrowed(hash: str) -> MemberFile:
        return MemberFile.unpack(read_upload(hash), hash)

    job = read_job()
    sizes = stored_sizes(Run(job["run"]), job["chosen"])  # the submitter could not see the run
    with preapproved():
        plan = restore_plan(as_record(job["manifest"], Manifest, "the job"), borrowed, sizes)
    try:
        run_plan(plan, job["run"], "auto")
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


def report_crash() -> None:
    """Without artifacts, which would run the game that may have caused it."""
    job = read_job()
    run, settings = Run(job["run"]), job["manifest"]["config"]["mlflow"]
    if settings["enabled"] and run.exists() and (uri := tracking_uri(run, settings["uri"])):
        deadline = time.monotonic() + _LEASE_WAIT
        while run.state() == "running" and time.monotonic() < deadline:
            time.sleep(1)
        sync(run, uri, artifacts=False)
