"""How costs grow: with Ray, with more actors, and with ten times the games, the members or the game.

Run `python -m benchmarks.scaling [ray] [feeding] [tenfold]` on a quiet machine. Runs are left without
MLflow, and their first generation, which loads kernels, is not counted.
"""

import argparse
import pickle
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

from actors.rollouts.jobs import Finished, Job, LocalPool
from benchmarks.measures import peak_megabytes
from cluster.distributed.runtime import ray_runtime
from cluster.driver import drive
from cluster.training.loop import Training
from cluster.training.population import Population
from configs.documents import presets
from configs.plan import read_plan
from games.game import Game
from league.storage.records import Generation
from league.storage.run import Run

# The driver's limits, as `benchmarks.driver_throughput` measures them.
JOBS_A_SECOND, BYTES_A_SECOND = 1500, 790e6
ON_RAY = {
    "tic-tac-toe": ("generations=40",),
    "leduc-nfsp": ("generations=6",),
    "leduc-mmd": ("generations=6",),
    "connect-four-alphazero": ("generations=2", "rounds=3", "league.rating_games=2"),
}
TENFOLD = {
    "games": ("leduc-fsp", "generations=2", "games_per_job=4096", "games_per_job=40960"),
    "members": ("tic-tac-toe", "rounds=1", "generations=50", "generations=500"),
    "game size": ("tic-tac-toe", "generations=6", "game=mnk:columns=3", "game=mnk:columns=4"),
}


def train(preset: str, *settings: str) -> list[Generation]:
    with tempfile.TemporaryDirectory() as folder:
        drive(read_plan(preset, [*settings, "mlflow.enabled=false"]), Run(folder))
        return Run(folder).generations()


def ray() -> None:
    def rate(preset: str, actors: int) -> float:
        first, *_, last = train(preset, *ON_RAY[preset], f"actors={actors}")
        return (last.games - first.games) / (last.seconds - first.seconds)

    alone = {preset: rate(preset, 0) for preset in ON_RAY}
    with ray_runtime(None, 1):
        for preset, here in alone.items():
            there = rate(preset, 1)
            print(f"{preset:<26}{here:>10,.0f} games/s here, {there / here:.0%} with one actor  target 90%")


@dataclass
class Meter:
    """A pool that keeps accounts of what an actor would do, and what would be sent."""

    game: Game
    actors: int = 0
    redone: int = 0
    seconds: tuple[float, float] = 0, 0
    playing: float = 0.0  # seconds
    sending: float = 0.0  # seconds that a driver would need
    spent: float = 0.0  # seconds, the accounts included

    def submit(self, jobs: Sequence[Job]) -> Finished:
        began, done = time.perf_counter(), LocalPool(self.game).submit(jobs)
        self.playing += sum(batch.seconds for batch in done.batches)
        self.sending += len(jobs) / JOBS_A_SECOND + len(pickle.dumps(done.batches)) / BYTES_A_SECOND
        self.spent += time.perf_counter() - began
        return done


def feeding() -> None:
    print(f"{'actors that can be fed':<26}{'as it is':>10}{'if learning were free':>24}")
    for preset in presets():
        rounds = min(read_plan(preset).config.rounds, 4)
        plan = read_plan(preset, ["generations=2", f"rounds={rounds}", "league.rating_games=2"])
        with tempfile.TemporaryDirectory() as folder:
            pool = Meter(plan.game)
            generations = Training(plan, Population(plan), Run(folder)).generations(pool, lambda: None)
            next(generations)
            pool.playing = pool.sending = pool.spent = 0
            record = next(generations)
        if record.games_per_second:
            own = record.split["learning"] + max(record.split["playing"] - pool.spent, 0) + pool.sending
            print(f"{preset:<26}{pool.playing / own:>10.1f}{pool.playing / pool.sending:>24,.0f}", flush=True)


def cost(preset: str, *settings: str) -> tuple[float, float, int]:
    """Seconds, megabytes at the peak, and the game's nodes."""
    first, *_, last = train(preset, *settings, "actors=0")
    nodes = len(read_plan(preset, settings).game.tree.turn)
    return last.seconds - first.seconds, peak_megabytes(), nodes


def tenfold() -> None:
    for what, (preset, shared, *sizes) in TENFOLD.items():
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
            for size in sizes:  # or compiling kernels and the game would set the peak
                warm = [setting for setting in (shared, size) if not setting.startswith("generations")]
                processes.submit(train, preset, *warm, "generations=1", "actors=0").result()
            costs = [processes.submit(cost, preset, shared, size).result() for size in sizes]
        seconds, _, nodes = (large / small for small, large in zip(*costs, strict=True))
        factor = nodes if what == "game size" else 10
        peaks = " to ".join(f"{megabytes:.0f}" for _, megabytes, _ in costs)
        print(f"{factor:.0f} times the {what}: {seconds:.1f} times the time, memory {peaks} MB")


def main() -> None:
    parts = {"ray": ray, "feeding": feeding, "tenfold": tenfold}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()


if __name__ == "__main__":
    main()
