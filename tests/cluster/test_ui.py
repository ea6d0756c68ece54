"""`selfplay ui`, and runs whose tracking URI holds a password."""

import json
import signal
import socket
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.commands import document, start
from tests.support.small_runs import train


def test_links_to_a_server_leave_out_its_password(cli, tmp_path, monkeypatch):
    tracker = SimpleNamespace(uri="http://ann:hunter2@127.0.0.1:9", experiment_id="1", run_id="abc")
    monkeypatch.setattr("cluster.ui.sync", lambda run: tracker)
    shown = cli("ui", tmp_path).out
    assert "hunter2" not in shown and shown.count(" http://127.0.0.1:9/#/experiments/1/runs") == 4


def test_a_resume_that_lacks_the_password_says_so_and_remembers_the_server(cli, tmp_path):
    run = train(tmp_path / "run", "mlflow.uri=http://ann:hunter2@127.0.0.1:9")
    result = cli("train", run.location, "generations=4", "mlflow.enabled=true")
    assert "the password of http://***@127.0.0.1:9 was not stored" in result.err
    assert cli("status", run.location, "--json").json["mlflow_backlog"] == 0
    assert run.manifest().config["mlflow"]["uri"] == "http://***@127.0.0.1:9"


@pytest.mark.slow
def test_it_serves_the_runs_own_store_until_ctrl_c(tmp_path):
    run = train(tmp_path / "run").location
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with start("ui", run, "--port", port) as ui:
        try:
            link, run_id = ui.stdout.readline(), document("status", run)["mlflow_run_id"]
            address = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/get?run_id={run_id}"
            with build_opener(ProxyHandler({})).open(address, timeout=60) as reply:
                metrics = {row["key"]: row["value"] for row in json.load(reply)["run"]["data"]["metrics"]}
        finally:
            ui.send_signal(signal.SIGINT)
    assert run_id in link and metrics["generation"] == 3 and ui.returncode == 0
