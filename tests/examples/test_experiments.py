"""The conclusions of docs/experiments.md, from the scripts that make its tables."""

import numpy as np
import pytest

from cluster import exploitability
from games import load_game


def test_it_beats_a_flawed_minimax_draws_with_a_perfect_one_and_loses_in_the_other_seat(example, tmp_path):
    script = example("minimax_then_self_play")
    flawed, early, late = (
        script.results(script.taught(tmp_path, teacher, games, seed=0), teacher)
        for teacher, games in ((script.FLAWED, 1000), (script.PERFECT, 1000), (script.PERFECT, 10_000))
    )
    assert flawed[0] == pytest.approx([1, 0, 0])
    assert early[0, 0] == 0 and early[0, 1] < 0.9
    assert late[0] == pytest.approx([0, 1, 0], abs=0.01)
    free = script.results(script.taught(tmp_path, script.PERFECT, 1000, seed=0, step=0), script.PERFECT)
    assert free[0] == pytest.approx([0, 1, 0], abs=0.01)
    assert min(seats[1, 2] for seats in (flawed, early, late)) > 0.95


@pytest.mark.parametrize("teacher", [None, "minimax"])
def test_all_draws_in_self_play_prove_nothing(example, tmp_path, teacher):
    script = example("minimax_then_self_play")
    members = [script.self_taught(tmp_path, teacher, 10_000, seed) for seed in range(3)]
    drawing = [member for member in members if script.results(member, member)[0, 1] > 0.999]
    assert len(drawing) >= 2
    for member in drawing:
        assert script.results(member, "minimax")[:, 2].mean() > 0.1
        assert exploitability(member).value >= 0.5


def test_the_learner_always_beats_corners_which_minimax_beats_half_the_time(example, tmp_path):
    script = example("rigged")
    member = script.learner(tmp_path, 500_000, seed=0)
    np.testing.assert_allclose(script.results(member, "corners"), [[1, 0, 0]] * 2, atol=1e-12)
    np.testing.assert_allclose(script.results(member, "minimax"), [[0, 1, 0]] * 2, atol=1e-12)
    np.testing.assert_allclose(
        script.results("minimax:ties=first", "corners"), [[0, 1, 0], [1, 0, 0]], atol=1e-12
    )


@pytest.mark.slow
def test_dqn_beats_random_play_in_2048_and_by_far_more_with_log_rewards(example, tmp_path):
    def last(reward):
        return example("dqn_2048").scores(tmp_path, "exponential", reward)[3840]

    game = load_game("2048")
    random = game.playouts(game.start(10_000), np.random.default_rng(0)).mean()
    assert 1.3 * random < last("score") < 2.5 * random
    # When a run takes off is partly luck, so either may show it.
    assert any(last(reward) > 3 * random for reward in ("log2", "log2, -1 a step"))
