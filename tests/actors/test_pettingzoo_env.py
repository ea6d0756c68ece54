from collections import Counter

import numpy as np
import pytest

from games import UserError, load_game
from tests.support import table_games

pytest.importorskip("pettingzoo")

from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from actors import GameAECEnv, GameParallelEnv

pytestmark = pytest.mark.filterwarnings("ignore:.*(all zeros|single number)")

FILE = table_games.__file__
TURNS = [
    "tic_tac_toe",
    "connect_four",
    "kuhn_poker",
    "kuhn_poker:players=3",
    "2048",
    "FILE:Nim",
    "FILE:Signals",
]
SIMULTANEOUS = ["goofspiel:cards=3", "soccer", "FILE:Unique", "FILE:Dilemma"]
LIMITED = """
from games import CHANCE, TERMINAL, GameSpec

class Limited:
    "Chance may end it at once. Otherwise only the move limit does, and each move pays the mover 1."
    actions, players = 1, 3
    spec = GameSpec(max_moves=5, intermediate_rewards=True)
    def start(self): return None
    def turn(self, state): return CHANCE if state is None else TERMINAL if state < 0 else state % 3
    def chance_outcomes(self, state): return [(0, 0.5), (1, 0.5)]
    def legal(self, state, player): return [0]
    def play(self, state, action): return -action if state is None else state + 1
    def payoffs(self, state):
        return [7, 8, 9] if state == -1 else [((state or 0) + 2 - seat) // 3 for seat in range(3)]
    def observe(self, state, player): return [state, player]
"""


def load(name):
    return load_game(name.replace("FILE", FILE))


def play(env, seed):
    """Each agent's total reward in a game of first legal actions, and whether it was truncated."""
    env.reset(seed=seed)
    totals = Counter()
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        assert not (terminated and truncated)
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    return tuple(totals[agent] for agent in env.possible_agents), truncated


@pytest.mark.parametrize("name", TURNS + SIMULTANEOUS)
def test_pettingzoos_own_tests_pass(name):
    api_test(GameAECEnv(load(name)), num_cycles=100)
    seed_test(lambda: GameAECEnv(load(name)), num_cycles=50)


@pytest.mark.parametrize("name", SIMULTANEOUS)
def test_pettingzoos_own_parallel_test_passes(name):
    parallel_api_test(GameParallelEnv(load(name)), num_cycles=100)


def test_a_parallel_environment_repeats_and_pays_the_rules_payoffs():
    parallel_seed_test(lambda: GameParallelEnv("soccer"))
    env = GameParallelEnv(load("FILE:Unique"))
    env.reset()
    seen, rewards, terminations, *_ = env.step({"player_0": 2, "player_1": 1, "player_2": 2})
    assert list(rewards.values()) == [0, 2, 0] and not any(terminations.values())
    assert seen["player_1"]["observation"].tolist() == [1, 0, 2, 0, 0, 1, 0]
    assert seen["player_1"]["action_mask"].tolist() == [1, 1, 0]
    _, rewards, terminations, *_ = env.step({"player_0": 2, "player_1": 1, "player_2": 0})
    assert list(rewards.values()) == [3, 2, 1] and all(terminations.values()) and not env.agents


def test_a_move_limit_truncates_and_a_game_that_chance_ends_is_still_paid(tmp_path):
    (tmp_path / "limited.py").write_text(LIMITED)
    env = GameAECEnv(f"{tmp_path}/limited.py:Limited")
    assert {play(env, seed) for seed in range(10)} == {((2, 1, 1), True), ((7, 8, 9), False)}
    api_test(env)


def test_nobody_sees_anothers_card_or_the_first_half_of_a_simultaneous_move():
    env = GameAECEnv("kuhn_poker")
    env.reset(seed=0)
    assert env.observe("player_0")["observation"].any()
    assert not np.concatenate(list(env.observe("player_1").values())).any()
    env, seen = GameAECEnv("goofspiel:cards=3"), []
    for bid in range(3):
        env.reset(seed=0)
        env.step(bid)
        seen.append(env.observe("player_1")["observation"].tolist())
    assert seen[0] == seen[1] == seen[2] and any(seen[0])


def test_mistakes_are_refused():
    env = GameAECEnv("tic_tac_toe")
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)
    env.reset()
    env.step(4)
    for action in 4, -1, 9, None:
        with pytest.raises(ValueError, match="legal: 0,1,2,3,5"):
            env.step(action)
    with pytest.raises(UserError, match="use GameAECEnv"):
        GameParallelEnv("tic_tac_toe")
