"""Runs on a real Ray cluster whose CPUs are only a number, measured between the ends of generations."""

import os
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cluster.driver import Observer, drive
from configs.plan import read_plan
from league.storage.records import Generation
from league.storage.run import Run
from tests.support.ray_cluster import RayCluster

# A hundred processes that start at once on two cores overrun Ray's limits.
PATIENT = {
    "RAY_worker_register_timeout_seconds": "900",
    "RAY_health_check_timeout_ms": "60000",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


class Mark(NamedTuple):
    """The moment when a generation was committed."""

    record: Generation
    time: float
    driver_cpu: float


Script = Generator[None, Mark, None]
"""It is sent a mark for each generation, and the run stops when it ends."""


class _Following(Observer):
    def __init__(self, script: Script) -> None:
        self._script = script
        next(script)

    def generation_done(self, record: Generation) -> None:
        try:
            self._script.send(Mark(record, time.time(), time.process_time()))
        except StopIteration:
            raise KeyboardInterrupt from None


@contextmanager
def cluster_of(head: int, *nodes: int) -> Iterator[tuple[RayCluster, Path]]:
    """With so many CPUs on each node, and a folder for the run."""
    with RayCluster(head, node_env=PATIENT) as cluster, tempfile.TemporaryDirectory() as folder:
        for cpus in nodes:
            cluster.add_node(cpus)
        os.environ.update(cluster.env)
        yield cluster, Path(folder)


def follow(script: Script, settings: Sequence[str], folder: Path, address: str | None) -> None:
    plan = read_plan(None, [*settings, "generations=100000", "cluster.start_timeout=15m"])
    with suppress(KeyboardInterrupt):
        drive(plan, Run(folder / "run"), address, _Following(script))
