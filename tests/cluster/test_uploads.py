"""A real MLflow server, behind a proxy that refuses or stalls uploads."""

from contextlib import closing

import pytest

from tests.support.commands import selfplay
from tests.support.mlflow_server import MlflowServer, complete, tracked
from tests.support.upload_proxy import UploadProxy

pytestmark = pytest.mark.slow

ARTIFACTS = {"config.yaml", "standings.md", "report.html", "the champion's model"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(MlflowServer(tmp_path_factory.mktemp("mlflow") / "server")) as server:
        server.start()
        yield server


@pytest.fixture
def proxy(server):
    with closing(UploadProxy(server.uri)) as proxy:
        yield proxy


def test_a_refused_upload_is_named_holds_up_nothing_and_is_mended_by_sync(trial, proxy, cli):
    proxy.limit, location = 100_000, trial.run.location  # only the model's code is larger
    trial.hold("mlflow.enabled=true", f"mlflow.uri={proxy.uri}").until(lambda: "report.html" in proxy.uploads)
    trial.release().finish()
    assert tracked(trial.run, proxy.uri) == complete(trial.run)
    assert "lacks the champion's model" in trial.stderr
    assert list(trial.status()["mlflow_missing"]) == ["the champion's model"]
    shown = cli("status", location).out
    assert "up to date" not in shown and "lacks the champion's model: refused as too large" in shown

    proxy.limit = 0
    refused = selfplay("sync", location)
    assert refused.returncode == 2 and refused.stderr.count("HTTP 413") == len(ARTIFACTS)
    assert trial.status()["mlflow_missing"].keys() == ARTIFACTS

    proxy.limit, proxy.uploads = 2**20, []
    assert selfplay("sync", location).returncode == 0
    assert len(proxy.uploads) <= 3 + 2 * 7  # the run's own files, the champion's model and the mixture's
    assert "up to date" in cli("status", location).out and trial.status()["mlflow_model"]


def test_metrics_and_state_pass_an_upload_that_never_ends(trial, proxy):
    proxy.stalls = True
    trial.hold("mlflow.enabled=true", f"mlflow.uri={proxy.uri}", env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "3600"})
    trial.until(lambda: proxy.uploads)
    trial.release().finish()
    assert tracked(trial.run, proxy.uri) == complete(trial.run)
    assert trial.status()["mlflow_missing"].keys() == ARTIFACTS

    stalled = selfplay("sync", trial.run.location, env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "3"})
    assert (
        stalled.returncode == 2
        and "standings.md did not reach MLflow: the upload timed out" in stalled.stderr
    )


def test_sync_ends_a_killed_run_whatever_becomes_of_its_artifacts(trial, proxy, cli):
    proxy.limit = 0
    trial.hold("mlflow.enabled=true", f"mlflow.uri={proxy.uri}")
    trial.until(lambda: trial.status()["mlflow_backlog"] == 0)
    trial.process.kill()
    trial.process.wait()
    assert "lacks the driver's final state" in cli("status", trial.run.location).out
    assert selfplay("sync", trial.run.location).returncode == 2
    assert tracked(trial.run, proxy.uri) == ("KILLED", [1, 2])
