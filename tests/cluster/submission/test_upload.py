"""What `submit` refuses or survives without a cluster."""

import socket
from types import SimpleNamespace

import pytest
from ray.job_submission import JobStatus

from cluster.submission import job_api, upload
from cluster.submission.job_server import JobServer
from cluster.submission.upload import check_portable
from configs.plan import read_plan
from games.errors import UserError
from league.storage.locations import cluster_location
from tests.support.commands import selfplay


@pytest.mark.parametrize("out", [None, "", "runs/a", "./a", "~/a"])
def test_a_relative_or_missing_out_is_refused(out):
    with pytest.raises(UserError, match="temporary folder"):
        cluster_location(out)


def test_a_run_has_one_spelling():
    assert {cluster_location(out) for out in ("/d/run", "/d/run/", "//d/./x/../run")} == {"/d/run"}
    assert cluster_location("S3://b//run/") == "s3://b/run"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("actors=0", "unused"),
        ("mlflow.uri=http://ann:hunter2@127.0.0.1:5000", "holds a password"),
        ("mlflow.uri=sqlite:///mlflow.db", "temporary folder"),
    ],
)
def test_settings_that_cannot_travel_are_refused(setting, message):
    with pytest.raises(UserError, match=message) as refusal:
        check_portable(read_plan(None, ["game=kuhn_poker", setting]))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("address", ["auto", "ray://127.0.0.1:1", "http://", "http://a:hunter2@127.0.0.1:1"])
def test_an_address_that_is_no_job_servers_is_refused(address):
    with pytest.raises(UserError, match="--address") as refusal:
        JobServer(address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("silent", [False, True])
def test_a_dead_or_silent_head_is_named(silent, monkeypatch):
    monkeypatch.setattr(job_api, "TIMEOUT", 0.2)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        with pytest.raises(UserError, match="no Ray job server answers"):
            JobServer(f"127.0.0.1:{port.getsockname()[1]}")


def test_with_no_address_known_one_is_asked_for():
    result = selfplay("stop", "/never/submitted")
    assert result.returncode == 2 and "--address" in result.stderr


class Flaky(JobServer):
    """Each connection replays the log from its start, as Ray's does, and then breaks."""

    def __init__(self):
        self._connections = [["one\n", "tw"], ["on", "e\ntwo\n"]]

    async def tail_job_logs(self, name):
        for text in self._connections.pop(0):
            yield text
        raise RuntimeError("closed unexpectedly")

    def get_job_info(self, name):
        return SimpleNamespace(status=JobStatus.RUNNING if self._connections else JobStatus.SUCCEEDED)

    def get_job_logs(self, name):
        return "one\ntwo" if self._connections else "one\ntwo\nthree\n"


def test_a_log_that_breaks_off_is_shown_whole_and_once():
    shown = []
    assert Flaky().follow("job", shown.append).status == JobStatus.SUCCEEDED
    assert "".join(shown) == "one\ntwo\nthree\n"


@pytest.mark.parametrize(
    ("limit", "message"),
    [("_MOST_SENT", "sends at most 0 MiB. Name fewer members"), ("LARGEST", r"not code, such as /.*\(")],
)
def test_too_much_is_refused_before_anything_is_sent(monkeypatch, limit, message):
    monkeypatch.setattr(upload, limit, 100)
    with pytest.raises(UserError, match=message):
        upload.uploads(read_plan(None, ["game=kuhn_poker"]), "/run", restarts=0)
