import json

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from scipy import signal

from actors.networks import inference
from actors.networks.architecture import Architecture, InARow
from actors.networks.layers import build_module
from actors.networks.line_features import LineFeatures
from actors.networks.policy import NetworkPolicy
from actors.networks.weights import read_weights
from games import load_game
from games.errors import UserError
from learners.common.network_settings import NetworkSettings

KINDS = [{"blocks": 2}, {"channels": 4, "conv_blocks": 1}, {"lines": 4, "gravity": True}, {"lines": 3}]


def policy(seed=0, **settings):
    architecture = NetworkSettings(hidden=16, layer_norm=False, **settings).architecture((2, 6, 7), 8)
    return NetworkPolicy(architecture, read_weights(build_module(architecture, seed)))


def boards(count=5):
    game, rng = load_game("connect_four"), np.random.default_rng(1)
    states = game.start(count)
    for _ in range(15):
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) >= 0]
    return game.observe(states)


def convolve(weights, name, planes):
    padded = np.pad(planes, [(0, 0), (1, 1), (1, 1)])
    sums = [signal.correlate(padded, kernel, "valid") for kernel in weights[f"{name}.weight"]]
    return np.concatenate(sums) + weights[f"{name}.bias"][:, None, None]


def dense(weights, name, x):
    return weights[f"{name}.weight"] @ x + weights[f"{name}.bias"]


def test_convolutions_and_residual_blocks_agree_with_scipy():
    network = policy(channels=3, conv_blocks=1, blocks=1)
    w, board = network.weights, boards()[0]
    x = convolve(w, "1", board.reshape(2, 6, 7)).clip(0)
    x = x + convolve(w, "3.2", convolve(w, "3.0", x).clip(0))
    x = dense(w, "5", x.transpose(1, 2, 0).ravel()).clip(0)
    x = x + dense(w, "7.2", dense(w, "7.0", x).clip(0))
    np.testing.assert_allclose(network.outputs(board[None])[0], dense(w, "8", x), atol=1e-5)
    assert network.architecture.multiplications == sum(
        array.size * (42 if array.ndim == 4 else 1) for array in w.values() if array.ndim > 1
    )


def test_line_features_agree_with_counting_line_by_line():
    windows, features = load_game("connect_four").windows, LineFeatures(InARow(6, 7, 4, gravity=True))
    for board in boards():
        stones, sums = board.reshape(2, 42), np.zeros((3, 2, 42))
        for line in windows:
            for side in (0, 1):
                if not stones[1 - side, line].any():
                    lacking = 4 - stones[side, line].sum()
                    for n, weight in enumerate((2, 1 / 2, 1 / 8), 1):
                        sums[n - 1, side, line] += weight * max(n + 1 - lacking, 0) * (1 - stones[side, line])
        heights = stones.reshape(12, 7).sum(axis=0).astype(int)
        grid = np.pad(sums.reshape(6, 6, 7)[:, ::-1], [(0, 0), (0, 3), (0, 0)])
        expected = [board, sums, *(grid[:, heights + n, np.arange(7)] for n in range(3))]
        found = features(torch.tensor(board[None]))[0]
        np.testing.assert_array_equal(found, np.concatenate([part.ravel() for part in expected]))
        assert len(found) == features.outputs


@pytest.mark.parametrize("settings", KINDS)
def test_every_kind_is_stored_whole_and_is_close_in_bfloat16(settings):
    network = policy(**settings)
    stored = json.loads(json.dumps(network.architecture.to_json()))
    assert Architecture.from_json(stored) == network.architecture
    np.testing.assert_allclose(network.outputs(boards(), bfloat16=True), network.outputs(boards()), atol=0.02)
    assert network.outputs(boards()[:0]).shape == (0, 8)


def test_a_cpu_without_bfloat16_gets_float32(monkeypatch):
    monkeypatch.setattr(inference, "suits_bfloat16", lambda *_: False)
    network = policy()
    np.testing.assert_array_equal(network.outputs(boards(), bfloat16=True), network.outputs(boards()))


def test_snapshots_that_share_an_architecture_keep_their_own_weights():
    kept, inputs = policy(seed=0), boards()
    for seed in range(1, 4):
        expected = build_module(kept.architecture, seed)(torch.tensor(inputs)).detach()
        kept.outputs(inputs)
        np.testing.assert_allclose(policy(seed).outputs(inputs), expected, atol=1e-6)
    np.testing.assert_allclose(
        kept.outputs(inputs), build_module(kept.architecture, 0)(torch.tensor(inputs)).detach(), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "shape"),
    [("mnk:rows=2,columns=3,k=2", (2, 2, 3)), ("2048", (18, 4, 4)), ("connect_four", (2, 6, 7))],
)
def test_board_games_give_their_shape(name, shape):
    game = load_game(name)
    assert game.observation_shape == shape and np.prod(shape) == game.observation_size


@pytest.mark.parametrize(
    ("name", "settings", "fix"),
    [
        ("kuhn_poker", {"channels": 8}, "channels=0"),
        ("2048", {"lines": 4}, "lines=0"),
        ("connect_four", {"lines": 8}, "lines=0"),
    ],
)
def test_a_game_without_a_suitable_board_is_refused(name, settings, fix):
    with pytest.raises(UserError, match=fix):
        NetworkSettings(**settings).architecture(load_game(name).observation_shape, 2)


@pytest.mark.parametrize("settings", [{"hidden": [], "blocks": 1}, {"channels": 8, "lines": 4}])
def test_layers_that_do_not_fit_together_are_refused(settings):
    with pytest.raises(ValidationError):
        NetworkSettings(**settings)


def test_pooling_cell_heads_and_scalars_agree_with_scipy():
    game = load_game("go:size=3", 0)
    settings = NetworkSettings(
        hidden=5, layer_norm=False, channels=4, conv_blocks=1, pooling=True, cell_heads=True
    )
    architecture = settings.architecture(game, game.actions + 9 + 1)
    frozen = NetworkPolicy(architecture, read_weights(build_module(architecture))).freeze()
    network = frozen._replace(settings=json.loads(json.dumps(frozen.settings))).to_player()
    assert network.architecture == architecture
    w, observed = network.weights, np.random.default_rng(0).normal(size=game.observation_size)

    x = convolve(w, "1", np.append(observed[:-2], observed[-2:].repeat(9)).reshape(-1, 3, 3)).clip(0)
    inner = convolve(w, "3.0", x).clip(0)
    x = x + convolve(w, "3.3", inner + (w["3.2.weight"] @ inner.mean(axis=(1, 2)))[:, None, None])
    x = x.clip(0).reshape(4, 9)
    moves, owners = w["4.per_cell.weight"] @ x + w["4.per_cell.bias"][:, None]
    passing, value = dense(w, "4.dense.2", dense(w, "4.dense.0", x.mean(axis=1)).clip(0))
    np.testing.assert_allclose(
        network.outputs(observed[None])[0], [*moves, passing, *owners, value], atol=1e-5
    )


@pytest.mark.parametrize("outputs", [1, 9, 10])
def test_cell_heads_give_as_many_outputs_as_a_learner_asks_for(outputs):
    game = load_game("mnk", 0)
    architecture = NetworkSettings(channels=4, cell_heads=True).architecture(game, outputs)
    assert build_module(architecture)(torch.zeros(2, game.observation_size)).shape == (2, outputs)


def test_cell_heads_need_actions_that_are_cells():
    with pytest.raises(UserError, match="first actions are its cells"):
        NetworkSettings(channels=4, cell_heads=True).architecture(load_game("connect_four"), 7)
