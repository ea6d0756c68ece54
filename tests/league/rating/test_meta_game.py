import numpy as np
import pytest

from games.matrix_games import solve_matrices
from league.rating.meta_game import deciding_pairs, equilibrium, gap, sparse_equilibrium

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], float)


def everyone(payoffs):
    return np.ones(len(payoffs), bool)


@pytest.mark.parametrize("seed", range(20))
def test_each_seat_secures_the_value_that_another_solver_finds(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.normal(size=[rng.integers(1, 12)] * 2) * 10.0 ** rng.integers(-3, 4)
    eligible = (rng.random(len(payoffs)) < 0.6) | (np.arange(len(payoffs)) == 0) | (seed % 2 == 0)
    (first, second), legal = equilibrium(payoffs, eligible).weights, [eligible, everyone(payoffs)]
    values = solve_matrices(np.stack([payoffs] * 2), legal, legal[::-1])[0]
    secured = (first @ payoffs).min(), (payoffs @ second).max()
    assert secured == pytest.approx(values, abs=3e-4 * np.abs(payoffs).max())
    assert not (first + second)[~eligible].any() and (first.sum(), second.sum()) == pytest.approx((1, 1))


def test_the_seats_may_take_different_members():
    payoffs = np.array([[1, 2], [-1, 0]], float)[:, ::-1]  # the first is better first, the second second
    assert equilibrium(payoffs, everyone(payoffs)).weights.tolist() == [[1, 0], [0, 1]]


def test_of_members_that_draw_it_takes_the_one_that_beats_the_field_and_then_the_newest():
    payoffs = np.zeros((4, 4))
    assert equilibrium(payoffs, everyone(payoffs)).weights.argmax(axis=1).tolist() == [3, 3]
    payoffs[1, 0], payoffs[0, 1] = 1, -1
    assert equilibrium(payoffs, everyone(payoffs)).weights.argmax(axis=1).tolist() == [1, 1]


def test_an_opponent_that_may_have_no_weight_still_shapes_the_mixture_and_is_needed():
    found = equilibrium(ROCK_PAPER_SCISSORS, np.array([True, True, False]))
    assert found.weights == pytest.approx(np.array([[1 / 3, 2 / 3, 0]] * 2), abs=1e-3)
    assert found.needed.all()


def test_members_that_differ_by_noise_are_done_without_and_real_ones_are_not():
    kinds, rng = np.arange(30) % 3, np.random.default_rng(0)
    truth = ROCK_PAPER_SCISSORS[np.ix_(kinds, kinds)]
    payoffs, old = truth + rng.normal(0, 0.02, truth.shape), np.arange(30) < 29
    found = sparse_equilibrium(payoffs, everyone(payoffs), old, 0.03)
    assert found.needed.sum() <= 6 < equilibrium(payoffs, everyone(payoffs)).needed.sum()
    assert gap(truth, found.weights) < 0.05


def test_no_games_go_to_a_clear_case_nor_to_exact_results_nor_to_members_far_behind():
    def deciding(strengths, games):
        payoffs = np.subtract.outer(strengths, strengths)
        return deciding_pairs(
            payoffs, np.full(payoffs.shape, games), equilibrium(payoffs, everyone(payoffs)), 1, 100
        )

    assert deciding([0, 0.5, 1], 400) == deciding([0, 0.98, 1], np.inf) == []
    assert set(deciding([0, 0.98, 1], 400)) == {(1, 2), (2, 2)}


def test_games_on_the_deciding_pairs_give_a_better_mixture_than_games_on_any():
    gaps = {True: [], False: []}
    for seed, aimed in np.ndindex(30, 2):
        rng = np.random.default_rng(seed)
        strengths, cyclic = np.linspace(-1, 0, 12).clip(max=-0.3), rng.normal(0, 0.1, (12, 12))
        truth, games = np.subtract.outer(strengths, strengths) + cyclic - cyclic.T, np.full((12, 12), 100)
        totals = rng.normal(100 * truth, 10)
        for _ in range(5):
            found = equilibrium(totals / games, everyone(truth))
            pairs = (
                deciding_pairs(totals / games, games, found, 1, 100)
                if aimed
                else rng.integers(12, size=(4, 2))
            )
            for a, b in pairs[:4]:
                for cell in (a, b), (b, a):
                    totals[cell], games[cell] = (
                        totals[cell] + rng.normal(100 * truth[cell], 10),
                        games[cell] + 100,
                    )
        gaps[bool(aimed)].append(gap(truth, equilibrium(totals / games, everyone(truth)).weights))
    assert np.mean(gaps[True]) < 0.85 * np.mean(gaps[False])
