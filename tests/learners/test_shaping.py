from types import SimpleNamespace

import numpy as np
import pytest

from actors.jobs import Job
from actors.player import Uniform
from actors.recorders import RecordResults, RecordTrajectories
from configs.plan import read_plan
from games import load_game
from games.errors import UserError
from learners.shaping import Rewards, shape

# A win by 7 after falling behind, a draw that rounding blurs, and a loss.
SEEN = SimpleNamespace(
    rewards=np.array([8, 0, -1, 0.1, 0.2, -0.3, -4]), last=np.array([0, 0, 1, 0, 0, 1, 1], bool)
)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, SEEN.rewards),
        ({"step": -1}, SEEN.rewards - 1),
        ({"log2": True}, [3, 0, 0, 0, 0, 0, -2]),
        ({"win": 20, "draw": 10, "loss": 0, "step": -2}, [-2, -2, 18, -2, -2, 8, -2]),
        ({"draw": 0.5}, [8, 0, -1, 0, 0, 0.5, -4]),
    ],
)
def test_shaped_rewards_match_those_worked_by_hand(settings, expected):
    shaped = shape(SEEN, Rewards(**settings))
    np.testing.assert_array_equal(shaped, expected)
    assert not np.shares_memory(shaped, SEEN.rewards)


@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker", "goofspiel:cards=4"])
def test_each_seat_is_paid_for_its_own_result(name):
    seen, results = (
        Job(Uniform(), Uniform(), 300, recorder, (0, 1), (0,)).run(load_game(name)).record
        for recorder in (RecordTrajectories(), RecordResults())
    )
    paid = np.bincount(seen.games, shape(seen, Rewards(win=5, draw=2, loss=-3)))
    np.testing.assert_array_equal(paid, np.select([results.payoffs > 0, results.payoffs < 0], [5, -3], 2))
    assert set(paid) == {5, 2, -3}


def test_no_decisions_have_no_rewards():
    nothing = SimpleNamespace(rewards=np.zeros(0), last=np.zeros(0, bool))
    assert shape(nothing, Rewards(win=1, log2=True)).shape == (0,)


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
