"""How much of 2048's n-tuple weights has to be sent to a node in each round.

Run `python -m benchmarks.busy.patches`. It trains the preset in one process, for three minutes, and packs
each round's player as a pool on a cluster does.
"""

import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from actors.rollouts.jobs import Finished, Job, LocalPool
from benchmarks.measures import show
from cluster.distributed.playing.patches import Patcher
from cluster.training.loop import Training
from cluster.training.population import Population
from configs.plan import read_plan
from league.storage.run import Run

whole, sent = [], []  # bytes


@dataclass(frozen=True)
class Packing(LocalPool):
    patcher: Patcher = field(default_factory=lambda: Patcher(lambda data: sent.append(len(data))))

    def submit(self, jobs: Sequence[Job]) -> Finished:
        whole.append(
            len(data := np.frombuffer(pickle.dumps(jobs[0].player, pickle.HIGHEST_PROTOCOL), np.uint8))
        )
        self.patcher.pack(data)
        return super().submit(jobs)


if __name__ == "__main__":
    plan = read_plan("2048-td", ["league.rating_games=2"])
    with tempfile.TemporaryDirectory() as folder:
        for record in Training(plan, Population(plan), Run(folder)).generations(
            Packing(plan.game), lambda: None
        ):
            show(
                f"generation {record.generation}, of {whole[0] / 1e6:.0f} MB",
                100 * sum(sent) / sum(whole),
                "% sent",
            )
            whole.clear()
            sent.clear()
