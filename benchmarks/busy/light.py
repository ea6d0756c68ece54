"""Many light actors on four nodes, with jobs that sleep for about 2 s. 128 of them need 18 GB of memory.

Run `unshare --net sh -c 'ip link set lo up && python -m benchmarks.busy.light [ACTORS]'` as root; without
that namespace, the network's delay is left out. The busy share is the games learned from, at the jobs' mean
length, over what the actors could play. So a job that is run twice counts once, and a slow one for no more.
"""

import sys
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.busy import delay
from benchmarks.busy.runs import Mark, Script, cluster_of, follow
from benchmarks.measures import show

SECONDS, GAMES, NODES, MANY = 2.0, 100, 4, 1000
SETTINGS = "game=kuhn_poker", "rounds=5", f"games_per_job={GAMES}", "lag=2", "league.rating_lag=1"


class Trial(NamedTuple):
    busy: float
    driver: float  # its seconds of CPU for a job, with all else that it does
    machine: float  # the share of the real cores that was in use


def projected(actors: int, driver: float, seconds: float = SECONDS) -> float:
    """The busy share, if actors queue for the driver between jobs: mean value analysis of one server."""
    queue = 0.0
    for count in range(1, actors + 1):
        wait = driver * (1 + queue)
        queue = count * wait / (seconds + wait)
    return seconds / (seconds + wait)


def measure(folder: Path, actors: int) -> Script:
    def trial(seconds: float, slowness: float = 1, generations: int = 3) -> Generator[None, Mark, Trial]:
        (folder / "next").write_text(f"{seconds} {slowness}")
        (folder / "next").replace(folder / "pace")
        marks = []
        for _ in range(2 + generations):  # the first two have rounds from before the change
            marks.append((yield))
            if len(marks) == 2:
                psutil.cpu_percent()
        first, last = marks[1], marks[-1]
        jobs = (last.record.games - first.record.games) / GAMES
        print(f"  the run says {last.record.busy}, {last.record.bottleneck}")
        busy = jobs * seconds / actors / (last.time - first.time)
        return Trial(busy, (last.driver_cpu - first.driver_cpu) / jobs, psutil.cpu_percent() / 100)

    plain = yield from trial(SECONDS)
    show(f"{actors} actors", 100 * plain.busy, "% busy", "85")
    show("the driver's CPU", 1000 * plain.driver, "ms a job")
    show(f"projected for {actors}", 100 * projected(actors, plain.driver), "% busy")
    show(f"projected for {MANY:,}", 100 * projected(MANY, plain.driver), "% busy", "80")
    show("one in twenty 5 times slower", 100 * (yield from trial(SECONDS, 5)).busy, "% busy", "75")
    quick = yield from trial(short := SECONDS * actors / MANY, generations=12)
    show(f"with jobs of {short:g} s, as many a second as from {MANY:,}", 100 * quick.busy, "% busy")
    show("the driver's CPU", 1000 * quick.driver, "ms a job")
    show("the real cores", 100 * quick.machine, "% busy")
    show("projected for that", 100 * projected(actors, plain.driver, short), "% busy")
    if delay.is_possible():
        with delay.delayed(0.002):
            what = f"with 2 ms of delay (a round trip takes {1000 * delay.round_trip():.1f} ms)"
            show(what, 100 * (yield from trial(SECONDS)).busy, "% busy", "75")


def main() -> None:
    actors = int(sys.argv[1]) if sys.argv[1:] else 128
    with cluster_of(0, *[-(-actors // NODES)] * NODES) as (cluster, folder):
        learner = (
            f"learner={Path(__file__).with_name('sleeping_jobs.py')}:Sleeping",
            f"learner.folder={folder}",
        )
        settings = *SETTINGS, *learner, f"actors={actors}", f"jobs={actors}"
        follow(measure(folder, actors), settings, folder, cluster.address)


if __name__ == "__main__":
    main()
