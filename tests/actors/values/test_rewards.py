import numpy as np
import pytest

from actors.players.player import Uniform
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults, RecordTrajectories
from actors.values.rewards import Rewards
from configs.plan import read_plan
from games import TERMINAL, load_game
from games.builtin import CATALOGUE
from games.errors import UserError

# A win by 8, a draw and a loss by 4.
GAINED, LAST = np.array([0.0, 0, 8, 0, 0, -4]), np.array([0, 0, 1, 0, 1, 1], bool)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, GAINED),
        ({"step": -1}, GAINED - 1),
        ({"log2": True}, [0, 0, 3, 0, 0, -2]),
        ({"win": 20, "draw": 10, "loss": 0, "step": -2}, [-2, -2, 18, -2, 8, -2]),
        ({"draw": 0.5}, [0, 0, 8, 0, 0.5, -4]),
    ],
)
def test_shaped_rewards_match_those_worked_by_hand(settings, expected):
    shaped = Rewards(**settings).shape(GAINED, LAST)
    np.testing.assert_array_equal(shaped, expected)
    assert not np.shares_memory(shaped, GAINED)


def test_the_logarithm_is_of_each_score_as_it_is_gained():
    shaped = Rewards(log2=True).shape(np.array([4, 0, 0.5, 32]), np.array([0, 0, 0, 1], bool))
    assert shaped.tolist() == [2, 0, 0, 5]


SMALLER = {"go": "go:size=5", "hex": "hex:size=3", "othello": "othello:size=4"}  # each size is compiled anew


@pytest.mark.parametrize("name", [SMALLER.get(name, name) for name in sorted(set(CATALOGUE) - {"matrix"})])
def test_a_game_of_two_players_pays_only_at_its_end(name):
    """`Rewards.shape` takes a result from the last decision's gain."""
    game, rng = load_game(name, 0), np.random.default_rng(0)
    states, early = game.start(20), False
    while len(states := states[game.turn(states) != TERMINAL]):
        early |= game.payoff(states).any()
        states = game.step(states, game.random_moves(states, rng))
    assert early == (game.players == 1)


@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker", "goofspiel:cards=4"])
def test_each_seat_is_paid_for_its_own_result(name):
    seen, results = (
        Job(Uniform(), Uniform(), 300, recorder, (0, 1), (0,)).run(load_game(name)).record
        for recorder in (RecordTrajectories(), RecordResults())
    )
    paid = np.bincount(seen.games, Rewards(win=5, draw=2, loss=-3).shape(seen.rewards, seen.last))
    np.testing.assert_array_equal(paid, np.select([results.payoffs > 0, results.payoffs < 0], [5, -3], 2))
    assert set(paid) == {5, 2, -3}


def test_no_decisions_have_no_rewards():
    assert Rewards(win=1, log2=True).shape(GAINED[:0], LAST[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("preset", "setting", "message"),
    [
        ("2048-dqn", "rewards.win=1", "no win, draw or loss"),
        ("2048-dqn", "seats=second", "no second seat"),
        ("tic-tac-toe", "rewards.log2=true", "would make a win worth 0"),
    ],
)
def test_settings_that_mean_nothing_in_the_game_are_refused(preset, setting, message):
    with pytest.raises(UserError, match=message):
        read_plan(preset, [f"learner.{setting}", "node_budget=10000"])
