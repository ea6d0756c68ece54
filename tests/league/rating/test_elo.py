import math
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize

from league.rating.elo import POINTS, Ratings
from league.storage.records import Pairing


def pairing(player, opponent, score, contests=400, variance=0.0):
    return Pairing(player, opponent, score, contests, variance, score, 0, 1 - score, 2 * score - 1)


def fit(pairings):
    ratings = Ratings()
    ratings.add(pairings)
    return ratings.fit()


def random_results(rng, size=12):
    names = ["random", *(f"p{n}" for n in range(size))]
    pairs = [pair for pair in combinations(names, 2) if pair[0] == "random" or rng.random() < 0.5]
    return [pairing(*pair, rng.choice([0, 1, rng.random()]), rng.integers(1, 400)) for pair in pairs]


def test_a_three_to_one_score_is_191_points():
    assert fit([pairing("a", "random", 0.75, 1e9)]) == pytest.approx({"random": 0, "a": 400 * math.log10(3)})


def test_a_clean_sweep_is_finite_by_the_prior_of_one_draw():
    assert fit([pairing("a", "random", 1.0)])["a"] == pytest.approx(400 * math.log10(400.5 / 0.5))


@pytest.mark.parametrize("seed", range(5))
def test_it_maximises_the_likelihood(seed):
    results = random_results(np.random.default_rng(seed))
    elo = fit(results)
    names = [name for name in elo if name != "random"]

    def loss(strengths):
        of = {"random": 0, **dict(zip(names, strengths, strict=True))}
        everything = [*results, *(pairing(p.player, p.opponent, 0.5, 1) for p in results)]
        gaps = np.array([of[p.player] - of[p.opponent] for p in everything])
        score, weight = np.array([(p.score, p.contests) for p in everything]).T
        return weight @ (score * np.logaddexp(0, -gaps) + (1 - score) * np.logaddexp(0, gaps))

    best = minimize(loss, np.zeros(len(names)), tol=1e-10).x * POINTS
    assert [elo[name] for name in names] == pytest.approx(best, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_results_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    results = random_results(rng)
    one_by_one = Ratings()
    for index in rng.permutation(len(results)):
        p = results[index]
        one_by_one.add([pairing(p.opponent, p.player, 1 - p.score, p.contests) if rng.random() < 0.5 else p])
        one_by_one.fit()
    assert one_by_one.fit() == pytest.approx(fit(results), abs=1e-3)


def test_cloning_a_player_in_a_cycle_moves_the_others_by_72_points():
    cycle = [("a", "b"), ("b", "random"), ("random", "a"), ("b", "clone"), ("clone", "a")]
    elo = fit([*(pairing(*pair, 0.9, 1e9) for pair in cycle), pairing("clone", "random", 0.5, 1e9)])
    assert elo == pytest.approx({"random": 0, "clone": 0, "a": -71.9, "b": 71.9}, abs=0.05)


def test_exact_results_have_no_interval():
    ratings = Ratings()
    ratings.add([pairing("a", "random", 0.7)])
    ratings.fit()
    assert ratings.margins() is None


def test_intervals_cover_the_true_ratings_95_times_in_100():
    rng, truth, covered = np.random.default_rng(0), {"random": 0, "a": 100, "b": 250, "c": 150}, []
    for _ in range(300):
        ratings = Ratings()
        for a, b in combinations(truth, 2):
            score = rng.binomial(400, 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400))) / 400
            ratings.add([pairing(a, b, score, 400, score * (1 - score) / 400)])
        elo, margins = ratings.fit(), ratings.margins()
        covered += [abs(elo[name] - truth[name]) <= margins[name] for name in "abc"]
    assert 0.92 < np.mean(covered) < 0.98
