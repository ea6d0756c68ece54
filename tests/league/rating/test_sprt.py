"""The sequential test, against direct maximisation and its own error rates."""

from collections import Counter
from statistics import NormalDist

import numpy as np
import pytest
from scipy import optimize, stats

from games import UserError
from league.rating.sprt import Sprt

PAIRS = np.array([[-1, -1], [-1, 0], [1, -1], [0, 1], [1, 1]])  # by score
SCORES = np.linspace(0, 1, 5)


def score(elo):
    return 1 / (1 + 10 ** (-elo / 400))


def llr(test, payoffs, graded=False):
    return test.llr(payoffs, payoffs.size / (100 if graded else 1), graded)


@pytest.mark.parametrize("counts", [(20, 90, 200, 120, 30), (0, 3, 40, 9, 0), (5, 0, 9, 0, 1)])
def test_the_ratio_is_that_of_the_likeliest_pentanomials(counts):
    def likeliest(mean):
        constraint = optimize.LinearConstraint([np.ones(5), SCORES], [1, mean], [1, mean])
        found = optimize.minimize(
            lambda probs: -np.dot(counts, np.log(probs)) / sum(counts),
            np.full(5, 0.2),
            method="SLSQP",
            bounds=[(1e-12, 1)] * 5,
            constraints=constraint,
            tol=1e-13,
        )
        return -found.fun * sum(counts)

    wanted = likeliest(score(30)) - likeliest(score(-5))
    assert llr(Sprt(elo0=-5, elo1=30), PAIRS.repeat(counts, 0)) == pytest.approx(wanted, abs=1e-3)


def test_the_ratio_of_graded_payoffs_is_that_of_the_likeliest_normal_laws():
    payoffs = np.random.default_rng(0).normal(0.4, 7, (3000, 2))

    def likeliest(chance):
        ratio = NormalDist().inv_cdf(chance) / 50**0.5  # the total of 50 pairs is above 0 with that chance
        return -optimize.minimize_scalar(
            lambda deviation: -stats.norm.logpdf(payoffs.sum(1), ratio * deviation, deviation).sum(),
            bounds=(1, 100),
        ).fun

    wanted = likeliest(score(100)) - likeliest(score(10))
    assert llr(Sprt(elo0=10, elo1=100), payoffs, graded=True) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("pair", [(1, 1), (0, 0), (1, -1), (-1, -1)])
def test_a_few_pairs_that_are_all_alike_decide_nothing(pair, graded):
    assert Sprt().decide(llr(Sprt(), np.array([pair] * 20), graded)) == "undecided"


def test_a_clean_sweep_is_judged_by_its_chance_under_each_hypothesis():
    assert llr(Sprt(), np.ones((60, 2))) == pytest.approx(60 * np.log(score(20) / 0.5), abs=1e-4)


def decisions(test, draw, graded, step, trials):
    """It looks often, so that the rates are close to their limits."""
    found = Counter()
    for _ in range(trials):
        payoffs = draw(step)
        while (decision := test.decide(llr(test, payoffs, graded))) == "undecided":
            payoffs = np.concatenate([payoffs, draw(step)])
        found[decision] += 1 / trials
    return found


@pytest.mark.parametrize(
    "level", [(0.2, 0.1, 0.4, 0.1, 0.2), (0.02, 0.08, 0.8, 0.08, 0.02)], ids=["open", "drawn"]
)
def test_both_error_rates_hold_for_wins_and_losses(level):
    test, rng = Sprt(elo0=0, elo1=50, alpha=0.05, beta=0.15), np.random.default_rng(1)
    share = (score(50) - 0.5) / 0.375
    stronger = (1 - share) * np.array(level) + share * np.array([0, 0, 0, 0.5, 0.5])
    assert stronger @ SCORES == pytest.approx(score(50))
    equal, ahead = (
        decisions(test, lambda count, p=probs: PAIRS[rng.choice(5, count, p=p)], False, 10, 600)
        for probs in (level, stronger)
    )
    assert 0.01 < equal["pass"] < 0.07 and 0.07 < ahead["fail"] < 0.18


def test_both_error_rates_hold_for_skewed_payoffs():
    test, rng = Sprt(elo0=0, elo1=150, alpha=0.05, beta=0.15), np.random.default_rng(2)
    hands, probs = np.array([-13, -3, -1, 1, 5]), np.array([0.05, 0.1, 0.2, 0.525, 0.125])
    assert hands @ probs == pytest.approx(0)
    lead = NormalDist().inv_cdf(score(150)) * (hands**2 @ probs / 100) ** 0.5  # in a hand
    equal, ahead = (
        decisions(test, lambda count, s=shift: rng.choice(hands, (count, 2), p=probs) + s, True, 50, 600)
        for shift in (0, lead)
    )
    assert 0.02 < equal["pass"] < 0.07 and 0.09 < ahead["fail"] < 0.18


@pytest.mark.parametrize(
    "given",
    [
        {"elo0": 20},
        {"elo1": float("nan")},
        {"elo1": 1e6},
        {"alpha": 0},
        {"beta": 5},
        {"max_games": 2.5},
        {"elo0": "0"},
    ],
)
def test_a_senseless_test_is_refused(given):
    with pytest.raises(UserError, match=next(iter(given))):
        Sprt(**given)
