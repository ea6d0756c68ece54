from collections import defaultdict

import numpy as np

from actors.rollouts.recorders import Counts
from learners.responses.transitions import Transitions, backup, visits


def counts(*rows):
    return Counts(*map(np.array, zip(*rows, strict=True)))


def as_dict(seen):
    keys = zip(seen.infos.tolist(), seen.actions.tolist(), seen.successors.tolist(), strict=True)
    return dict(zip(keys, np.column_stack([seen.counts, seen.rewards]), strict=True))


def test_the_memory_is_a_weighted_sum_of_its_rounds():
    rng, memory, expected = np.random.default_rng(0), Transitions(4, 2), defaultdict(float)
    for weight in (0.25, 0.5, 1 + 3):
        records = []
        for _ in range(2):
            infos, actions, successors = np.unravel_index(rng.choice(40, 15, replace=False), (4, 2, 5))
            records.append(Counts(infos, actions, successors - 1, rng.integers(1, 9, 15), rng.random(15)))
            for key, totals in as_dict(records[-1]).items():
                expected[key] += weight * totals
        memory.add(records, kept=0.5)
    found = as_dict(memory.counts(repeats=3))
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()))


def test_backups_solve_a_problem_worked_by_hand():
    # In state 0, action 0 wins 1. Action 1 loses 2 one time in four, and otherwise leads to state 1.
    seen = counts((0, 0, -1, 2, 2.0), (0, 1, -1, 1, -2.0), (0, 1, 1, 3, 0.0), (1, 0, -1, 3, -12.0))
    legal = np.array([[True, True], [True, False]])
    values = np.array([[0, 0], [0, np.nan]])
    for _ in range(2):
        values = backup(seen, values, legal)
    np.testing.assert_allclose(values, [[1, -2 / 4 - 4 * 3 / 4], [-4, 0]])
    np.testing.assert_array_equal(visits(seen, legal.shape), [[2, 4], [3, 0]])
