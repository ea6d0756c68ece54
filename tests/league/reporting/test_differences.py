"""Tests between groups of seeds: against SciPy, a worked example, and simulated studies."""

import numpy as np
import pytest
from scipy import stats

from league.reporting.comparison.differences import DIFFERENT, NO_SPREAD, TOO_FEW, differences, holm, welch


@pytest.mark.parametrize("sizes", [(3, 3), (3, 10), (8, 5)])
def test_the_p_value_is_scipys(sizes):
    rng = np.random.default_rng(sizes)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(2, 3, sizes[1])
    assert welch(first, second) == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
    assert welch(np.ones(3), second) == pytest.approx(stats.ttest_1samp(second, 1).pvalue)


def test_holms_correction_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_pairs_that_cannot_be_tested_say_why_and_cost_the_others_nothing():
    samples = {"a": [0, 1e-17, 0], "b": [1, 1, 1], "c": [5, 6], "d": []}
    assert [each.verdict for each in differences(samples)] == [NO_SPREAD] + [TOO_FEW] * 5
    tested, *_ = differences({"a": [1, 2, 3], "b": [7, 8, 9], "c": [5, 6]})
    assert tested.p == pytest.approx(stats.ttest_ind([1, 2, 3], [7, 8, 9]).pvalue)


def share_called_different(means, spreads, seeds, studies):
    """Of simulated studies: those in which any pair is."""
    drawn = np.random.default_rng(0).normal(means, spreads, (studies, seeds, len(means)))
    found = (differences(dict(enumerate(study.T))) for study in drawn)
    return np.mean([any(each.verdict == DIFFERENT for each in pairs) for pairs in found])


@pytest.mark.parametrize(("seeds", "spreads"), [(3, [1, 2, 4, 8]), (10, [1, 1, 1, 1])])
def test_equal_methods_are_called_different_in_at_most_one_study_in_twenty(seeds, spreads):
    assert 0.02 < share_called_different([0] * 4, spreads, seeds, 1000) < 0.065  # uncorrected, about 0.2


def test_a_large_difference_is_found():
    assert share_called_different([0, 3], 1, 5, 200) > 0.9
