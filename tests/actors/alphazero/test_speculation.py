import itertools

import numpy as np
import pytest

from actors.alphazero import gumbel
from actors.alphazero.gumbel import SearchConfig, search
from actors.alphazero.players import PolicyValue
from actors.networks.architecture import Architecture
from actors.networks.layers import build_module
from actors.networks.weights import read_weights
from games import load_game
from games.rules import TERMINAL

TANGLE = "tests/support/search_games.py:Tangle"


class Guide:
    """Arbitrary outputs that, unlike a network's, are the same to the bit in any batch."""

    def __init__(self, game):
        self.game, self.batches = game, []

    def __call__(self, states):
        self.batches.append(len(states))
        hashes = self.game.state_hashes(states)[:, None] % 100_003
        mixed = hashes.astype(np.int64) * np.arange(101, 102 + self.game.actions) ** 2 % 1009
        return (mixed / 560 - 0.9).astype(np.float32)


def positions(game, moves):
    """The decisions along a few random games, of every length up to `moves`."""
    rng, states, seen = np.random.default_rng(0), game.start(4), []
    for _ in range(moves):
        seen.append(states[game.turn(states) >= 0])
        states = game.step(states, game.random_moves(states, rng))
        states = states[game.turn(states) != TERMINAL]
    found = np.concatenate(seen)
    return found[:: max(len(found) // 12, 1)]


@pytest.mark.parametrize(("simulations", "speculation"), [(1, 8), (60, 1), (150, 8), (150, 200)])
@pytest.mark.parametrize(
    ("name", "budget", "unit"),
    [
        ("othello:size=6", 0, 1),
        ("connect_four:rows=4,columns=5", 0, 1),
        ("examples/dots_and_boxes.py:DotsAndBoxes:rows=2,columns=2", None, 1),
        (f"{TANGLE}:luck=true", None, 1),
        (f"{TANGLE}:luck=true,graded=true", 0, 20),
        ("2048", 0, 100),
    ],
)
def test_a_lone_tree_finds_exactly_what_it_finds_in_a_batch(name, budget, unit, simulations, speculation):
    game = load_game(name, budget)
    states, config = positions(game, 32), SearchConfig(simulations, 0.3, unit)
    noise = np.random.default_rng(0).gumbel(size=(len(states), game.actions))
    noise[::2] = 0
    batched = search(game, states, Guide(game), config, noise)
    for row in range(len(states)):
        guide, one = Guide(game), slice(row, row + 1)
        alone = search(game, states[one], guide, config._replace(speculation=speculation), noise[one])
        np.testing.assert_equal(alone[:3], tuple(part[one] for part in batched[:3]))
        assert alone.evaluated[0] == sum(guide.batches) >= batched.evaluated[row]


def test_most_guesses_are_right():
    game = load_game("othello:size=6", 0)
    guide = Guide(game)
    search(game, game.start(1), guide, SearchConfig(400, 0.3, speculation=8))
    assert len(guide.batches) < 400 / 2 and sum(guide.batches) < 400 * 2


@pytest.mark.parametrize(("seconds", "batches"), [(0.5, 2), (9.5, 11)])
def test_it_stops_when_time_is_up_but_not_before_one_simulation(seconds, batches, monkeypatch):
    game = load_game("othello:size=6", 0)
    guide, ticks = Guide(game), itertools.count()
    monkeypatch.setattr(gumbel, "time", type("Clock", (), {"perf_counter": ticks.__next__}))
    found = search(game, game.start(1), guide, SearchConfig(5000, 0.3, seconds=seconds, speculation=8))
    assert len(guide.batches) == batches and game.legal(game.start(1))[0, found.actions[0]]


def test_a_member_speculates_when_it_plays_but_never_in_self_play():
    game = load_game("othello:size=6", 0)
    architecture = Architecture(game.observation_size, game.actions + 1, (16,))
    member, start = PolicyValue(architecture, read_weights(build_module(architecture))), game.start(1)
    playing = member.search(game, start, 100)
    exploring = member.search(game, start, 100, noise=np.zeros((1, game.actions)))
    assert playing.evaluated[0] > exploring.evaluated[0] == 101
    assert playing.actions == exploring.actions
    np.testing.assert_allclose(playing.policies, exploring.policies, atol=1e-4)
