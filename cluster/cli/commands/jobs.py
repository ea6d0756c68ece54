"""Training as a Ray job: `submit`, `logs` and `stop`."""

import contextlib
import hashlib
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from cluster.cli.options import Arguments, split_arguments
from cluster.cli.output.terminal import errors
from games.errors import UserError

if TYPE_CHECKING:
    from cluster.submission.job_server import JobServer

Address = Annotated[
    str | None,
    typer.Option(
        metavar="http://HEAD:8265",
        help="The cluster's job server. Default: RAY_ADDRESS, or where this run was last submitted.",
    ),
]
Follow = Annotated[bool, typer.Option(help="Show the log until the job ends. Ctrl-C leaves it running.")]
SubmittedRun = Annotated[str, typer.Argument(metavar="RUN", help="As in submit's --out.", show_default=False)]

_NO_SUCH_COMMAND = 127  # the shell's status


def submit(
    arguments: Arguments = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="An absolute path on the cluster, or s3://BUCKET/PREFIX."),
    ] = None,
    address: Address = None,
    follow: Follow = True,
    restarts: Annotated[int, typer.Option(min=0, help="How often a crashed driver is restarted.")] = 5,
) -> None:
    """Train on a cluster, as a job that outlives this machine. The same command again resumes it."""
    from cluster.submission.upload import check_portable, entrypoint, supported_ray, uploads
    from configs.sizing import plan_run

    run = _location(out)
    plan, _ = plan_run(*split_arguments(arguments), run, here=False)
    check_portable(plan)
    archives = uploads(plan, run, restarts)
    server = _connect(run, address)
    server.check_version(supported_ray())
    name = server.start(run, entrypoint(), archives)
    with contextlib.suppress(OSError):  # then `logs` and `stop` ask for --address
        _address_file(run).parent.mkdir(parents=True, exist_ok=True)
        _address_file(run).write_text(server.url, encoding="utf-8")
    errors.print(f"submitted job {name} to {server.url}")
    errors.print(f"  selfplay logs {shlex.quote(run)}\n  selfplay stop {shlex.quote(run)}")
    if follow:
        _follow(server, name, run, sys.stderr)


def logs(run: SubmittedRun, address: Address = None, follow: Follow = True) -> None:
    """The log of a run's latest job."""
    run = _location(run)
    server = _connect(run, address)
    name = server.find(run)
    if follow:
        _follow(server, name, run, sys.stdout)
    else:
        print(server.get_job_logs(name), end="")
        errors.print(f"job {name}: {server.get_job_status(name).lower()}")


def stop(run: SubmittedRun, address: Address = None) -> None:
    """Stop a run's job. Submitting it again resumes it."""
    run = _location(run)
    server = _connect(run, address)
    name = server.find(run)
    if (status := server.get_job_status(name)).is_terminal():
        print(f"job {name} had already ended: {status.lower()}")
        return
    server.stop(name)
    print(f"stopped job {name}; submitting {run} again resumes it")


def _location(run: str | None) -> str:
    from league.storage.locations import cluster_location

    return cluster_location(run)


def _connect(run: str, address: str | None) -> "JobServer":
    address = address or os.environ.get("RAY_API_SERVER_ADDRESS")
    if not address and os.environ.get("RAY_ADDRESS", "").startswith(("http://", "https://")):
        address = os.environ["RAY_ADDRESS"]  # in its other forms it names no job server
    with contextlib.suppress(OSError):
        address = address or _address_file(run).read_text(encoding="utf-8")
    if not address:
        raise UserError(f"name the cluster for {run}, with --address http://HEAD:8265 or RAY_ADDRESS")

    from cluster.submission.job_server import JobServer

    return JobServer(address)


def _address_file(run: str) -> Path:
    from games.common.cache import cache_directory

    return cache_directory() / "jobs" / hashlib.sha256(run.encode()).hexdigest()[:32]


def _follow(server: "JobServer", name: str, run: str, stream: TextIO) -> None:
    """Exits with the job's verdict."""
    try:
        job = server.follow(name, lambda text: print(text, end="", file=stream, flush=True))
    except KeyboardInterrupt:
        errors.print(f"\njob {name} runs on; `selfplay stop {shlex.quote(run)}` stops it")
        raise typer.Exit(130) from None
    if job.driver_exit_code == _NO_SUCH_COMMAND:
        raise UserError("the head has no `python` on its PATH; activate its environment before `ray start`")
    # With no exit status the job never ran or lost its node, and only Ray's message says why.
    why = f" ({job.message})" if job.status == "FAILED" and job.driver_exit_code is None else ""
    errors.print(f"job {name}: {job.status.lower()}{why}")
    raise typer.Exit({"SUCCEEDED": 0, "STOPPED": 143}.get(job.status, max(job.driver_exit_code or 1, 1)))
