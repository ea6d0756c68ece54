"""What a run leaves in a real MLflow store."""

import pytest
import yaml
from mlflow import MlflowClient

from league.reports import escape_markdown, status
from league.secrets import redact
from tests.support.small_runs import train

SETTINGS = ("mlflow.enabled=true", "league.baselines=[minimax, minimax:noise=0.5]")


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    train(folder / "run", *SETTINGS, "generations=2")
    run = train(folder / "run", *SETTINGS, "generations=4")
    return run, MlflowClient(f"sqlite:///{folder / 'mlflow.db'}"), status(run)["mlflow_run_id"]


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
    assert status(run)["mlflow_backlog"] == 0


def test_the_standings_and_the_configuration_are_artifacts(tracked, tmp_path):
    run, client, run_id = tracked
    client.download_artifacts(run_id, "", str(tmp_path))
    assert yaml.safe_load((tmp_path / "config.yaml").read_text()) == run.manifest().config
    rows = [line for line in (tmp_path / "standings.md").read_text().splitlines() if line.startswith("|")]
    assert len(rows) == (2 + 4 + 3) + (2 + 4) and sum("(champion)" in row for row in rows) == 2


def test_a_users_text_stays_text_in_markdown():
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(escape_markdown("<img src=x>|*a*_b_ [c](d) my_bot.py"))
    assert html == "<p>&lt;img src=x&gt;|*a*_b_ [c](d) my_bot.py</p>\n"


def test_passwords_are_redacted():
    assert (
        redact("postgresql://me:p@ss@db:5432/x?password=hunter2") == "postgresql://***@db:5432/x?password=***"
    )
