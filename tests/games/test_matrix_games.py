import numpy as np
import pytest

from games import matrix_games
from games.matrix_games import solve_matrices, solve_matrix

BIASED = np.array([[0, -25, 50], [25, 0, -5], [-50, 5, 0]])

FAMILIES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(-1, 2, shape).astype(float),
    "constant": lambda rng, shape: np.full(shape, 3.0),
    "rank one": lambda rng, shape: (
        rng.normal(size=(*shape[:2], 1)) * rng.normal(size=(shape[0], 1, shape[2]))
    ),
    "near ties": lambda rng, shape: rng.integers(0, 2, shape) + 1e-10 * rng.normal(size=shape),
    "tiny": lambda rng, shape: 1e-30 * rng.normal(size=shape),
    "far from zero": lambda rng, shape: 1e6 + rng.normal(size=shape),
}


def by_simplex(payoffs):
    rows, columns = (np.ones((1, size), bool) for size in payoffs.shape)
    return [answer[0] for answer in solve_matrices(payoffs[None], rows, columns)]


@pytest.mark.parametrize("solve", [solve_matrix, by_simplex])
def test_biased_rock_paper_scissors(solve):
    value, x, y = solve(BIASED)
    assert [value, *x, *y] == pytest.approx(np.array([0, 1, 10, 5, 1, 10, 5]) / 16, abs=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("count", "size"), [(30, 2), (30, 6), (3, 50)])
def test_strategies_guarantee_the_value_that_scipy_finds(family, count, size):
    rng = np.random.default_rng(size)
    payoffs = FAMILIES[family](rng, (count, size, size))
    rows, columns = (rng.random((2, count, size)) < 0.7) | (
        np.arange(size) == rng.integers(size, size=(2, count, 1))
    )
    garbled = np.where(rows[:, :, None] & columns[:, None], payoffs, np.nan)
    for game, (value, x, y) in enumerate(zip(*solve_matrices(garbled, rows, columns), strict=True)):
        matrix = payoffs[game][np.ix_(rows[game], columns[game])]
        x, y, tolerance = (
            x[rows[game]],
            y[columns[game]],
            1e-9 * np.ptp(matrix) + 1e-14 * np.abs(matrix).max(),
        )
        assert (x.sum(), y.sum()) == pytest.approx((1, 1), abs=1e-9) and min(x.min(), y.min()) >= 0
        bounds = [(x / x.sum() @ matrix).min(), (matrix @ y / y.sum()).max(), solve_matrix(matrix)[0]]
        assert bounds == pytest.approx([value] * 3, abs=tolerance)


def test_an_answer_that_fails_its_check_is_found_again(monkeypatch):
    def astray(payoffs, rows, columns):
        return np.ones(1), rows / 3, columns / 3, np.zeros(1, bool)

    monkeypatch.setattr(matrix_games, "_solve_all", astray)
    assert by_simplex(BIASED)[1] == pytest.approx([1 / 16, 10 / 16, 5 / 16])
