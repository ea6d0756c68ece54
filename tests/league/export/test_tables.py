"""Exports of games in which each seat has its own payoff."""

import runpy

import numpy as np
import pyspiel
import pytest
from pettingzoo.classic.tictactoe import tictactoe

from actors.alphazero.players import PolicyValue
from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.weights import read_weights
from games import UserError, load_game
from league import load_player
from tests.league.export.test_export import ROOT, decisions, manual, member, network, probabilities, table
from tests.support import table_games

__all__ = ["member"]

TABLES = table_games.__file__
load = runpy.run_path(ROOT / "examples/load_export.py")["load"]


def test_json_has_a_table_for_each_seat(cli, member):
    game = load_game(f"{TABLES}:Signals")
    states = game.tree.node
    name = member(game, table(game, states))
    document = cli("export", name).json
    assert (document["seats"], document["teams"]) == (4, [[0, 2], [1, 3]])
    assert list(map(len, document["policy"])) == [2, 2, 4, 4]
    rows = zip(game.turn(states), game.information_state_strings(states), strict=True)
    for (seat, key), expected in zip(rows, probabilities(name, states), strict=True):
        assert list(document["policy"][seat][key].values()) == pytest.approx(expected[: 2 if seat < 2 else 4])


def test_a_network_of_openspiels_game_is_played_from_its_description(cli, member, tmp_path):
    game = load_game("openspiel:kuhn_poker(players=3)", 0)
    name, file = member(game, network(game), 0), tmp_path / "player.onnx"
    assert cli("export", name, "--out", file).status == 0
    tensor, flags = manual(file)["encoding"]["fields"]
    assert "information-state" in tensor["meaning"] and "each seat but the first" in flags["meaning"]
    (states, lines), player = decisions(game), load(str(file))
    for line, expected in zip(lines, probabilities(name, states), strict=True):
        state = pyspiel.load_game("kuhn_poker(players=3)").new_initial_state()
        for move in line:
            state.apply_action(move)
        observation = state.information_state_tensor() + [state.current_player() == seat for seat in (1, 2)]
        position = {"observation": list(map(float, observation)), "legal": [True, True]}
        np.testing.assert_allclose(player.probabilities(position), expected, atol=1e-5)


def test_an_environment_is_played_from_its_own_observations(cli, member, tmp_path):
    game = load_game("pettingzoo:classic.tictactoe_v3")
    name, file = member(game, network(game)), tmp_path / "player.onnx"
    assert "--format onnx" in cli("export", name).error and cli("export", name, "--out", file).status == 0
    env, player = tictactoe.env(), load(str(file))
    env.reset(seed=0)
    for move in 4, 0, 5:
        env.step(move)
    seen = env.observe("player_2")
    position = {"observation": [*map(float, seen["observation"].flat), 0.0, 1.0]}
    found = player.probabilities(position | {"legal": seen["action_mask"].astype(bool).tolist()})
    np.testing.assert_allclose(found, load_player(name).move([1000] * 3 + [4, 0, 5]).probabilities, atol=1e-5)
    with pytest.raises(UserError, match="only be played from its start"):
        load_player(name).move(position=seen)


def test_a_search_is_refused_and_the_value_is_the_movers_own(cli, member, tmp_path):
    game, file = load_game(f"{TABLES}:Nim", 0), tmp_path / "player.onnx"
    architecture = Architecture(game.observation_size, game.actions + game.players, (16,))
    own = PolicyValue(architecture, read_weights(build_module(architecture, seed=1)), unit=3.0)
    name = member(game, own, 0)
    assert "needs two players" in cli("export", f"{name}:simulations=4", "--out", file).error
    assert cli("export", name, "--out", file, "--value").status == 0
    states = decisions(game)[0]
    inputs = {"observation": game.observe(states), "legal": game.legal(states)}
    [values] = load(str(file)).session.run(["value"], inputs)
    expected = own.probabilities_and_values(game, states)[1]
    np.testing.assert_allclose(manual(file)["search"]["unit"] * values, expected, atol=1e-4)
    assert manual(file)["search"]["win_draw_loss"] is False
