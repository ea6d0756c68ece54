import numpy as np
import pytest

from actors.opponents.baselines import load_baseline
from actors.rollouts.jobs import LocalPool
from games import load_game
from league.evaluation.matches import Sampling, play_matches
from league.rating.intervals import score_interval


def match(name, player, opponent, budget=None, **sampling):
    game = load_game(name, budget)
    pair = load_baseline(player, game)[0], load_baseline(opponent, game)[0]
    return play_matches(game, [pair], LocalPool(game), Sampling(**sampling))[0]


def test_random_tic_tac_toe_has_its_known_shares():
    result = match("tic_tac_toe", "random", "random")
    assert result.sample is None and result.score_interval is None
    assert result.seats[0][:2] == pytest.approx((737 / 1260, 8 / 63), abs=1e-12)
    assert result.seats[1].loss == pytest.approx(737 / 1260, abs=1e-12)
    assert result.score == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["tic_tac_toe", "kuhn_poker", "leduc_poker", "soccer"])
def test_intervals_of_sampled_results_cover_the_exact_ones(name):
    players = "minimax:noise=0.6", "random"
    exact = match(name, *players)
    samples = [
        match(name, *players, games=400, opening_moves=0, always=True, seed=(seed,), games_per_job=400)
        for seed in range(150)
    ]
    for truth, intervals in (
        (exact.tally.payoff, [sample.payoff_interval for sample in samples]),
        (exact.score, [sample.score_interval for sample in samples]),
    ):
        assert np.mean([low <= truth <= high for low, high in intervals]) > 0.9
    assert np.mean([sample.tally for sample in samples], axis=0) == pytest.approx(exact.tally, abs=0.05)
    widths = [high - low for low, high in (sample.payoff_interval for sample in samples)]
    assert np.mean(widths) < 1.3 * 3.92 * np.std([sample.tally.payoff for sample in samples])


def test_an_uncompiled_game_is_sampled_and_agrees_with_the_compiled_one():
    sampled = match("tic_tac_toe", "opportunist", "random", budget=0, games=1000, opening_moves=0)
    low, high = sampled.score_interval
    assert low < 0.667636684 + 0.074603175 / 2 < high < low + 0.1


def test_repeats_of_one_game_do_not_narrow_the_interval():
    players = "minimax:ties=first", "minimax:ties=first"
    few, many = (match("tic_tac_toe", *players, games=n, opening_moves=0, always=True) for n in (2, 2000))
    assert few.score_interval == many.score_interval
    assert many.contests == 2


def test_each_opening_is_played_from_both_seats_and_every_line_replays():
    sample = match("connect_four", "minimax:depth=1", "random", games=30, games_per_job=7).sample
    game = load_game("connect_four")
    assert sample.seats.tolist() == [0, 1] * 15 and set(sample.openings) == {6}
    assert [line[:2] for line in sample.lines[::2]] == [line[:2] for line in sample.lines[1::2]]
    assert len({line[:2] for line in sample.lines}) > 5
    for seat, line, payoff in zip(sample.seats, sample.lines, sample.payoffs, strict=True):
        assert game.payoff(game.replay(line))[0] * (1 - 2 * seat) == payoff


@pytest.mark.parametrize("chance", [0.005, 0.05, 0.5])
def test_score_intervals_hold_up_for_rare_results(chance):
    rng = np.random.default_rng(0)
    intervals = [score_interval(1.0 * (rng.random(200) < chance), 200) for _ in range(1000)]
    assert np.mean([low <= chance <= high for low, high in intervals]) > 0.93
