import numpy as np
import pytest
from scipy.optimize import minimize

from league.rating.cycles import find_cycles
from league.rating.nash import nash_weights
from league.storage.records import Pairing

CYCLE = np.array([[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]])


def test_biased_rock_paper_scissors_has_its_known_equilibrium():
    scores = 0.5 + np.array([[0, -25, 50], [25, 0, -5], [-50, 5, 0]]) / 100
    assert nash_weights(scores) == pytest.approx(np.array([1, 10, 5]) / 16, abs=1e-5)


def test_clones_share_a_weight_and_leave_every_nash_average_at_zero():
    scores = CYCLE[np.ix_([0, 1, 2, 2], [0, 1, 2, 2])]
    weights = nash_weights(scores)
    assert weights == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-5)
    assert (scores - 0.5) @ weights == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("players", [1, 2, 5, 17, 64])
@pytest.mark.parametrize("seed", range(4))
def test_nobody_beats_the_mixture(players, seed):
    rng = np.random.default_rng(seed)
    lead = rng.uniform(-0.25, 0.25, (players, players)) * 10.0 ** rng.uniform(-seed, 0, players)
    weights = nash_weights(0.5 + lead - lead.T)
    assert weights.sum() == pytest.approx(1) and weights.min() >= 0
    assert ((lead - lead.T) @ weights).max() < 3e-4


@pytest.mark.parametrize("seed", range(10))
def test_among_many_equilibria_it_takes_the_one_of_most_entropy(seed):
    lead = np.triu(np.random.default_rng(seed).choice([-0.25, 0, 0, 0, 0.25], (6, 6)), 1)
    lead -= lead.T
    rules = [{"type": "eq", "fun": lambda p: p.sum() - 1}, {"type": "ineq", "fun": lambda p: 1e-7 - lead @ p}]
    best = minimize(
        lambda p: p @ np.log(p), np.full(6, 1 / 6), bounds=[(1e-12, 1)] * 6, constraints=rules, tol=1e-12
    )
    assert nash_weights(0.5 + lead) == pytest.approx(best.x, abs=1e-3)


def results(*rows, variance=0.0):
    return [Pairing(a, b, score, 400, variance, 0, 0, 0, 0) for a, b, score in rows]


def test_a_cycle_is_named_once_in_the_order_of_its_wins():
    ring = ("a", "b", 0.9), ("c", "b", 0.2), ("c", "d", 0.7), ("d", "a", 0.6)
    assert find_cycles(results(*ring)) == [list("abcd")]
    assert find_cycles(results(*ring, ("c", "a", 0.58))) == [list("abcd")]


def test_narrow_or_uncertain_wins_and_a_ladder_make_no_cycle():
    assert find_cycles(results(("a", "b", 0.9), ("b", "c", 0.9), ("c", "a", 0.54))) == []
    assert find_cycles(results(("a", "b", 0.9), ("b", "c", 0.9), ("c", "a", 0.6), variance=0.06**2)) == []
    assert find_cycles(results(("a", "b", 0.9), ("b", "c", 0.9), ("a", "c", 0.9))) == []


def test_fair_coins_show_no_cycles_but_a_real_one_among_them_is_found():
    rng, names = np.random.default_rng(0), [f"p{n}" for n in range(50)]

    def league():
        pairs = [(a, b) for n, a in enumerate(names) for b in names[max(0, n - 16) : n]]
        scores = rng.binomial(40, 0.5, len(pairs)) / 40
        return [
            Pairing(*pair, s, 40, s * (1 - s) / 40, 0, 0, 0, 0) for pair, s in zip(pairs, scores, strict=True)
        ]

    assert [find_cycles(league()) for _ in range(100)] == [[]] * 100
    ring = [Pairing(*pair, 0.65, 400, 0.65 * 0.35 / 400, 0, 0, 0, 0) for pair in ("ab", "bc", "ca")]
    assert [sorted(cycle) for cycle in find_cycles(league() + ring)] == [["a", "b", "c"]]


def test_never_being_first_at_a_table_is_no_sweep():
    def ring(score):
        return [Pairing(*pair, score, 40, 0.3**2, 0, 0, 1, 0, games=200) for pair in ("ab", "bc", "ca")]

    assert find_cycles(ring(0.3)) == [] and len(find_cycles(ring(0))) == 1
