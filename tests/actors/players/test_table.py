import gc
import weakref

import numpy as np
import pytest

from actors.players.player import Noisy, Uniform
from actors.players.table import Table, tabulate, to_tabular
from games import load_game
from tests.support.random_games import random_table


def test_weights_are_masked_and_unknown_states_played_uniformly():
    game = load_game("tic_tac_toe")
    states = np.concatenate([game.replay([4]), game.replay([0]), game.replay([8])])
    weights = np.array([[3, 1, 0, 0, 99, 0, 0, 0, 0], [5, 0, 0, 0, 0, 0, 0, 0, 0]], np.float32)
    order = np.argsort(game.keys(states[:2]))
    found = Table(game.keys(states[:2])[order], weights[order]).probabilities(game, states)
    assert found.tolist() == [[0.75, 0.25] + [0] * 7, [0] + [1 / 8] * 8, [1 / 8] * 8 + [0]]
    empty = Table(np.zeros(0, np.uint64), np.zeros((0, 9)))
    assert np.array_equal(tabulate(game, empty), tabulate(game, Uniform()))


def test_a_table_plays_the_same_frozen_and_in_the_uncompiled_game():
    game, plain = load_game("leduc_poker"), load_game("leduc_poker", budget=0)
    weights = random_table(game, np.random.default_rng(0), "sparse")
    thawed = Table(game.tree.keys, weights).freeze().to_player()
    assert thawed.probabilities(plain, game.origins(game.tree.node[::3])) == pytest.approx(weights[::3])


def test_a_stand_in_plays_as_its_policy_and_keeps_nothing_alive():
    game = load_game("leduc_poker")
    policy = Noisy(Table(game.tree.keys, random_table(game, np.random.default_rng(0))), 0.3)
    stand_in, alive = to_tabular(game, policy), weakref.ref(policy)
    assert isinstance(stand_in, Table) and to_tabular(game, policy) is stand_in
    assert tabulate(game, stand_in) == pytest.approx(tabulate(game, policy))
    del policy
    gc.collect()
    assert alive() is None


def test_a_diverged_policy_is_refused_before_it_is_played():
    game = load_game("kuhn_poker")
    with pytest.raises(ValueError, match="nan"):
        tabulate(game, Table(game.tree.keys, np.full(game.tree.legal.shape, np.nan)))
