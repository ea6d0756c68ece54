"""The compiled sampling, against numpy's arithmetic, with which stored runs were trained."""

from types import SimpleNamespace

import numpy as np
import pytest

from actors.networks.policy import softmax
from actors.players.player import Uniform, normalise, sample


def masks(actions, rows=3000):
    rng = np.random.default_rng(actions)
    legal = rng.random((rows, actions)) < rng.random((rows, 1))
    legal[np.arange(rows), rng.integers(actions, size=rows)] = True
    return legal


def drawing(draws):
    return SimpleNamespace(random=lambda count: draws)


def assert_sampled(choice, probabilities, draws):
    cumulative = probabilities.cumsum(axis=1)
    actions = (cumulative > draws[:, None] * cumulative[:, -1:]).argmax(axis=1)
    assert np.array_equal(choice.actions, actions)
    assert np.array_equal(choice.behaviour_probs, probabilities[np.arange(len(draws)), actions])


@pytest.mark.parametrize("actions", [1, 7, 65])
def test_a_network_samples_as_numpy_would(actions):
    legal, rng = masks(actions), np.random.default_rng(0)
    logits, draws = 30 * rng.normal(size=legal.shape).astype(np.float32), rng.random(len(legal))
    masked = np.where(legal, logits.astype(np.float64), -np.inf)
    odds = np.exp(masked - masked.max(axis=1, keepdims=True))
    probabilities = softmax(np.where(legal, logits, np.nan), legal)
    assert np.array_equal(probabilities, odds / odds.sum(axis=1, keepdims=True))
    assert_sampled(sample(probabilities, drawing(draws)), probabilities, draws)


@pytest.mark.parametrize("actions", [1, 7, 65])
def test_uniform_play_samples_as_numpy_would_even_where_rounding_decides(actions):
    legal, rng = masks(actions), np.random.default_rng(0)
    counts, game = legal.sum(axis=1), SimpleNamespace(legal=lambda states: states)
    probabilities, edges = legal / counts[:, None], rng.integers(counts) / counts
    assert np.array_equal(normalise(legal), probabilities)
    for draws in rng.random(len(legal)), edges, np.nextafter(edges + 1 / counts, 0).clip(max=1 - 2**-53):
        assert_sampled(Uniform().act(game, legal, drawing(draws)), probabilities, draws)


def test_a_subclass_of_uniform_plays_by_its_own_probabilities():
    class Last(Uniform):
        def probabilities(self, game, states):
            return np.tile([0.0, 0.0, 1.0], (len(states), 1))

    game = SimpleNamespace(legal=lambda states: states)
    assert (Last().act(game, np.ones((20, 3), bool), np.random.default_rng(0)).actions == 2).all()
