import math
from itertools import combinations

import numpy as np
import pytest

from league.rating.elo import POINTS, Z95, Ratings
from league.rating.sandwich import sandwich_variances
from league.storage.records import Pairing


def dense_variances(pairs, curvature, variance, players):
    design = (np.eye(players)[pairs[0]] - np.eye(players)[pairs[1]])[:, 1:]
    inverse = np.linalg.inv((design.T * curvature) @ design)
    return [0, *np.diag(inverse @ (design.T * variance) @ design @ inverse)]


def league(players, rng):
    """Each meets three baselines and a panel, in which some stay for long."""
    pairs, panel = [], []
    for member in (1, *range(4, players)):
        pairs += [(member, rival) for rival in (0, 2, 3, *panel)]
        panel.append(member)
        if len(panel) > 16:
            del panel[rng.choice([1, 8, 8, 8])]
    return pairs


def round_robin(players, rng):
    return list(combinations(range(players), 2))


def tangle(players, rng):
    """Pairs in any order and either way round, some of them repeated."""
    tree = [(player, rng.integers(player)) for player in range(1, players)]
    extra = [tuple(rng.choice(players, 2, replace=False)) for _ in range(players)]
    return rng.permutation(tree + extra + extra[:5])


@pytest.mark.parametrize("players", [4, 24, 25, 26, 49, 150])
@pytest.mark.parametrize("graph", [league, round_robin, tangle])
def test_it_equals_the_dense_computation(graph, players):
    rng = np.random.default_rng(players)
    pairs = np.array(graph(players, rng)).T
    curvature = 10 ** rng.uniform(-1, 2, pairs.shape[1])
    variance = curvature * rng.choice([0, 0.3, 1, 5], pairs.shape[1])  # some results are exact
    expected = dense_variances(pairs, curvature, variance, players)
    assert sandwich_variances(pairs, curvature, variance, players) == pytest.approx(expected, rel=1e-9)


def test_errors_add_up_along_a_chain_too_long_for_a_dense_matrix():
    players, rng = 50_000, np.random.default_rng(0)
    pairs = np.array([np.arange(1, players), np.arange(players - 1)])
    curvature, variance = rng.uniform(1, 2, (2, players - 1))
    found = sandwich_variances(pairs, curvature, variance, players)
    np.testing.assert_allclose(found[1:], np.cumsum(variance / curvature**2), rtol=1e-6)


def test_the_intervals_of_a_fit_are_those_of_the_dense_computation():
    rng, names = np.random.default_rng(0), ["random", *(f"p{n}" for n in range(1, 200))]
    pairs = np.array(league(len(names), rng)).T
    scores = rng.binomial(400, rng.choice([0.3, 0.6, 0.999], pairs.shape[1])) / 400
    ratings = Ratings()
    for (a, b), score in zip(pairs.T, scores, strict=True):
        ratings.add([Pairing(names[a], names[b], score, 400, score * (1 - score) / 400, 0, 0, 0, 0)])
    margins, elo = ratings.margins(), ratings.fit()
    odds = np.array([10 ** ((elo[names[a]] - elo[names[b]]) / 400) for a, b in pairs.T])
    dense = dense_variances(pairs, 401 * odds / (1 + odds) ** 2, 400 * scores * (1 - scores), len(names))
    expected = {name: Z95 * POINTS * math.sqrt(each) for name, each in zip(names, dense, strict=True)}
    assert margins == pytest.approx(expected, rel=1e-6)  # the Elo that they are worked out from is rounded
