import numpy as np
import pytest

from cluster.distributed.playing.patches import Patcher, patched


def sent(versions):
    """The bytes that are stored for them, each of which must come out whole."""
    stored = []
    patcher = Patcher(lambda data: stored.append(len(data)) or data)
    for data in versions:
        np.testing.assert_array_equal(patched(*patcher.pack(data)), data)
    return stored


def drifting(size, share, count=30):
    rng = np.random.default_rng(size)
    data = rng.integers(256, size=size, dtype=np.uint8)
    for _ in range(count):
        data = data.copy()
        data[[*rng.integers(size, size=int(share * size)), -1]] += 1
        yield data


@pytest.mark.parametrize("size", [100_000, 100_001, 100_002, 100_035])
def test_a_sparse_update_sends_a_small_part(size):
    assert sum(sent(drifting(size, 0.0005))) < 0.12 * 30 * size


def test_drift_brings_a_new_base_and_a_dense_update_costs_no_more_than_whole_weights():
    assert 1 < sent(drifting(100_000, 0.02)).count(100_000) < 15
    assert sent(drifting(100_000, 3)) == [100_000] * 30


def test_two_players_of_different_sizes_each_keep_a_base():
    turns = [data for pair in zip(drifting(9000, 0), drifting(8000, 0), strict=True) for data in pair]
    assert max(sent(turns)[2:]) < 400
