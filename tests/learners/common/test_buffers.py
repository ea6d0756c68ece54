import numpy as np
import pytest
from scipy import stats

from learners.common.buffers import ReplayBuffer, ReservoirBuffer


def numbered(start, stop):
    return np.arange(start, stop, dtype=np.float32)[:, None]


def contents(memory):
    return memory.read(np.arange(len(memory)))


@pytest.mark.parametrize("chunk", [1, 7, 10, 25])
def test_a_replay_buffer_holds_the_latest_rows_each_with_its_successor(chunk):
    replay, rng = ReplayBuffer(10, 1), np.random.default_rng(0)
    for start in range(0, 50, chunk):
        replay.add(numbered(start, start + chunk))
        latest = np.arange(max(start + chunk - 10, 0), start + chunk)
        rows, successors = (found[:, 0] for found in replay.sample(500, rng))
        np.testing.assert_array_equal(np.unique(rows), latest)
        np.testing.assert_array_equal(successors, np.where(rows == latest[-1], latest[0], rows + 1))


@pytest.mark.parametrize("chunk", [3, 20, 60])
def test_every_row_is_as_likely_to_be_in_the_reservoir(chunk):
    rng, kept, trials = np.random.default_rng(0), np.zeros(60), 1000
    for _ in range(trials):
        reservoir = ReservoirBuffer(6, 1)
        for start in range(0, 60, chunk):
            reservoir.add(numbered(start, start + chunk), rng)
        kept[contents(reservoir)[:, 0].astype(int)] += 1
    assert kept.sum() == 6 * trials  # so no row was held twice
    assert stats.chisquare(kept).pvalue > 0.01


def test_a_reservoir_samples_its_filled_part_uniformly():
    reservoir, rng = ReservoirBuffer(1000, 1), np.random.default_rng(0)
    reservoir.add(numbered(1, 21), rng)
    counts = np.bincount(reservoir.sample(20_000, rng)[:, 0].astype(int))
    assert counts[0] == 0 and stats.chisquare(counts[1:]).pvalue > 0.01


def test_rows_come_back_exactly_as_columns_stop_being_binary():
    replay, rng = ReplayBuffer(200, 19), np.random.default_rng(0)
    rows = rng.integers(2, size=(200, 19)).astype(np.float32)
    for start, column in ((30, 18), (70, 0), (150, 9)):
        rows[start:, column] = rng.normal(scale=1e6, size=200 - start)
    for chunk in np.split(rows, 10):
        replay.add(chunk)
    replay.add(rows[:0])
    np.testing.assert_array_equal(contents(replay), rows)


def test_the_state_is_the_filled_part_at_a_bit_for_each_binary_number():
    reservoir, restored, rng = (
        ReservoirBuffer(10**6, 81),
        ReservoirBuffer(10**6, 81),
        np.random.default_rng(0),
    )
    reservoir.add(np.hstack([rng.integers(2, size=(1000, 80)), numbered(0, 1000)]), rng)
    assert sum(array.nbytes for array in reservoir.state().values()) < 1000 * (11 + 4) + 100
    restored.restore(reservoir.state())
    np.testing.assert_array_equal(contents(restored), contents(reservoir))


@pytest.mark.parametrize(
    ("added", "before", "after"), [(25, 10, 4), (25, 10, 40), (7, 10, 4), (7, 10, 40), (10, 10, 12)]
)
def test_a_replay_buffer_of_another_size_takes_the_latest_rows_and_keeps_their_order(added, before, after):
    old, new, rows = ReplayBuffer(before, 1), ReplayBuffer(after, 1), np.arange(added + 2.0)[:, None]
    old.add(rows[:added])
    new.restore(old.state())
    new.add(rows[added:])
    kept = rows[max(added - before, 0) :][-after:]
    assert np.roll(new.read(np.arange(len(new))), -new.seen).tolist() == kept.tolist()


@pytest.mark.parametrize("after", [100, 5000])
def test_a_reservoir_of_another_size_is_still_spread_over_all_rows(after):
    old, new = ReservoirBuffer(1000, 1), ReservoirBuffer(after, 1)
    old.add(np.arange(2000.0)[:, None], np.random.default_rng(0))
    new.restore(old.state())
    rows = new.read(np.arange(len(new)))
    assert len(np.unique(rows)) == min(after, 1000) and rows.mean() == pytest.approx(1000, abs=130)
