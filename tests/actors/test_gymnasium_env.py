import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from actors import GameEnv
from actors.gymnasium_env import PATIENCE
from actors.players.player import Choice, Player
from games import UserError, load_game
from tests.support import table_games


def episode(env, seed):
    """The return of uniformly random legal play."""
    _, info = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        _, reward, over, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        assert not truncated and not info["illegal_action"]
        total += reward
    return total


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker", "soccer", "2048", "openspiel:phantom_ttt"])
def test_gymnasiums_own_checker(name):
    game = load_game(name, 0 if name == "2048" else None)
    check_env(gymnasium.make("actors.gymnasium_env:SelfplayLeague-v0", game=game).unwrapped)


@pytest.mark.parametrize(("seat", "expected"), [(0, 374 / 1260), (1, -374 / 1260)])
def test_random_play_earns_the_known_payoff_of_its_seat(seat, expected):
    env = GameEnv("tic_tac_toe", seat=seat)
    env.action_space.seed(0)
    assert np.mean([episode(env, seed) for seed in range(600)]) == pytest.approx(expected, abs=0.12)


def test_minimax_never_loses_and_seats_vary():
    env = GameEnv("tic_tac_toe", "minimax")
    assert max(episode(env, seed) for seed in range(50)) <= 0
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(20)} == {0, 1}


def test_the_rewards_of_2048_add_up_to_the_score():
    env = GameEnv(load_game("2048", 0))
    assert episode(env, 0) == env.game.payoff(env._state)[0] > 0


def test_an_illegal_action_is_flagged_and_not_played(caplog):
    env = GameEnv("tic_tac_toe", seat=1)
    before, info = env.reset(seed=0)
    taken = np.argmin(info["action_mask"])
    for attempt in range(1, PATIENCE + 1):
        after, reward, over, truncated, info = env.step(taken)
        assert (reward, over, truncated, info["illegal_action"]) == (0, False, attempt == PATIENCE, True)
        np.testing.assert_array_equal(after, before)
    assert caplog.text.count("is illegal") == 1
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(taken)


def test_strict_raises():
    env = GameEnv("tic_tac_toe", seat=1, strict=True)
    _, info = env.reset(seed=0)
    with pytest.raises(ValueError, match="is illegal; legal: "):
        env.step(np.argmin(info["action_mask"]))
    with pytest.raises(ValueError, match="not an action"):
        env.step(-1)


def test_a_game_that_ends_before_the_agents_turn_still_pays(tmp_path):
    (tmp_path / "resign.py").write_text(
        "class Resign:\n"
        "    actions = 1\n"
        "    def start(self): return 0\n"
        "    def turn(self, state): return -3 if state else 0\n"
        "    def legal(self, state, player): return [0]\n"
        "    def play(self, state, action): return 1\n"
        "    def payoffs(self, state): return -1, 1\n"
    )
    assert episode(GameEnv(f"{tmp_path}/resign.py:Resign", seat=1), 0) == 1


def test_any_player_can_be_the_opponent():
    class Rock(Player):
        def act(self, game, states, rng):
            return Choice(np.zeros(len(states), np.int64), np.ones(len(states)))

    env = GameEnv("rock_paper_scissors", Rock())
    for seed in range(6):
        env.reset(seed=seed)
        assert env.step(1)[1:3] == (1, True)


def test_a_seat_that_the_game_lacks():
    with pytest.raises(UserError, match="seat must be"):
        GameEnv("tic_tac_toe", seat=2)


class First(Player):
    def act(self, game, states, rng):
        return Choice(np.zeros(len(states), np.int64), np.ones(len(states)))


def test_at_a_table_rewards_are_the_seats_own_as_they_are_paid():
    env = GameEnv(f"{table_games.__file__}:Unique:players=4", First(), seat=2)
    env.reset(seed=0)
    assert [env.step(np.int64(action))[1:3] for action in (2, 1)] == [(3, False), (2, True)]
    env = GameEnv(env.game)
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(30)} == {0, 1, 2, 3}
