"""MLflow comes and goes, and training neither waits for it nor loses a point."""

import shutil
import signal
import socket
import time
from contextlib import closing

import pytest

from tests.support import commands
from tests.support.mlflow_server import MlflowServer, complete, tracked
from tests.support.trials import Trial, also_on_two_nodes, undisturbed

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    with closing(MlflowServer(tmp_path / "server")) as server:
        yield server


@pytest.mark.parametrize("outage", ["close", "freeze"])
@also_on_two_nodes
def test_a_server_absent_at_the_start_and_then_lost_gets_every_point_once(trial, server, outage):
    settings = "mlflow.enabled=true", f"mlflow.uri={server.uri}"
    trial.hold(*settings).until(lambda: trial.status()["mlflow_error"])
    assert trial.status()["mlflow_backlog"] == 2
    server.start()
    trial.until(lambda: "MLflow is back" in trial.stderr)
    assert (trial.status()["mlflow_backlog"], trial.status()["mlflow_error"]) == (0, None)
    assert tracked(trial.run, server.uri) == ("RUNNING", [1, 2])

    getattr(server, outage)()
    assert trial.release().finish().hashes() == undisturbed()
    assert "MLflow is behind" in trial.stderr
    assert (trial.status()["state"], trial.status()["mlflow_backlog"]) == ("finished", 3)
    (server.start if outage == "close" else server.thaw)()
    trial.train(*settings)
    assert tracked(trial.run, server.uri) == complete(trial.run)


def test_a_silent_server_holds_up_neither_training_nor_a_stop(trial):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(300)
        settings = "mlflow.enabled=true", f"mlflow.uri=http://127.0.0.1:{silent.getsockname()[1]}"
        trial.start(*settings, "generations=99999", env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "3600"})
        with silent.accept()[0]:  # the call is under way, and never returns
            count = trial.run.count()
            trial.until(lambda: trial.run.count() > count + 5)
            began = time.monotonic()
            trial.process.terminate()
            trial.finish(128 + signal.SIGTERM)
            assert time.monotonic() - began < 3
    assert (trial.status()["state"], trial.status()["mlflow_backlog"]) == ("stopped", trial.run.count())


def test_sync_rebuilds_a_lost_store_and_fills_a_new_server(trial, server):
    trial.train("mlflow.enabled=true")
    (trial.folder / "mlflow.db").unlink()
    shutil.rmtree(trial.folder / "mlartifacts")
    server.start()
    for uri in (None, server.uri, server.uri):
        result = commands.selfplay("sync", trial.run.location, *(("--uri", uri) if uri else ()))
        assert result.returncode == 0, result.stderr
        assert tracked(trial.run, uri) == complete(trial.run)
    assert list((trial.folder / "mlartifacts").rglob("standings.md"))


def test_sibling_runs_start_at_once_on_a_fresh_store(trial, tmp_path):
    uri = f"sqlite:///{tmp_path / 'a store' / 'mlflow.db'}"
    with closing(Trial(tmp_path / "sibling")) as sibling:
        for each in (trial, sibling):
            each.start("mlflow.enabled=true", f"mlflow.uri={uri}")
        for each in (trial, sibling):
            assert "warning" not in each.finish().stderr
            assert tracked(each.run, uri) == complete(each.run)
    assert sorted(path.name for path in (tmp_path / "a store").iterdir()) == ["mlartifacts", "mlflow.db"]
