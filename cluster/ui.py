"""Serves a run's MLflow store on loopback."""

import contextlib
import http.client
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time

from cluster.signals import Interrupts
from games.errors import UserError
from league.storage.run import Run
from league.tracking import QUIET, links, server_of
from league.tracking.liveness import BEAT_SECONDS
from league.tracking.publisher import sync

log = logging.getLogger("selfplay")

_HOST = "127.0.0.1"
_START_SECONDS = 180


def serve(run: Run, port: int) -> None:
    """Until Ctrl-C. For a run that is tracked on a server, this only prints the links."""
    tracker = sync(run)  # so the links are right even if the store was lost or the run was moved
    if address := server_of(tracker.uri):
        _print_links(address, tracker.experiment_id, tracker.run_id)
        return
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((_HOST, port))
        except OSError as error:
            raise UserError(
                f"cannot serve on port {port}: {error.strerror}; choose another with --port"
            ) from None
    # One worker and no job runner start in a third of the time, with a sixth of the memory.
    options = ["--host", _HOST, "--port", str(port), "--workers", "1"]
    environment = {**QUIET, **os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment["MLFLOW_BACKEND_STORE_URI"] = tracker.uri  # as an argument, `ps` would show its password
    log.info("starting MLflow; Ctrl-C stops it")
    with (
        Interrupts().caught(),
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile("w+") as output,
    ):
        command = [sys.executable, "-m", "mlflow", "server", *options]
        server = subprocess.Popen(
            command, env=environment, cwd=scratch, stdout=output, stderr=output, process_group=0
        )
        try:
            if _came_up(server, port):
                _print_links(f"http://{_HOST}:{port}", tracker.experiment_id, tracker.run_id)
                while server.poll() is None:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        server.wait(BEAT_SECONDS)
                    tracker.close_dead_runs()
            output.seek(0)
            raise UserError(f"MLflow's server stopped:\n{output.read()[-2000:]}")
        except KeyboardInterrupt:
            return
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _came_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with (
            contextlib.suppress(OSError),
            contextlib.closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as client,
        ):
            client.request("GET", "/health")
            return client.getresponse().status == 200
        time.sleep(0.2)
    return False


def _print_links(server: str, experiment_id: str, run_id: str) -> None:
    for title, link in links(server, experiment_id, run_id).items():
        print(f"{title + ':':<14}{link}", flush=True)
