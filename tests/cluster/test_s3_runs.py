"""The commands, on a run directory in a local S3 server."""

import json
import signal

import pytest
from typer.testing import CliRunner

from cluster.cli.app import app
from games.errors import UserError
from league.storage.run import Run
from tests.support.commands import selfplay, start
from tests.support.s3_server import SERVERS
from tests.support.small_runs import quick, train
from tests.support.waiting import until

GAME = "game=kuhn_poker"
ENDLESS = quick(GAME, "generations=100000")


@pytest.fixture
def run(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with SERVERS[getattr(request, "param", "moto")]() as (environment, bucket):
        for name, value in {**environment, "SELFPLAY_LEASE_SECONDS": "8"}.items():
            monkeypatch.setenv(name, value)
        yield Run(f"{bucket}/runs/kuhn")


def members(run):
    return [record.members[0].hash for record in run.generations()]


@pytest.mark.parametrize("run", ["moto", "bare ETags"], indirect=True)
def test_a_run_on_s3_is_extended_to_the_same_members_as_a_local_one(run):
    train(run.location, GAME, "generations=2")
    train(run.location, GAME, "generations=4")
    assert members(run) == members(train("local", GAME, "generations=4"))
    assert run.state() == "finished" and len(run.store.names("states")) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "run", [pytest.param("moto", marks=pytest.mark.fault), "bare ETags", "SeaweedFS"], indirect=True
)
def test_a_second_driver_is_refused_and_a_killed_one_is_resumed(run):
    with start("train", *ENDLESS, "--out", run.location) as first:
        try:
            until(lambda: run.count() >= 2, pause=0.3)
            second = selfplay("train", *ENDLESS, "--out", run.location)
            assert second.returncode == 2 and "another driver is training" in second.stderr
            assert run.state() == "running"
        finally:
            first.kill()
    length = f"generations={run.count() + 2}"
    resumed = selfplay("train", run.location, length)
    assert resumed.returncode == 0, resumed.stderr
    assert members(run) == members(train("local", GAME, length))


@pytest.mark.slow
def test_a_frozen_driver_wakes_to_find_that_it_may_save_nothing(run):
    with start("train", *ENDLESS, "--out", run.location) as frozen:
        try:
            until(lambda: run.count() >= 2, pause=0.3)
            frozen.send_signal(signal.SIGSTOP)
            until(lambda: run.state() == "killed", pause=0.5)
            train(run.location, GAME, f"generations={run.count() + 2}")
            before = run.generations()
            frozen.send_signal(signal.SIGCONT)
            assert "took over" in frozen.communicate(timeout=120)[1] and frozen.returncode == 2
        finally:
            frozen.kill()
    assert run.generations() == before and run.state() == "finished"


def output(*arguments):
    """Of a command that is run in this process, and must succeed."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def document(*arguments):
    return json.loads(output(*arguments, "--json"))


@pytest.mark.slow
def test_every_command_reads_a_run_on_s3_and_publishing_waits_for_sync(run, tmp_path):
    output("train", *quick(GAME, "mlflow.enabled=true"), "--out", run.location)
    assert list(tmp_path.iterdir()) == [] and document("status", run.location)["mlflow_backlog"] == 3
    train("local", GAME)
    assert document("standings", run.location) == document("standings", "./local")
    member = f"{run.location}/members/main-2.safetensors"
    assert document("evaluate", member)["opponents"] == document("evaluate", "./local@2")["opponents"]
    remote, local = (json.loads(output("export", f"{place}@2")) for place in (run.location, "./local"))
    assert remote["policy"] == local["policy"]
    with pytest.raises(UserError, match="--uri"):
        output("sync", run.location)
    assert "3 generations" in output("sync", run.location, "--uri", "sqlite:///mlflow.db")
    assert document("status", run.location)["mlflow_backlog"] == 0
