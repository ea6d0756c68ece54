"""Users' code that calls or overrides 0.1.0's method names is still served and still called."""

from pathlib import Path

import numpy as np
import pytest
from league.run import Run

from games import load_game
from league import load_player

USER_CODE = Path(__file__).with_name("user_code")
NIM = f"{USER_CODE}/batched_nim.py:Nim"
IMITATOR = f"{USER_CODE}/imitator.py:Imitator"
SHORT = ("generations=1", "rounds=20", "jobs=2", "games_per_job=50", "actors=0", "mlflow.enabled=false")


@pytest.mark.parametrize(
    ("name", "budget", "moves", "text"),
    [
        ("kuhn_poker", None, [2, 0], "K"),
        ("kuhn_poker", 0, [2, 0], "K"),
        ("mnk", 0, [4], ".../.x./..."),
        ("openspiel:kuhn_poker", 0, [2, 0], "2"),
        (NIM, None, [1], "5 left"),
        (NIM, 0, [1], "5 left"),
    ],
    ids=["compiled", "interpreted", "native", "openspiel", "own-compiled", "own"],
)
def test_every_form_of_game_answers_to_names_and_positions(name, budget, moves, text):
    game = load_game(name, budget)
    state = game.replay(moves)
    assert game.names(states=state) == [text]
    first, same, other = game.positions(states=np.concatenate([state, game.replay(moves), game.start(1)]))
    assert first == same != other and first.dtype == np.uint64


def test_a_batched_game_is_merged_by_its_positions_and_exported_by_its_names(cli):
    assert cli("train", f"game={NIM}", *SHORT, "--out", "run", "--json").json["generations"]
    first, second = cli("export", "run").json["policy"]
    assert set(first) == {f"{stones} left" for stones in (7, 5, 4, 3, 2, 1)}
    assert second["2 left"]["1"] == 1

    game = load_game(NIM)
    assert game.positions(game.replay([0, 1])) == game.positions(game.replay([1, 0]))


def test_search_in_a_batched_game_that_is_not_compiled(cli):
    options = ("--game", NIM, "--node-budget", 0, "--json")
    [position] = cli("analyze", "minimax:depth=7", *options, input="-").json["positions"]
    assert position["policy"] == {"0": 1, "1": 0}


@pytest.mark.parametrize(("rules", "ones"), [("Duck", 0.75), ("Subclass", 0.875), ("Derived", 0.125)])
def test_rules_that_define_chances_are_checked_solved_and_sampled_by_them(cli, rules, ones):
    name = f"{USER_CODE}/coin.py:{rules}"
    assert cli("check", name).status == 0
    [match] = cli("evaluate", "minimax", "--against", "random", "--game", name, "--json").json["opponents"]
    assert match["seats"][0]["win"] == pytest.approx(max(ones, 1 - ones))

    game = load_game(name, 0)
    tossed = game.random_moves(np.repeat(game.replay([0, 0]), 4000, axis=0), np.random.default_rng(0))
    assert tossed.mean() == pytest.approx(ones, abs=0.03)


def test_a_learners_own_methods_players_and_network_are_called(cli):
    trained = cli("train", "game=kuhn_poker", f"learner={IMITATOR}", *SHORT, "--out", "run", "--json").json
    assert "the imitation" in trained["measured"]["main"]
    assert Run("run").generations()[0].members[0].metrics["steps"] == 2
    player = load_player("run")
    assert player.move([2, 0]).probabilities[1] > 0.9 and player.move([0, 2]).probabilities[1] < 0.1


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("game=leduc_poker", "knows only Kuhn poker"),
        ("game=kuhn_poker league.mix.past=1", "its own opponent"),
    ],
)
def test_a_learners_refusals_are_heard(cli, settings, reason):
    assert reason in " ".join(cli("check", *settings.split(), f"learner={IMITATOR}").error.split())


VARIANTS = """
from dataclasses import replace
from games.builtin.poker import KuhnPoker, LeducPoker

class Staked(KuhnPoker):
    def __init__(self, stake=2):
        self.stake = stake

    def payoffs(self, state):
        return [self.stake * won for won in super().payoffs(state)]

class Short(LeducPoker):
    spec = replace(LeducPoker.spec, max_moves=6)
"""


def test_a_variant_of_poker_keeps_its_own_constructor_and_spec(tmp_path):
    (file := tmp_path / "variants.py").write_text(VARIANTS)
    assert load_game(f"{file}:Staked").payoffs.tolist() == [-4, -2, 2, 4]
    short = load_game(f"{file}:Short")
    assert short.spec.max_moves == 6 and short.move_names(short.start(1), np.array([5])) == ["Kh"]


def test_a_batched_game_may_have_sides_of_its_own():
    game = load_game(NIM, 0)
    game.sides = 6  # as dice have
    assert game.side_count == 2
