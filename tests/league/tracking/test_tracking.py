"""What a run leaves in a real MLflow store."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient

from games.errors import UserError
from league.rating.standings import Standings
from league.reporting.markdown import escape_markdown
from league.reporting.status import status_document
from league.secrets import redact
from league.storage.records import Fork, Replacement
from league.storage.run import Run
from league.tracking.metrics import Metrics
from league.tracking.publisher import Publisher, sync
from tests.support.invented_league import ROLES, evolve, invent
from tests.support.small_runs import quick, train
from tests.support.waiting import until

SETTINGS = ("mlflow.enabled=true", "league.baselines=[minimax, minimax:noise=0.5]")


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    train(folder / "run", *SETTINGS, "generations=2")
    run = train(folder / "run", *SETTINGS, "generations=4")
    return run, MlflowClient(f"sqlite:///{folder / 'mlflow.db'}"), status_document(run)["mlflow_run_id"]


def test_every_metric_has_one_point_a_generation_equal_to_the_record(tracked):
    run, client, run_id = tracked
    records = run.generations()
    logged = {
        key: [(point.step, point.value) for point in client.get_metric_history(run_id, key)]
        for key in client.get_run(run_id).data.metrics
    }
    assert all(sorted(step for step, _ in points) == [1, 2, 3, 4] for points in logged.values())
    for key, value in {
        "elo/main": lambda g: g.members[0].elo,
        "exploitability/main": lambda g: g.members[0].exploitability,
        "vs_minimax_noise_0.5/main_loss": lambda g: g.pairings[2].loss,
        "vs_random/main_win": lambda g: g.pairings[0].win,
        "training/main_return": lambda g: g.members[0].metrics["return"],
        "training/main_td_loss": lambda g: g.members[0].metrics["td_loss"],
        "throughput/games_per_second": lambda g: g.games_per_second,
    }.items():
        assert sorted(logged[key]) == [(g.generation, value(g)) for g in records]


def test_an_extended_run_is_still_one_finished_mlflow_run(tracked):
    run, client, run_id = tracked
    [found] = client.search_runs([client.get_experiment_by_name("selfplay").experiment_id])
    assert (found.info.run_id, found.info.status, found.info.run_name) == (run_id, "FINISHED", "run")
    assert found.data.params["learner.name"] == "q_learning"
    assert found.data.tags["config.generations"] == "4"
    assert status_document(run)["mlflow_backlog"] == 0


def test_the_standings_and_the_configuration_are_artifacts(tracked, tmp_path):
    run, client, run_id = tracked
    client.download_artifacts(run_id, "", str(tmp_path))
    assert yaml.safe_load((tmp_path / "config.yaml").read_text()) == run.manifest().config
    page = (tmp_path / "standings.md").read_text()
    rows = [line for line in page.splitlines() if line.startswith("|")]
    assert max(row.count("|") for row in rows) == 4 + 1  # more columns would not fit a narrow pane
    assert all(f"| {title} |" in page for title in ("vs minimax", "vs random", "Nash weight", "Role"))
    summary = client.get_run(run_id).data.tags["mlflow.note.content"].splitlines()[0]
    assert summary.startswith(f"**Ship {Standings(run.generations()).champion().name} ")
    assert summary.startswith(page.splitlines()[2]) and "| noise=0.5 |" in page


def test_the_report_is_the_one_that_standings_writes(tracked, cli, tmp_path):
    run, client, run_id = tracked
    assert cli("standings", run.location, "--html", tmp_path / "own.html").status == 0
    published = Path(client.download_artifacts(run_id, "report.html", str(tmp_path))).read_text()
    assert published == (tmp_path / "own.html").read_text() and "An exact best response" in published


def test_pyfunc_and_evaluate_load_the_champion(tracked, cli, monkeypatch):
    run, client, _ = tracked
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    uri = status_document(run)["mlflow_model"]
    assert re.fullmatch(r"models:/run-\w{6}@champion", uri)
    for options in ("", ":noise=0.5"):
        registered, own = (cli("evaluate", text + options, "--json").json for text in (uri, run.location))
        assert registered == {**own, "player": uri + options}

    model = mlflow.pyfunc.load_model(uri)
    analysed = cli("analyze", run.location, "--json", input="-\n4,0\n012\n").json["positions"]
    expected = [[row["policy"].get(str(action), 0) for action in range(9)] for row in analysed]
    texts = ["", "4,0", "012"]
    for positions in (texts, [[], [4, 0], np.arange(3)], pd.DataFrame({"moves": texts}), {"moves": texts}):
        assert model.predict(positions).tolist() == expected
    for positions, complaint in (([4, 0], "is no position"), (["44"], "illegal"), ({"a": []}, "`moves`")):
        with pytest.raises(UserError, match=complaint):
            model.predict(positions)


def test_syncing_again_or_after_a_move_adds_no_version_and_nothing_is_a_pickle(tracked, tmp_path):
    run, client, run_id = tracked
    [model] = client.search_registered_models()
    before = client.search_model_versions(f"name = '{model.name}'")
    shutil.copytree(run.location, tmp_path / "moved")
    assert sync(Run(tmp_path / "moved"), client.tracking_uri).model == status_document(run)["mlflow_model"]
    assert len(client.search_model_versions()) == len(before) <= 4  # two each time that training ended
    assert client.get_model_version_by_alias(model.name, "nash").tags["member"].startswith("nash-")
    champion = Standings(run.generations()).champion()
    assert client.get_model_version_by_alias(model.name, "champion").tags["selfplay.hash"] == champion.hash
    files = {Path(file.path).name for file in client.list_artifacts(run_id, f"champions/{champion.name}")}
    assert files == {
        "MLmodel",
        "code.zip",
        "conda.yaml",
        "member.safetensors",
        "python_env.yaml",
        "requirements.txt",
    }


@pytest.mark.parametrize(
    ("player", "complaint"),
    [
        ("models:/{name}x@champion", "did you mean '{name}'"),
        ("models:/{name}@champ", "did you mean 'champion'"),
        ("models:/{name}/99", "no version 99"),
        ("models:/{name}", "write models:/NAME@champion"),
        ("models:/{name}/1 --game kuhn_poker", "trained on tic_tac_toe"),
    ],
)
def test_a_wrong_model_gets_one_message(tracked, cli, monkeypatch, player, complaint):
    _, client, _ = tracked
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    [model] = client.search_registered_models()
    error = cli("evaluate", *player.format(name=model.name).split()).error
    assert complaint.format(name=model.name) in error


@pytest.fixture
def runs(tracked, tmp_path, monkeypatch):
    """`runs/` in a new working directory, with a copy of the store, which is quicker than making one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    shutil.copy(tracked[0].store.root.parent / "mlflow.db", tmp_path / "runs")
    return tmp_path / "runs", MlflowClient(f"sqlite:///{tmp_path / 'runs' / 'mlflow.db'}")


def test_train_prints_links_and_a_model_that_loads_from_the_default_store(runs, cli):
    shown = cli("train", *quick(*SETTINGS, "seed=1"), "--out", "runs/run").out
    run_id, [uri] = status_document(Run("runs/run"))["mlflow_run_id"], re.findall(r"models:/.*", shown)
    assert f"/runs/{run_id}/artifacts/standings.md" in shown and "MLFLOW_TRACKING_URI" not in shown
    registered, own = (cli("evaluate", text, "--json").json for text in (uri, "runs/run"))
    assert registered["opponents"] == own["opponents"]
    assert len(runs[1].search_registered_models()) == 2  # beside that of the other run called `run`


def test_a_missing_store_is_named_and_not_made(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no MLflow store at runs/mlflow.db" in cli("evaluate", "models:/a@champion").error
    assert not list(tmp_path.iterdir())


def test_a_large_league_with_many_baselines_has_under_60_keys_an_agent(runs):
    folder, client = runs
    run = train(folder / "run", "generations=1")
    baselines = ["random", *(f"minimax:noise=0.{n}" for n in range(10, 40)), "minimax"]
    invent(run, 6, baselines=baselines)
    for record in run.generations():  # a user's learner may name new figures without end
        many = {f"{record.generation} #{n}": n for n in range(40)}
        members = [replace(m, metrics=many) for m in record.members]
        run.commit(replace(record, members=members), keep_states=9)
    logged = client.get_run(sync(run).run_id).data.metrics
    for agent in ROLES:
        others = set(ROLES) - {agent}
        assert len([key for key in logged if not any(other in key for other in others)]) < 60
    assert {"vs_minimax/hunter_loss", "vs_random/raider_win", "nash_weight/main"} <= logged.keys()
    bound = run.generations(5, 5)[0].members[0].lower_bound
    assert logged["exploitability_lower_bound/main"] == bound.value
    assert logged["exploitability_lower_bound/main_training_games"] == bound.training_games
    assert logged["wrong_moves/hunter"] == 1 / 7


def test_a_fork_links_to_its_parent_once_that_is_in_the_store(runs):
    folder, client = runs
    parent = train(folder / "pa[rent", "generations=1", "mlflow.experiment=other")
    child = Run(shutil.copytree(parent.location, folder / "child"))
    fork = Fork(parent.manifest().id, parent.location, 1, {"learner.lr": (0.1, 0.2)})
    config = child.manifest().config | {"mlflow": {"uri": None, "experiment": "selfplay"}}
    child.save_manifest(replace(child.manifest(), id="c" * 32, config=config, forks=[fork]))
    tags = client.get_run(sync(child).run_id).data.tags
    assert (tags["selfplay.fork.parent"], tags["selfplay.fork.generation"]) == (fork.id, "1")
    assert "from pa&#91;rent after generation 1, changing learner.lr" in tags["mlflow.note.content"]
    published = sync(parent, artifacts=False)
    link = f"[pa&#91;rent](#/experiments/{published.experiment_id}/runs/{published.run_id}/"
    assert link in client.get_run(sync(child).run_id).data.tags["mlflow.note.content"]


def test_the_mixture_evolved_settings_and_the_nash_average_are_metrics(tmp_path):
    def logged(run, key):
        records, metrics = run.generations(), Metrics()
        return [metrics.of(record, Standings(records)).get(key) for record in records]

    run = invent(train(tmp_path / "run", "generations=1"), 4, {"main": "main", "b": "main"})
    evolve(run, {2: [Replacement("b", "main", {"lr": 0.5})]}, {3: 0.25})
    assert logged(run, "exploitability/nash") == [None, None, 0.25, None]
    assert logged(run, "settings/b_lr") == [None, 0.5, 0.5, 0.5]
    last = run.generations()[-1]
    [met] = [p for p in last.pairings if (p.player, p.opponent) == tuple(m.hash for m in last.members[::-1])]
    run.commit(replace(last, nash={met.player: 0.5, met.opponent: 0.5}), keep_states=9)
    assert logged(run, "nash_average/b")[-1] == pytest.approx((met.score - 0.5) / 2, abs=1e-4)
    evolve(invent(run, 5, {"nash": "main"}), {}, {5: 0.25})  # an agent's name, in an older run
    assert logged(run, "exploitability/nash")[-1] == run.generations()[-1].members[0].exploitability


def test_all_of_2048s_measures_are_logged_and_progress_shows_tile_rates(runs, cli):
    settings = (
        "game=2048",
        "games_per_job=2",
        "generations=1",
        "league.rating_games=10",
        "mlflow.enabled=true",
    )
    progress = cli("train", *quick(*settings), "--out", "runs/tiles").err
    assert re.search(r"generation 1/1  score .* tile 2048  0.0%", progress)
    run = Run("runs/tiles")
    logged = runs[1].get_run(status_document(run)["mlflow_run_id"]).data.metrics
    measures = run.generations()[0].members[0].measures
    assert "score_random" in measures and {name: logged[f"{name}/main"] for name in measures} == measures


def test_a_group_nests_under_one_parent_that_shows_the_worst_state(runs):
    folder, client = runs
    group = "it's a `paper`"
    children = [train(folder / name, "generations=1", f'mlflow.group="{group}"') for name in "abc"]
    with ThreadPoolExecutor() as threads:
        trackers = list(threads.map(sync, children))
    [parent] = {client.get_run(tracker.run_id).data.tags["mlflow.parentRunId"] for tracker in trackers}
    assert len(client.search_runs([trackers[0].experiment_id])) == 1 + 3 + 1  # the copied store had one
    assert (client.get_run(parent).info.run_name, client.get_run(parent).info.status) == (group, "FINISHED")
    for child, state, status_after in (
        (0, "running", "RUNNING"),
        (1, "failed", "RUNNING"),
        (0, "finished", "FAILED"),
    ):
        trackers[child].set_state(state)
        assert client.get_run(parent).info.status == status_after


def test_a_run_under_way_has_a_champion_and_a_stop_waits_for_no_replay(runs, monkeypatch, tmp_path):
    folder, client = runs
    monkeypatch.setattr("league.tracking.publisher._FIRST_REGISTRATION", 0.0)
    run = train(folder / "run", "generations=1")
    publisher = Publisher(run, client.tracking_uri)
    until(lambda: status_document(run)["mlflow_model"])
    publisher.close("stopped")
    assert publisher.join(120)
    run_id = status_document(run)["mlflow_run_id"]
    assert len(client.search_model_versions(f"run_id = '{run_id}'")) == 2  # it and the mixture
    page = Path(client.download_artifacts(run_id, "report.html", str(tmp_path))).read_text()
    assert "The replay is added when the run finishes" in page


def test_a_champion_whose_file_is_lost_holds_up_nothing_else(runs, caplog):
    folder, client = runs
    run = train(folder / "run", "generations=1")
    run.store.delete("members/main-1.safetensors")
    tracker = sync(run)
    assert tracker.model is None and "the champion was not registered" in caplog.text
    assert client.get_run(tracker.run_id).info.status == "FINISHED"


def test_a_mixture_that_is_refused_leaves_the_champion_registered(runs, monkeypatch, caplog):
    def refuse(*_):
        raise OSError("too large")

    monkeypatch.setattr("league.tracking.artifacts.register_mixture", refuse)
    tracker = sync(train(runs[0] / "run", "generations=1"))
    assert tracker.model and tracker.artifacts.missing(1) == {"the Nash mixture's model": "too large"}
    assert "the Nash mixture was not registered" in caplog.text


def test_a_users_text_stays_text_in_markdown():
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(escape_markdown("<img src=x>|*a*_b_ [c](d) my_bot.py"))
    assert html == "<p>&lt;img src=x&gt;|*a*_b_ [c](d) my_bot.py</p>\n"


def test_passwords_are_redacted():
    assert (
        redact("postgresql://me:p@ss@db:5432/x?password=hunter2") == "postgresql://***@db:5432/x?password=***"
    )
