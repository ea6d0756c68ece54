import json

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from actors.networks.layers import build_module
from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights
from games import load_game
from games.errors import UserError
from games.rules import TERMINAL
from learners.common.network import Network
from learners.common.network_settings import NetworkSettings
from learners.values.approximators import FunctionSettings


def positions(game, plies, count=40):
    states, rng = game.start(count), np.random.default_rng(0)
    for _ in range(plies):
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) >= 0]
    return states


def rows_read(architecture, observations, bfloat16=False):
    """[batch, lookups]: each row of the tables holds its own number, in two digits that bfloat16 keeps."""
    layer = build_module(architecture)[0]
    numbers = torch.arange(len(layer.tables) // 2)
    layer.tables.data = torch.stack([numbers // 256, numbers % 256], dim=1).flatten() / 2
    inputs = torch.tensor(observations)
    outputs = layer.bfloat16()(inputs.bfloat16()) if bfloat16 else layer(inputs)
    digits = outputs.detach().float().numpy()[:, -architecture.tuples.outputs :]
    return 256 * digits[:, ::2] + digits[:, 1::2]


@pytest.mark.parametrize("bfloat16", [False, True])
def test_each_image_of_a_tuple_picks_the_row_of_its_discs(bfloat16):
    game = load_game("othello:size=6", 0)
    edge, corner = [0, 1, 2, 3, 4, 5], [0, 1, 6]
    architecture = NetworkSettings(embedding=2, tuples=[edge, corner], tuple_planes=2).architecture(game, 1)
    edges, corners = architecture.tuples.images
    grid = np.arange(36).reshape(6, 6)
    assert set(map(frozenset, edges)) == {frozenset(np.rot90(grid, n)[0]) for n in range(4)}
    assert sorted(cells[0] for cells in corners) == [0, 5, 30, 35]

    observations = game.observe(positions(game, 26))
    discs = 2 * observations[:, :36] + observations[:, 36:72]  # the planes of legal moves are not read
    expected = [discs[:, cells] @ 3 ** np.arange(6) for cells in edges]
    expected += [3**6 + discs[:, cells] @ [1, 3, 9] for cells in corners]
    np.testing.assert_array_equal(rows_read(architecture, observations, bfloat16).T, expected)


def test_with_gravity_the_next_free_cell_is_a_kind_of_its_own():
    game = load_game("connect_four", 0)
    settings = NetworkSettings(embedding=2, tuples=[[3, 10, 17, 24, 31, 38]], gravity=True, lines=4)
    observations = np.concatenate([game.observe(game.replay([3] * stones)) for stones in (0, 1, 2, 6)])
    columns = ["000003", "000031", "000312", "121212"]  # from the top; 2 is the mover's
    expected = [[int(column[::-1], 4)] for column in columns]
    np.testing.assert_array_equal(rows_read(settings.architecture(game, 1), observations), expected)


def test_any_numbers_in_the_planes_stay_within_the_tables():
    game = load_game("mnk", 0)
    architecture = NetworkSettings(embedding=2, tuples=[[4]]).architecture(game, 1)
    observations = np.zeros((3, 18), np.float32)
    observations[0, 4], observations[1, 13], observations[2, [4, 13]] = -7.5, 0.01, 3
    np.testing.assert_array_equal(rows_read(architecture, observations), [[2], [1], [2]])


def test_by_default_they_tell_apart_all_that_the_games_own_cells_do():
    game = load_game("2048", 0)
    architecture, states = NetworkSettings(embedding=2, tuples=[[5]]).architecture(game, 1), game.start(200)
    for _ in range(40):
        states = game.step(states, game.random_moves(states, np.random.default_rng(len(states))))
        states = states[game.turn(states) != TERMINAL]
    states = states[game.turn(states) == 0]
    rows = rows_read(architecture, game.observe(states))[:, 0]
    kinds = game.cells(states)[:, architecture.tuples.images[0][0][0]]
    assert len(set(zip(rows, kinds, strict=True))) == len(set(rows)) == len(set(kinds)) > 3


def test_a_value_learner_that_is_given_them_uses_its_network():
    game = load_game("connect_four", 0)
    assert FunctionSettings().kind(game) == "ntuples"
    assert FunctionSettings(network={"embedding": 1}).kind(game) == "network"


def test_a_member_with_the_games_usual_tuples_is_stored_whole():
    game = load_game("connect_four", 0)
    architecture = NetworkSettings(hidden=8, embedding=1, gravity=True).architecture(game, 7)
    assert [set(images[0]) for images in architecture.tuples.images] == list(map(set, game.spec.tuples))
    network = NetworkPolicy(architecture, read_weights(build_module(architecture)))
    frozen, observations = network.freeze(), game.observe(positions(game, 9))
    stored = frozen._replace(settings=json.loads(json.dumps(frozen.settings))).to_player()
    assert stored.architecture == architecture
    np.testing.assert_array_equal(stored.outputs(observations), network.outputs(observations))
    assert stored.outputs(observations[:0]).shape == (0, 7)


def test_a_step_with_muon_moves_only_the_rows_that_were_read():
    game = load_game("mnk", 0)
    architecture = NetworkSettings(embedding=3, tuples=[[4], [0, 1, 2]]).architecture(game, 1)
    network = Network(architecture, "cpu", np.random.default_rng(0), muon=True)
    before = network.policy().weights["0.tables"]
    network.optimizer_step(network(network.tensor(game.observe(game.replay([4])))).sum(), 0.1)
    moved = (network.policy().weights["0.tables"] != before).reshape(-1, 3).all(axis=1)
    assert np.flatnonzero(moved).tolist() == [1, 3]  # the opponent's centre, and an empty edge


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("kuhn_poker", {}, "need a board"),
        ("mnk", {"tuples": [[0, 9]]}, "cells from 0 to 8"),
        ("mnk", {"tuples": []}, "from 1 to"),
        ("mnk", {"tuple_planes": 3}, "the board has 2"),
        ("connect_four", {"tuples": [list(range(42))]}, "more than 67,108,864 weights"),
    ],
)
def test_tuples_that_do_not_fit_are_refused(name, settings, cause):
    with pytest.raises(UserError, match=cause):
        NetworkSettings(embedding=2, **settings).architecture(load_game(name, 0), 2)


@pytest.mark.parametrize(
    "settings", [{"embedding": 2, "channels": 8}, {"tuples": [[0]]}, {"tuple_planes": 1}]
)
def test_settings_that_would_be_ignored_are_refused(settings):
    with pytest.raises(ValidationError, match="embedding"):
        NetworkSettings(**settings)
