from dataclasses import dataclass

import numpy as np
import pytest

from actors.players.player import Greedy
from configs.plan import read_plan
from games import load_game
from games.errors import UserError
from learners.values.exploration import Exploration, Explorer

INVERSE = {"shape": "inverse", "start": 0.6, "decay": 0.5}
SOFTMAX = {"shape": "softmax", "sharpness": 2}
THREE_LEFT = [0, 1, 2, 4, 3, 5]  # cells 6, 7 and 8 are free


@dataclass(frozen=True, eq=False)
class Fixed(Greedy):
    """Cells 6, 7 and 8 are worth 1, 0.5 and 0, and the rest garbage."""

    shift: float = 0

    def action_values(self, game, states):
        return np.tile([np.nan, np.inf, -np.inf, 9, 9, 9, 1, 0.5, 0], (len(states), 1)) + self.shift


def chances(settings, taken=(), by_state=True, elsewhere=False, played=0, shift=0):
    """Of the three free cells, after the actions `taken` here or `elsewhere`."""
    game = load_game("tic_tac_toe")
    state, explorer = game.replay(THREE_LEFT), Explorer(game, Exploration.model_validate(settings), by_state)
    keys = game.keys(game.start(1) if elsewhere else state)
    explorer.count(keys.repeat(len(taken)), np.array(taken, int))
    [row] = explorer.player(Fixed(shift), played).probabilities(game, state)
    assert not row[:6].any()
    return row[6:]


@pytest.mark.parametrize(
    ("settings", "noise"),
    [
        (0.3, 0.3),
        ({"start": 1, "end": 0.2, "games": 100}, 0.6),
        ({"start": 0.9, "end": 0.1, "games": 100, "shape": "exponential"}, 0.3),
    ],
)
def test_a_schedule_goes_by_games_and_not_by_counts(settings, noise):
    assert chances(settings, [6, 6, 7], played=50) == pytest.approx([1 - 2 * noise / 3, noise / 3, noise / 3])


def test_each_action_has_its_own_inverse_decay():
    assert chances(INVERSE) == pytest.approx([0.6, 0.2, 0.2])
    assert chances(INVERSE, [7, 7, 8, 8, 8, 8, 8, 8]) == pytest.approx([0.85, 0.1, 0.05])


@pytest.mark.parametrize("shift", [0, -1000, 1000])
def test_a_softmax_sharpens_with_each_actions_count(shift):
    assert chances(SOFTMAX, shift=shift) == pytest.approx([1 / 3] * 3)
    usual = np.exp(2 * np.log(4) * np.array([1, 0.5, 0]))
    assert chances(SOFTMAX, [6, 7, 8] * 3, shift=shift) == pytest.approx(usual / usual.sum())
    assert chances(SOFTMAX, [6, 7], shift=shift) == pytest.approx([0.4, 0.2, 0.4])  # 8 is still untried


@pytest.mark.parametrize("settings", [INVERSE, SOFTMAX])
def test_a_table_counts_by_state_and_a_network_over_all_states(settings):
    untried, tried = chances(settings).tolist(), chances(settings, [7, 8]).tolist()
    assert chances(settings, [7, 8], elsewhere=True).tolist() == untried != tried
    assert chances(settings, [7, 8], elsewhere=True, by_state=False).tolist() == tried


def test_no_exploration_leaves_the_player_as_it_is():
    player, falling = Fixed(), Exploration(start=1, end=0, games=10)
    for settings in (Exploration.model_validate(0), falling):
        assert Explorer(load_game("tic_tac_toe"), settings, True).player(player, 10) is player


def planned(*overrides):
    return (
        read_plan(None, [f"learner.exploration.{text}" for text in overrides]).agents[0].settings.exploration
    )


def test_a_counted_shape_replaces_the_default_schedule():
    assert planned("shape=inverse", "start=0.6", "decay=0.5") == Exploration(**INVERSE)
    assert planned("shape=softmax", "sharpness=2").sharpness == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["shape=inverse"], "needs `decay`"),
        (["shape=softmax"], "needs `sharpness`"),
        (["decay=0.1"], "`decay` is for the shape inverse"),
        (["shape=softmax", "sharpness=0"], "greater than 0"),
        (["start=1.5"], "less than or equal to 1"),
        (["shape=[cosine]"], "'inverse' or 'softmax'"),
    ],
)
def test_mistakes_are_named(overrides, message):
    with pytest.raises(UserError, match=message):
        planned(*overrides)
