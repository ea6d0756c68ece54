"""AlphaZero with a costly network, on 48 logical CPUs. It needs 14 GB of memory, and eight minutes.

Run `python -m benchmarks.busy.costly [KEY=VALUE]...`. A CPU counts as busy while the network sleeps on it,
from the commit of generation 1 to that of generation 3. The second published row adds
`learner.simulations=32 learner.batch_size=1024`.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.busy.runs import Script, cluster_of, follow
from benchmarks.measures import show

SETTINGS = (
    *("game=connect_four", "learner=alphazero", "league.mix={self: 1}"),
    *("rounds=2", "jobs=32", "games_per_job=20"),
    *("actors=32", "lag=2", "learner.shards=16", "league.rating_lag=1"),
)


def measure(log: Path) -> Script:
    first = yield
    last = [(yield), (yield)][-1]
    starts, lengths = np.loadtxt(log.read_text().splitlines()[:-1]).T
    within = np.minimum(starts + lengths, last.time) - np.maximum(starts, first.time)
    show("CPUs busy, of 48", within.clip(0).sum() / (last.time - first.time), "", "36")
    print(f"over {last.time - first.time:.0f} s; the run says {last.record.busy}, {last.record.bottleneck}")


def main() -> None:
    with cluster_of(48) as (cluster, folder):
        network = f"{Path(__file__).with_name('sleeping_network.py')}:Sleeping:log={folder / 'log'}"
        settings = *SETTINGS, f"learner.network={{module: '{network}'}}", *sys.argv[1:]
        follow(measure(folder / "log"), settings, folder, cluster.address)


if __name__ == "__main__":
    main()
