"""`--save-games` and `selfplay imitate`."""

import csv
from pathlib import Path

import numpy as np
import pytest

import cluster
from configs.plan import read_plan
from games import load_game
from league import load_player
from league.players import load_players
from tests.support.commands import document
from tests.support.engines import fake
from tests.support.mixtures import with_mixture
from tests.support.small_runs import train

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "student.safetensors"


@pytest.fixture
def imitate(cli, out):
    return lambda *arguments: cli("imitate", "actors=0", *arguments, "--out", out, "--json")


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_saved_games_are_those_behind_the_figures(cli, tmp_path):
    game, path = load_game("tic_tac_toe"), tmp_path / "new" / "games.csv"
    options = "--game", "tic_tac_toe", "--actors", 0, "--save-games", path, "--json"
    found = cli("evaluate", "random", *options).json
    saved = rows(path)
    assert not found["exact"] and len(saved) == 400
    for row in saved:
        end = game.replay(list(map(int, row["moves"].split(","))))
        assert (game.payoff(end)[0], int(row["opening_moves"])) == (
            float(row["payoff"]),
            found["opening_moves"],
        )
    for seat, (column, sign) in enumerate((("first", 1), ("second", -1))):
        own = [sign * float(row["payoff"]) for row in saved if row[column] == "random"]
        assert np.mean(own) == pytest.approx(found["opponents"][0]["seats"][seat]["payoff"])
    cli("arena", "minimax", "spoiler", "--games", 4, *options)
    assert len({(row["first"], row["second"]) for row in rows(path)}) == 6 == len(rows(path)) / 2


@pytest.mark.parametrize("learner", ["ppo", "reinforce", "alphazero"])
def test_training_starts_from_a_network_that_has_imitated(imitate, out, learner):
    settings = [f"learner={learner}", "learner.network.hidden=[96]"]
    found = imitate(*settings, "--teacher", "minimax", "--games", 1500).json
    assert found["held_out"]["agreement"] > 0.95 > 0.7 > found["held_out"]["random_agreement"]
    assert found["unseen"]["positions"] < found["held_out"]["positions"]
    assert cluster.evaluate(out, against="minimax").score > 0.4  # `random` scores 0.06
    game, agent = (plan := read_plan(None, [*settings, f"start={out}"])).game, plan.agents[0]
    started = agent.learner(game, agent.settings, np.random.default_rng(0))
    started.start_from(agent.start)
    assert started.policy().freeze().hash() == found["hash"]
    if learner == "alphazero":  # x is to win, o is to win, and a draw
        states = np.concatenate([game.replay(moves) for moves in ([4, 1, 0], [0, 4, 1, 3, 8], [4, 0])])
        assert agent.start.values(game, states) == pytest.approx([1, -1, 0], abs=0.35)


def test_a_teachers_probabilities_are_learned_from_few_games(imitate, out):
    """Counting the moves of 200 hands would be wrong by far more."""
    imitate("game=kuhn_poker", "learner=ppo", "--teacher", "minimax", "--games", 200, "--epochs", 300)
    assert cluster.exploitability(out).value < 0.005


def test_it_repeats_from_its_seed_with_any_actors(imitate, out):
    arguments = (
        "game=connect_four",
        "learner=ppo",
        "--teacher",
        "minimax:depth=1",
        "--games",
        50,
        "--epochs",
        1,
    )
    found = imitate(*arguments).json
    assert (
        found
        == document("imitate", *arguments, "actors=1", "--out", out)
        != imitate(*arguments, "seed=1").json
    )


def test_an_engine_is_imitated_live_and_from_its_records(cli, imitate, out, tmp_path):
    """The engine plays the first legal cell, which no symmetry preserves."""
    settings, path = ("game=othello:size=4", "learner=ppo", "--no-symmetries"), tmp_path / "games.csv"
    found = imitate(*settings, "--teacher", fake(), "--games", 100).json
    assert found["held_out"]["agreement"] > 0.85 > 0.5 > found["held_out"]["random_agreement"]
    options = "--game", "othello:size=4", "--games", 100, "--actors", 0, "--save-games", path
    cli("evaluate", fake(), "--against", "random", *options)
    own, other = (imitate(*settings, "--records", path, "--player", name).json for name in (fake(), "random"))
    assert own["held_out"]["agreement"] > 0.85 > 0.65 > other["held_out"]["agreement"]


def test_moves_after_a_resignation_are_not_imitated(imitate):
    ended = imitate("game=othello:size=4", "learner=ppo", "--teacher", fake("resign"), "--games", 10)
    assert "needs 2 games with moves to learn from" in ended.error


def test_symmetries_turn_the_move_with_the_board(imitate, out, tmp_path):
    (path := tmp_path / "games.csv").write_text("opening_moves,moves\n" + "1,0 1\n" * 2)
    assert imitate("game=connect_four", "learner=ppo", "--records", path).json["unseen"] is None
    assert load_player(out).move([6]).probabilities[5] > 0.9


def test_a_start_is_trained_further(imitate, out, tmp_path):
    arguments = "learner=ppo", "--teacher", "random", "--games", 20, "--epochs", 1
    imitate(*arguments)
    earlier = load_players([str(out.rename(tmp_path / "earlier.safetensors"))]).entrants[0]
    imitate(*arguments, "seed=1", f"start={earlier.name}", "--learning-rate", 1e-7)
    for name, weights in load_players([str(out)]).entrants[0].player.weights.items():
        assert weights == pytest.approx(earlier.player.weights[name], abs=1e-4)


@pytest.mark.parametrize(
    "game", ["2048", "goofspiel:cards=3", "leduc_poker", f"{EXAMPLES}/dots_and_boxes.py:DotsAndBoxes"]
)
def test_a_saved_file_of_any_kind_of_game_can_be_imitated(cli, imitate, tmp_path, game):
    options = (
        "--game",
        game,
        "--node-budget",
        0,
        "--games",
        6,
        "--actors",
        0,
        "--save-games",
        tmp_path / "games.csv",
    )
    assert cli("evaluate", "random", "--against", "random", *options).status == 0
    settings = f"game={game}", "node_budget=0", "learner=ppo", "--epochs", 1
    assert imitate(*settings, "--records", tmp_path / "games.csv").json["positions"]
    assert imitate(*settings, "--teacher", "random", "--games", 6).json["held_out"]["agreement"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--teacher", "random"], "q_learning cannot start by imitating: its member is a value-table"),
        (
            ["learner=dqn", "--teacher", "random"],
            "dqn cannot start by imitating: its network holds action values",
        ),
        (["learner=nfsp", "--teacher", "random"], "nfsp cannot start by imitating"),
        (["learner=ppo"], "--teacher PLAYER or --records FILE"),
        (["learner=ppo", "--records", "missing.csv"], "cannot read missing.csv"),
        (["learner=ppo", "--records", "a.csv", "--games", 5], "--records plays no games"),
        (["learner=ppo", "--teacher", "random", "--player", "a"], "--player picks"),
        (["learner=ppo", "--teacher", "random", "--learning-rate", "nan"], "--learning-rate"),
        (["learner=ppo", "--teacher", "random", "--opening-moves", 99], "use fewer"),
        (["learner=ppo", "game=othello", "--teacher", "random", "--games", 10**6], "the limit is 2.0 GB"),
        (["learner=ppo", "game=connect_four", "--teacher", "mcts:simulations=50000"], "hours; use --games"),
    ],
)
def test_mistakes(imitate, out, arguments, message):
    assert message in imitate(*arguments).error and not out.exists()


def test_a_file_that_cannot_be_written_is_refused_before_any_game(cli, tmp_path):
    (tmp_path / "file").touch()
    arguments = "evaluate", fake("illegal"), "--against", "random", "--game", "othello:size=4", "--save-games"
    for path, message in (tmp_path, "is a folder"), (tmp_path / "file/a.csv", "not a folder"), ("", "empty"):
        assert message in cli(*arguments, path).error
    assert ".safetensors" in cli("imitate", "--teacher", "random", "--out", tmp_path / "file").error


@pytest.mark.parametrize("budget", [None, 0], ids=["as a table of histories", "drawn"])
def test_a_mixture_can_teach(imitate, tmp_path, budget):
    run = with_mixture(train(tmp_path / "run", "generations=3"))
    settings = ["learner=ppo"] + ["node_budget=0"] * (budget == 0)
    found = imitate(*settings, "--teacher", f"{run.location}@nash", "--games", 200, "--epochs", 20).json
    assert found["held_out"]["agreement"] > found["held_out"]["random_agreement"] + 0.1
