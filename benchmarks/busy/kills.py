"""Kills drivers, actors, shards and nodes at random times, with `lag`, `rating_lag` and `shards` all on.

Run `python -m benchmarks.busy.kills local|s3 [KILLS] [SEED]`; 100 kills take about 20 minutes. Most come
within two seconds of a new generation, and a fifth while the run is still recovering from the last.
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from league.storage.run import Run
from tests.support import processes
from tests.support.mlflow_server import complete, tracked
from tests.support.ray_cluster import RayCluster
from tests.support.s3_server import s3_server
from tests.support.small_runs import history
from tests.support.trials import Trial
from tests.support.waiting import until

SETTINGS = (
    *("game=leduc_poker", "node_budget=null", "rounds=12", "jobs=4", "games_per_job=2048"),
    *("learner=ppo", "learner.network.hidden=32", "learner.shards=4", "lag=2", "league.rating_lag=1"),
    *("league.matchmaking=prioritised", "league.thinning={latest: 4, every: 10}", "league.rating_members=4"),
    "agents.hunter={role: main_exploiter, learner: q_learning, jobs: 1, games_per_job: 200}",
)
VICTIMS = {"actor": 10, "shard": 4, "driver": 3, "node": 3}  # in proportion


class Chaos:
    def __init__(self, trial: Trial, cluster: RayCluster, uri: str, rng: random.Random) -> None:
        self._trial, self._cluster, self._rng = trial, cluster, rng
        self._settings = *SETTINGS, "actors=2", "mlflow.enabled=true", f"mlflow.uri={uri}"
        self._nodes = [cluster.add_node(cpus) for cpus in (1, 2)]
        self.exits: list[str] = []  # the last words of drivers that ended by themselves
        self.start()

    def start(self, generations: int = 10**6) -> Trial:
        patient = "cluster.start_timeout=5m"
        return self._trial.start(
            *self._settings, patient, f"generations={generations}", cluster=self._cluster
        )

    def keep_going(self) -> None:
        if self._trial.process.poll() is not None:
            self.exits.append(self._trial.stderr.strip().splitlines()[-1])
            self.start()

    def kill(self, victim: str) -> bool:
        """Whether there was one."""
        self.keep_going()
        if victim == "driver":
            self._trial.process.kill()
            self._trial.process.wait()
            self.start()
        elif victim == "node":
            self._nodes[place := self._rng.randrange(2)].kill()
            self._nodes[place] = self._cluster.add_node(1 + place)
        elif found := self.actors("Worker" if victim == "actor" else "LearnerActor"):
            processes.send([self._rng.choice(found)], 9)
        return victim in ("driver", "node") or bool(found)

    def actors(self, kind: str) -> list:
        return [actor for node in (self._cluster.head, *self._nodes) for actor in node.actors(kind)]


def main(store: str, kills: int = 100, seed: int = 0) -> None:
    rng, done = random.Random(seed), Counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster, uri = stack.enter_context(RayCluster(cpus=1)), f"sqlite:///{folder}/mlflow.db"
        trial, calm = (stack.enter_context(closing(Trial(folder / name))) for name in ("chaos", "calm"))
        if store == "s3":
            environment, bucket = stack.enter_context(s3_server())
            os.environ.update(environment, SELFPLAY_LEASE_SECONDS="4")
            trial.run = Run(f"{bucket}/run")
        chaos = Chaos(trial, cluster, uri, rng)
        while done.total() < kills:
            if rng.random() < 0.8:
                count = trial.run.count()
                until(lambda count=count: chaos.keep_going() or trial.run.count() > count, 400, 0.3)
            time.sleep(rng.uniform(0, 2))
            [victim] = rng.choices(list(VICTIMS), list(VICTIMS.values()))
            done[victim] += chaos.kill(victim)
            print(f"{done.total():>4} {victim:<7}generation {trial.run.count()}", flush=True)
        chaos.kill("driver")
        trial.process.terminate()
        trial.process.wait()
        chaos.start(last := trial.run.count() + 2).finish()
        time.sleep(5)
        kinds = "Worker", "LearnerActor", "Directory", "ProgressBoard"
        left = trial.leftovers() + [actor for kind in kinds for actor in chaos.actors(kind)]
        same = history(trial.run) == history(calm.train(*SETTINGS, f"generations={last}").run)
        print(f"{store}: {dict(done)} in {last} generations; drivers that ended by themselves: {chaos.exits}")
        print(f"the same records as an undisturbed run in one process: {same}")
        print(f"one MLflow point a generation: {tracked(trial.run, uri) == complete(trial.run)}")
        print(f"processes left: {len(left)}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
