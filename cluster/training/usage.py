"""How busy the actors and the learners are, and what limits the run."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cluster.training.context import RolloutContext
from cluster.training.host import Host, LocalHost

_SATURATED = 0.7  # a part that is busy for this share of the time is the limit


class Usage(NamedTuple):
    """Over a generation, as in its record."""

    seconds: float
    split: dict[str, float]
    busy: dict[str, float]
    bottleneck: str | None


class UsageMeter:
    def __init__(self, context: RolloutContext, hosts: Sequence[Host]) -> None:
        self._context = context
        # Learners in the driver take turns, so they count as one.
        self._processes = [[host] for host in hosts if not isinstance(host, LocalHost)]
        self._processes.append([host for host in hosts if isinstance(host, LocalHost)])
        self._last = self._read()
        context.stopwatch.split()

    def take(self) -> Usage:
        """Since the last time."""
        last, self._last = self._last, self._read()
        seconds, driver, playing, alive, *learning = (self._last - last).tolist()
        split = self._context.stopwatch.split()
        if not alive:
            return Usage(seconds, split, {}, None)
        shares = {"actors": playing / alive, "learners": max(learning) / seconds}
        busy = {part: round(min(max(share, 0), 1), 4) for part, share in shares.items()}
        return Usage(seconds, split, busy, bottleneck(busy, split, driver / seconds))

    def _read(self) -> np.ndarray:
        learning = (sum(host.seconds for host in hosts) for hosts in self._processes)
        return np.array([time.perf_counter(), time.process_time(), *self._context.pool.seconds, *learning])


def bottleneck(busy: Mapping[str, float], split: Mapping[str, float], driver: float) -> str:
    """A key of `BOTTLENECKS`. `split` is of the driver's time, and `driver` is its share of a CPU."""
    if max(busy.values()) >= _SATURATED:
        return "actors" if busy["actors"] >= busy["learners"] else "learner"
    longest = max(split, key=split.__getitem__)
    if longest == "playing":  # which is waiting for actors that are not busy
        return "driver" if driver >= _SATURATED else "jobs"
    return "learner" if longest == "learning" else longest
