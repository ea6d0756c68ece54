"""The jobs and bytes a second that one driver sustains, and how often weights cross the network.

Run `python -m benchmarks.driver_throughput` in the repository's root, on a quiet machine. The driver
sits on a head with no CPUs and both actors on a second node, so all that they exchange passes loopback.
Where actors and driver share few cores, the rate per second of the driver's CPU is the driver's own limit.
"""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import psutil

from actors.players.player import Player, Uniform
from actors.players.table import Table
from actors.rollouts.jobs import Job, Pool
from actors.rollouts.recorders import RecordResults
from cluster.distributed.pools import open_pool
from configs.run_config import ClusterSettings
from games import load_game
from tests.support.ray_cluster import RayCluster

MB = 1_000_000
RNG = np.random.default_rng(0)


@dataclass(frozen=True)
class Ballast:
    size: int

    def record(self, game: object, episodes: object, recorded: object) -> np.ndarray:
        return np.ones(self.size, np.uint8)


def table(rows: int) -> Table:
    """All of its weights are new, so no patch can stand in for it."""
    return Table(np.arange(rows, dtype=np.uint64), RNG.random((rows, 2)))  # 24 bytes a row


def play(pool: Pool, rounds: int, jobs: int, player: Callable[[], Player], recorder: object) -> None:
    """As training does: new weights in each round, and the next round under way while one is collected."""
    under_way, opponent = deque(), Uniform()
    for number in range(rounds):
        weights = player()
        under_way.append(
            pool.submit([Job(weights, opponent, 1, recorder, (0,), (number, job)) for job in range(jobs)])
        )
        while len(under_way) > (number + 1 < rounds):
            under_way.popleft().result()


def rates(amount: float, work: Callable[[], None]) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return f"{amount / wall:>7,.0f} a second, {amount / cpu:>7,.0f} a second of the driver's CPU"


def loopback_bytes() -> int:
    return sum(nic.bytes_sent for name, nic in psutil.net_io_counters(True).items() if name.startswith("lo"))


def main() -> None:
    with RayCluster(cpus=0) as cluster:
        cluster.add_node(cpus=2)
        os.environ.update(cluster.env)
        with open_pool(load_game("kuhn_poker"), None, 2, cluster.address, ClusterSettings()) as pool:
            play(pool, 2, 8, lambda: table(12), RecordResults())  # lets numba compile
            tiny = rates(3200, lambda: play(pool, 50, 64, lambda: table(12), RecordResults()))
            print(f"jobs of one game:   {tiny}  target 1,000", flush=True)
            large = rates(4 * 160, lambda: play(pool, 20, 8, lambda: table(12), Ballast(4 * MB)))
            print(f"MB, in 4 MB batches:{large}", flush=True)
            before = loopback_bytes()
            play(pool, 4, 32, lambda: table(16 * MB // 24), RecordResults())
            crossings = (loopback_bytes() - before) / (4 * 16 * MB)
            print(
                f"16 MB of weights, for 32 jobs on 2 actors of a node, cross {crossings:.2f} times  target 1"
            )


if __name__ == "__main__":
    main()
