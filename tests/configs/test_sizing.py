import math
from pathlib import Path

import pytest

from configs import sizing
from configs.estimate import Estimate
from configs.plan import read_plan, restore_plan
from configs.sizing import plan_run, stored_sizes
from league.storage.run import Run

COSTLY = ["game=othello:size=6", "node_budget=0", "learner=alphazero"]
STANDARD = (10, 4, 1500)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sizes(plan):
    return plan.config.rounds, plan.config.jobs, plan.config.games_per_job


def store(plan, out):
    run = Run(out)
    with run.claim():
        run.save_manifest(plan.manifest())
    return run


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        (None, []),
        (None, ["game=kuhn_poker", "learner=fsp"]),
        (None, ["game=connect_four", "node_budget=0"]),
        (None, ["game=connect_four", "node_budget=0", "learner=ppo"]),
        ("leduc-xfp", []),
        ("tic-tac-toe", COSTLY),
        (None, [*COSTLY, "rounds=10", "jobs=4", "games_per_job=1500", "league.simulations=200"]),
    ],
)
def test_a_run_that_fits_or_has_been_sized_keeps_its_settings_and_folder(source, settings):
    plan, out = plan_run(source, settings)
    assert plan.config == read_plan(source, settings).config
    assert out == read_plan(source, settings).default_out()


@pytest.mark.parametrize(
    "more",
    ["learner.simulations=100", "learner.reuse=40", "learner.network.channels=32", "league.baselines=mcts"],
)
def test_more_work_for_each_game_means_fewer_games(more):
    plain, costlier = (plan_run(None, COSTLY + extra)[0] for extra in ([], [more]))
    assert math.prod(sizes(costlier)) < math.prod(sizes(plain)) < math.prod(STANDARD)
    assert 20 < Estimate(costlier, 2).seconds(19, 19) <= sizing.SECONDS


def test_rating_with_search_means_fewer_rating_games():
    plain, searching = (plan_run(None, [*COSTLY, f"league.simulations={n}"])[0].config for n in (0, 100))
    assert searching.league.rating_games < plain.league.rating_games == 400


def test_large_tables_of_embeddings_mean_fewer_games():
    dqn, tables = [*COSTLY[:2], "learner=dqn"], "learner.network.tuples=[[0,1,2,3,4,5,6,7,8,9]]"
    plain, embedding = (
        plan_run(None, dqn + more)[0] for more in ([], [tables, "learner.network.embedding=2"])
    )
    assert math.prod(sizes(embedding)) < math.prod(sizes(plain)) / 10


def test_it_says_when_sizes_leave_a_long_generation_or_noisy_ratings(caplog):
    with caplog.at_level("INFO", "selfplay"):
        plan_run(None, [*COSTLY, "games_per_job=9000", "league.simulations=2000"])
    assert "still take over a minute" in caplog.text and "mostly noise" in caplog.text


def test_plain_python_gets_fewer_games_than_the_same_rules_compiled():
    game = f"game={Path(__file__).parents[2]}/examples/othello.py:PlainOthello:size=6"
    plain, fast = (plan_run(None, [name, *COSTLY[1:]])[0] for name in (game, COSTLY[0]))
    assert math.prod(sizes(plain)) < math.prod(sizes(fast)) / 2


def test_a_table_is_kept_small_where_it_would_grow_without_end(cli):
    checked = cli("check", *COSTLY[:2], "--json")
    config = checked.json["config"]
    moves = 20 * config["rounds"] * config["jobs"] * config["games_per_job"] * 32
    assert moves * 37 * 13 < 2e9  # bytes, if every position of 20 generations were new
    assert "try a network" in checked.err and "sizes chosen" in checked.err


def test_sizes_and_folder_do_not_depend_on_where_or_how_long_it_runs():
    plans = [plan_run(None, COSTLY + extra) for extra in ([], ["actors=64", "generations=1"], ["time=5s"])]
    assert len({(sizes(plan), out) for plan, out in plans}) == 1


@pytest.mark.parametrize("rounds", [10, 300])
def test_a_size_that_is_given_is_kept_and_changes_no_other(rounds):
    (chosen, first), (given, second) = (
        plan_run(None, COSTLY + extra) for extra in ([], [f"rounds={rounds}"])
    )
    assert sizes(given) == (rounds, *sizes(chosen)[1:])
    assert len({first, second, read_plan(None, COSTLY).default_out()}) == 3


@pytest.mark.parametrize("out", [None, "mine"])
def test_a_run_with_the_sizes_of_the_first_release_is_found_and_keeps_them(out):
    old = read_plan(None, COSTLY)
    run = store(old, out or old.default_out())
    plan, found = plan_run(None, COSTLY, out)
    assert (found, sizes(plan), plan.config) == (run.location, STANDARD, old.config)


def test_a_run_is_found_and_keeps_its_sizes_after_the_estimate_changes(monkeypatch):
    first, out = plan_run(None, COSTLY)
    store(first, out)
    for seconds in (5, 1e9):
        monkeypatch.setattr(sizing, "SECONDS", seconds)
        assert sizes(plan_run(None, COSTLY, "new")[0]) != sizes(first)
        again, found = plan_run(None, COSTLY)
        assert (found, again.config) == (out, first.config)


def test_a_submitted_job_takes_the_sizes_of_the_run_that_it_finds():
    settings = [*COSTLY, "agents.hunter.role=main_exploiter"]
    old, (sent, _) = read_plan(None, settings), plan_run(None, settings, "run", here=False)
    assert stored_sizes(Run("run"), sent.chosen) == []
    run = store(old, "run")
    assert restore_plan(sent.manifest(), run.borrowed, stored_sizes(run, sent.chosen)).config == old.config


def test_train_says_what_it_chose_and_the_same_command_resumes(cli, monkeypatch):
    monkeypatch.setattr(sizing, "SECONDS", 0.01)
    command = "train", "actors=0", "mlflow.enabled=false"
    first = cli(*command, "generations=1", "--json")
    assert (
        "sizes chosen so that" in first.err and "games_per_job=" in first.err and "expect about" in first.err
    )
    monkeypatch.setattr(sizing, "SECONDS", 60)
    second = cli(*command, "generations=2", "--json")
    one, two = (generation["games"] for generation in second.json["generations"])
    assert "resuming" in second.err and two == 2 * one < math.prod(STANDARD)
