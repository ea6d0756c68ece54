import numpy as np
import pytest
from scipy.stats import binom

from league.rating.contests import contest_score


def score(payoffs, chances, graded=True):
    return contest_score(np.array([payoffs] * 2, float), np.array([chances] * 2, float), graded)


def test_an_ungraded_contest_is_one_game_with_a_draw_counting_half():
    assert score([1, 0, -1], [0.5, 0.3, 0.2], graded=False) == pytest.approx(0.65)


@pytest.mark.parametrize("scale", [1, 0.1, 1e6, np.pi])
def test_total_payoff_decides_and_never_hands_won(scale):
    # Nine hands in ten are won, but one loss costs 19 wins: a contest is level at 5 losses.
    expected = binom.cdf(4, 100, 0.1) + binom.pmf(5, 100, 0.1) / 2
    assert score([scale, -19 * scale], [0.9, 0.1]) == pytest.approx(expected, abs=1e-12)


def test_seats_play_fifty_hands_each():
    payoffs, chances = np.array([[2.0, 0], [-1, -1]]), np.array([[0.6, 0.4], [1, 0]])
    expected = binom.sf(25, 50, 0.6) + binom.pmf(25, 50, 0.6) / 2
    assert contest_score(payoffs, chances, True) == pytest.approx(expected, abs=1e-12)


def test_payoffs_with_no_common_unit_come_close():
    assert score([1, -(2**0.5)], [0.6, 0.4]) == pytest.approx(binom.cdf(41, 100, 0.4), abs=1e-6)


@pytest.mark.parametrize(("payoffs", "expected"), [([0, 0], 0.5), ([1, 2], 1), ([-1, -2], 0)])
def test_foregone_conclusions(payoffs, expected):
    assert score(payoffs, [0.5, 0.5]) == expected


@pytest.mark.parametrize("seed", range(10))
def test_the_two_players_scores_sum_to_one(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.normal(size=(2, 5)).round(seed % 4 * 3)
    chances = rng.dirichlet(np.ones(5), 2)
    assert contest_score(payoffs, chances, True) + contest_score(-payoffs, chances, True) == pytest.approx(1)
