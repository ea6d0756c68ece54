from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize

from learners.gradients.extragradient import Iterate, ascend, project

R, S = np.array([[-0.6, -0.3], [0.6, -0.3]]), np.array([[0.9, 0.5], [0.8, 0.4]])


def ratio_gradients(policy):
    """[seats, actions]: of each seat's own payoff. The first pays x'Ry / x'Sy."""
    x, y = policy
    advantage = (R - S * (x @ R @ y) / (x @ S @ y)) / (x @ S @ y)
    return np.stack([-advantage @ y, x @ advantage])


def ratio_gap(policy):
    x, y = policy
    return (x @ R / (x @ S)).max() - (R @ y / (S @ y)).min()


def ratio_iterate(trials):
    """From x1 = y1 = 1, after 3,000 steps of 0.1 in those two, which projecting makes 0.2 in x and y."""
    start = np.array([[1.0, 0.0], [1.0, 0.0]])
    iterate, onto_simplex = Iterate(start, start), partial(project, legal=np.ones((2, 2), bool))
    for trial in trials * 3000:
        iterate = ascend(iterate, 0.2 * ratio_gradients(iterate.probe), trial, onto_simplex)
    return iterate.point


def test_extra_gradient_solves_the_ratio_game():
    x, y = policy = ratio_iterate([True, False])
    assert (x[0], y[0], x @ R @ y / (x @ S @ y)) == pytest.approx((0.951941, 0.050485, -0.605823), abs=1e-6)
    assert abs(ratio_gap(policy)) < 1e-10


def test_descent_ascent_circles_the_ratio_games_equilibrium():
    assert ratio_gap(ratio_iterate([False])) == pytest.approx(0.049, abs=5e-4)


@pytest.mark.parametrize("exploration", [0, 0.3, 1])
def test_projection_is_the_nearest_point_that_a_solver_finds(exploration):
    rng = np.random.default_rng(0)
    points, legal = rng.normal(size=(20, 5)), rng.random((20, 5)) < 0.6
    legal[:, 2] = True
    projected = project(np.where(legal, points, np.nan), legal, exploration)
    assert not projected[~legal].any()
    for point, allowed, found in zip(points, legal, projected, strict=True):
        count = allowed.sum()
        nearest = minimize(
            lambda p, target=point[allowed]: np.square(p - target).sum(),
            np.full(count, 1 / count),
            bounds=[(exploration / count, None)] * count,
            constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
            tol=1e-12,
        )
        np.testing.assert_allclose(found[allowed], nearest.x, atol=1e-5)
