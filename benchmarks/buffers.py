"""What adding to and sampling from NFSP's buffers cost as they fill, in CPU time.

Run `python -m benchmarks.buffers`. The rows are the size of Connect Four's.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from learners.common.buffers import ReplayBuffer, ReservoirBuffer

CAPACITY, WIDTH, BATCH, CHUNK = 1_000_000, 94, 512, 10_000


def microseconds(call: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        call()
    return 1e6 * (time.process_time() - began) / times


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    rows = rng.integers(2, size=(CHUNK, WIDTH)).astype(np.float32)
    rows[:, -2:] = rng.random((CHUNK, 2))
    replay, reservoir = ReplayBuffer(CAPACITY, WIDTH), ReservoirBuffer(CAPACITY, WIDTH)
    print(f"Microseconds to add {CHUNK:,} rows, and to sample {BATCH}, with room for {CAPACITY:,}")
    print(f"{'rows added':>12}{'replay: add':>16}{'sample':>8}{'reservoir: add':>18}{'sample':>8}")
    for added in (20_000, 100_000, 300_000, 1_000_000, 5_000_000):
        line = f"{added:>12,}"
        for buffer, add, width in (
            (replay, partial(replay.add, rows), 16),
            (reservoir, partial(reservoir.add, rows, rng), 18),
        ):
            line += f"{microseconds(add, (added - buffer.seen) // CHUNK):>{width},.0f}"
            line += f"{microseconds(partial(buffer.sample, BATCH, rng), 1000):>8.0f}"
        print(line)
