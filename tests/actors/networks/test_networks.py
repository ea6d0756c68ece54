import pickle

import numpy as np
import pytest
from scipy import special

from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.policy import NetworkPolicy, softmax
from actors.networks.weights import read_weights
from games import load_game


def random_policy(game, **options):
    architecture = Architecture(game.observation_size, game.actions + 1, (16,))
    return NetworkPolicy(architecture, read_weights(build_module(architecture, seed=3)), **options)


def scores_by_numpy(game, policy):
    w = policy.weights
    hidden = np.maximum(game.observe(game.tree.node) @ w["0.weight"].T + w["0.bias"], 0)
    return np.where(game.tree.legal, (hidden @ w["2.weight"].T + w["2.bias"])[:, :-1], -np.inf)


def test_it_plays_the_softmax_of_its_legal_scores():
    game = load_game("leduc_poker")
    policy = random_policy(game)
    expected = special.softmax(scores_by_numpy(game, policy), axis=1)
    np.testing.assert_allclose(policy.probabilities(game, game.tree.node), expected, atol=1e-6)


def test_a_greedy_policy_takes_the_best_legal_action_and_has_another_hash():
    game = load_game("leduc_poker")
    policy = random_policy(game, greedy=True).freeze().to_player()
    expected = np.eye(game.actions)[scores_by_numpy(game, policy).argmax(axis=1)]
    np.testing.assert_array_equal(policy.probabilities(game, game.tree.node), expected)
    assert policy.freeze().hash() != random_policy(game).freeze().hash()


def test_it_plays_a_game_that_is_not_compiled():
    compiled, interpreted = load_game("tic_tac_toe"), load_game("tic_tac_toe", budget=0)
    policy = random_policy(compiled)
    found, expected = (policy.probabilities(game, game.replay([4, 0])) for game in (interpreted, compiled))
    np.testing.assert_array_equal(found, expected)


def test_playing_adds_nothing_to_its_pickle():
    game = load_game("kuhn_poker")
    policy = random_policy(game)
    before = pickle.dumps(policy)
    policy.probabilities(game, game.tree.node)
    assert pickle.dumps(policy) == before and b"torch" not in before


@pytest.mark.parametrize("garbage", [np.nan, np.inf, 1e30])
def test_softmax_ignores_illegal_logits_and_survives_large_ones(garbage):
    logits = np.array([[1e4, garbage, 1e4], [-1e4, 1e4, garbage]], np.float32)
    legal = np.array([[True, False, True], [True, True, False]])
    np.testing.assert_array_equal(softmax(logits, legal), [[0.5, 0, 0.5], [0, 1, 0]])
