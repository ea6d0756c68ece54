import numpy as np
import pytest

from learners.common.returns import lambda_returns, largest_return, sampled_returns, vtrace


@pytest.mark.parametrize(("discount", "lambda_"), [(1, 1), (1, 0), (0.9, 0.6), (0, 0.5)])
def test_advantages_are_the_papers_sum_of_td_errors(discount, lambda_):
    rng, lengths = np.random.default_rng(0), [3, 1, 6]
    games = [rng.normal(size=(2, length)) for length in lengths]
    expected = []
    for rewards, values in games:
        errors = rewards + discount * np.append(values[1:], 0) - values
        for start in range(len(errors)):
            expected.append(sum((discount * lambda_) ** n * error for n, error in enumerate(errors[start:])))
    rewards, values = np.concatenate(games, axis=1)
    last = np.isin(np.arange(10), np.cumsum(lengths) - 1)
    np.testing.assert_allclose(lambda_returns(rewards, values, last, discount, lambda_) - values, expected)


@pytest.mark.parametrize(("discount", "lambda_"), [(1, 1), (0.9, 0.6), (1, 0)])
def test_vtrace_is_the_papers_sum_of_weighted_td_errors(discount, lambda_):
    rng, lengths = np.random.default_rng(0), [3, 1, 6]
    games = [np.vstack([rng.lognormal(size=length), rng.normal(size=(2, length))]) for length in lengths]
    expected = []
    for ratios, rewards, values in games:
        cut = np.minimum(ratios, 1)
        errors = cut * (rewards + discount * np.append(values[1:], 0) - values)
        for start, value in enumerate(values):
            steps = range(start, len(values))
            expected.append(
                value + sum(np.prod(discount * lambda_ * cut[start:t]) * errors[t] for t in steps)
            )
    last = np.isin(np.arange(10), np.cumsum(lengths) - 1)
    np.testing.assert_allclose(vtrace(*np.concatenate(games, axis=1), last, discount, lambda_), expected)


def test_returns_worked_by_hand():
    rewards, last = np.array([1.0, 2.0, -3.0, -4.0]), np.array([False, True, False, True])
    assert sampled_returns(rewards, last).tolist() == [3, 2, -7, -4]
    assert largest_return(rewards, last) == 7
    assert largest_return(rewards[:0], last[:0]) == 0
