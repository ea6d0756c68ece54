"""A real SQLite store that is moved, lies at an awkward path, or has another version's schema."""

import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from league.reporting.status import status_document
from league.storage.run import Run
from league.tracking.publisher import sync
from tests.support.small_runs import quick, train

SMALL = ("game=kuhn_poker", "generations=1", "mlflow.enabled=true")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("carry", [shutil.move, pytest.param(shutil.copytree, marks=pytest.mark.slow)])
def test_only_the_new_place_is_used(carry, with_store, tmp_path, cli, monkeypatch):
    old, new = with_store(tmp_path / "a%20 b"), tmp_path / "new"
    first = status_document(train(old / "r", *SMALL))
    carry(old, new)
    _artifact_repos_cache.clear()  # as in a new process
    before = contents(old)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{new}/mlflow.db")
    assert cli("evaluate", first["mlflow_model"], "--json").json["opponents"]

    train(new / "r", *SMALL, "generations=2")
    sync(train(new / "another", *SMALL, "seed=1", "mlflow.enabled=false"))
    assert contents(old) == before and old.exists() == (carry is shutil.copytree)
    with closing(sqlite3.connect(new / "mlflow.db")) as database:
        assert not [line for line in database.iterdump() if "a%2520" in line]
    standings = new / "mlartifacts" / first["mlflow_run_id"] / "artifacts/standings.md"
    assert "generation 2" in standings.read_text()
    assert mlflow.pyfunc.load_model(first["mlflow_model"].replace("@champion", "/1")).predict(["0,1"]).any()


@pytest.mark.slow
def test_artifacts_that_their_owner_keeps_elsewhere_stay_there(with_store, tmp_path):
    folder, disk = with_store(tmp_path / "runs"), tmp_path / "disk/mlartifacts"
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    client.create_experiment("selfplay", disk.as_uri())
    sync(train(folder / "r", *SMALL))
    assert client.get_experiment_by_name("selfplay").artifact_location == disk.as_uri()
    assert not (folder / "mlartifacts").exists()


@pytest.mark.parametrize("name", ["what?", pytest.param("50%25 a#b's&key=[x]", marks=pytest.mark.slow)])
def test_any_folder_name_works_and_so_does_the_printed_uri(name, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = cli("train", *quick(*SMALL), "--out", f"{name}/{name}").out
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert {path.name for path in Path(name).iterdir()} == {name, "mlflow.db", "mlartifacts"}
    assert "up to date" in cli("status", f"{name}/{name}").out
    model, variable = re.search(r"(models:/\S+) \((.*)\)", shown).groups()
    monkeypatch.setenv(*shlex.split(variable)[0].split("=", 1))
    assert cli("evaluate", model, "--json").json["opponents"]
    # Without `dst_path`, MLflow loads in place and unescapes that path a second time.
    assert mlflow.pyfunc.load_model(model, dst_path=str(tmp_path)).predict(["0,1"]).sum() == pytest.approx(1)


def test_an_unescaped_uri_is_refused_and_makes_no_file(tmp_path, cli):
    run = train(tmp_path / "r", *SMALL, "mlflow.enabled=false")
    assert "%3F" in cli("sync", run.location, "--uri", f"sqlite:///{tmp_path}/what?/mlflow.db").error
    assert [path.name for path in tmp_path.iterdir()] == ["r"]


@pytest.mark.slow
def test_the_command_that_an_outdated_store_names_upgrades_it(with_store, tmp_path, cli):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    folder = with_store(tmp_path / "my runs")
    command.downgrade(_get_alembic_config(f"sqlite:///{folder}/mlflow.db"), "-1")
    trained = cli("train", *quick(*SMALL), "--out", folder / "r")
    [upgrade] = re.findall(r"`(.*mlflow db upgrade.*?)`", cli("sync", folder / "r").error)
    assert trained.status == 0 and upgrade in trained.err and upgrade in cli("status", folder / "r").out
    subprocess.run(upgrade, shell=True, check=True)
    assert sync(Run(folder / "r")).published == 1
