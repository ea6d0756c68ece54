"""How costs grow: with Ray, and with ten times the games, the members or the game.

Run `python -m benchmarks.scaling [ray] [tenfold]` on a quiet machine. Runs are left without
MLflow, and their first generation, which loads kernels, is not counted.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.measures import peak_megabytes
from cluster.distributed.runtime import ray_runtime
from cluster.driver import drive
from configs.plan import read_plan
from league.storage.records import Generation
from league.storage.run import Run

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
    parts = {"ray": ray, "tenfold": tenfold}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()


if __name__ == "__main__":
    main()
