"""A real MLflow server on loopback, and what a store holds of a run."""

import signal
import socket
import subprocess
import sys
from os import environ

from league.tracking import QUIET
from tests.support import processes
from tests.support.ray_cluster import free_port
from tests.support.waiting import until


class MlflowServer:
    """Its address is known before it starts."""

    def __init__(self, folder):
        self._folder, self._port, self._process = folder, free_port(), None
        self.uri = f"http://127.0.0.1:{self._port}"

    def start(self):
        self._folder.mkdir(exist_ok=True)
        options = ["--host", "127.0.0.1", "--port", str(self._port), "--workers", "1"]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", "sqlite:///store.db", *options],
            cwd=self._folder,
            env={**environ, **QUIET, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        until(self._listens, seconds=400, pause=0.3)

    def freeze(self):
        processes.send(processes.family(self._process.pid), signal.SIGSTOP)

    def thaw(self):
        processes.send(processes.family(self._process.pid), signal.SIGCONT)

    def close(self):
        if self._process and self._process.returncode is None:
            processes.kill_family(self._process.pid)
            self._process.wait()

    def _listens(self):
        assert self._process.poll() is None, "the server stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


def tracked(run, uri=None):
    """The status of the run's only MLflow run, and the steps of its Elo curve."""
    from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{run.store.root.parent / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("selfplay").experiment_id
    (found,) = client.search_runs([experiment], f"tags.`selfplay.id` = '{run.manifest().id}'")
    points = sorted((p.step, p.value) for p in client.get_metric_history(found.info.run_id, "elo/main"))
    assert all(value == run.generations(step, step)[0].members[0].elo for step, value in points)
    return found.info.status, [step for step, _ in points]


def complete(run):
    """What `tracked` gives for a finished run: one point for each generation."""
    return "FINISHED", list(range(1, run.count() + 1))
