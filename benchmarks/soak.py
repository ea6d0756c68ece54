"""Memory and time per generation over a long run, with an actor and MLflow.

Run `python -m benchmarks.soak [KEY=VALUE]...`, such as `league.thinning.latest=20`. Generations are one
small round against past members, and every member is new, so whatever grows shows at its worst.
"""

import contextlib
import sys
import tempfile
from pathlib import Path
from statistics import median

import psutil

from cluster.driver import Observer, drive
from configs.plan import read_plan
from league.storage.records import Generation
from league.storage.run import Run

SETTINGS = {
    "game": "kuhn_poker",
    "generations": 2000,
    "rounds": 1,
    "actors": 1,
    "league.mix": "{past: 1}",
    "league.matchmaking": "prioritised",
    "learner.step_size": 0.1,
}
WINDOW, SHOWN = 40, (70, 1020, 2000)  # generations: medians are of so many, up to each of those


class Windows(Observer):
    """Prints a line of medians for each of `SHOWN`."""

    def __init__(self) -> None:
        self.rows: list[dict[str, float]] = []
        self._records: list[Generation] = []

    def generation_done(self, record: Generation) -> None:
        self._records = [*self._records[1 - WINDOW :], record]
        if record.generation not in SHOWN:
            return
        splits, driver = [record.split for record in self._records], psutil.Process()
        row = {
            "generation": record.generation,
            "ms": 1000 * median(sum(split.values()) for split in splits),
            **{f"{part} ms": 1000 * median(split[part] for split in splits) for part in record.split},
            "driver MB": megabytes([driver]),
            "Ray MB": megabytes(driver.children(recursive=True)),
        }
        if not self.rows:
            print("".join(f"{title:>13}" for title in row))
        print("".join(f"{value:>13,.1f}".replace(".0", "  ") for value in row.values()), flush=True)
        self.rows.append(row)


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def main() -> None:
    settings = SETTINGS | dict(argument.split("=", 1) for argument in sys.argv[1:])
    plan = read_plan(None, [f"{key}={value}" for key, value in settings.items()])
    windows = Windows()
    with tempfile.TemporaryDirectory() as folder:
        drive(plan, Run(Path(folder, "run")), None, windows)
        size = sum(file.stat().st_size for file in Path(folder, "run").rglob("*"))
    early, late = windows.rows[:2]
    print(f"at 1,000 members a generation takes {late['ms'] / early['ms']:.2f} times that at 50  target 2")
    print(f"disk: {size / 1e3 / plan.config.generations:.1f} kB a generation")


if __name__ == "__main__":
    main()
