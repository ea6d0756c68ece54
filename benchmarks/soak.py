"""Memory and time per generation over a long run, with an actor and MLflow.

Run `python -m benchmarks.soak [KEY=VALUE]...`, such as `league.thinning.latest=20`. Generations are as
short as can be and every member is new, so whatever grows with the league shows at its worst.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from cluster.driver import Observer, drive
from configs.plan import read_plan
from league.records import Generation
from league.run import Run

SETTINGS = {"game": "kuhn_poker", "learner.name": "fsp", "generations": 2000, "rounds": 1, "actors": 1}
WINDOWS = 10


class Windows(Observer):
    """Prints a line of medians for each tenth of the run."""

    def __init__(self, generations: int) -> None:
        self.rows: list[dict[str, float]] = []
        self._size, self._records, self._cpu = generations // WINDOWS, [], time.process_time()

    def generation_done(self, record: Generation) -> None:
        self._records.append(record)
        if len(self._records) < self._size:
            return
        splits, driver = [record.split for record in self._records], psutil.Process()
        row = {
            "generation": record.generation,
            "ms": 1000 * median(sum(split.values()) for split in splits),
            **{f"{part} ms": 1000 * median(split[part] for split in splits) for part in record.split},
            "CPU ms": 1000 * (time.process_time() - self._cpu) / self._size,
            "driver MB": megabytes([driver]),
            "Ray MB": megabytes(driver.children(recursive=True)),
        }
        if not self.rows:
            print("".join(f"{title:>13}" for title in row))
        print("".join(f"{value:>13,.1f}".replace(".0", "  ") for value in row.values()), flush=True)
        self.rows.append(row)
        self._records, self._cpu = [], time.process_time()


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def main() -> None:
    settings = SETTINGS | dict(argument.split("=", 1) for argument in sys.argv[1:])
    plan = read_plan("leduc-fsp", [f"{key}={value}" for key, value in settings.items()])
    windows = Windows(plan.config.generations)
    with tempfile.TemporaryDirectory() as folder:
        drive(plan, Run(Path(folder, "run")), None, windows)
        size = sum(file.stat().st_size for file in Path(folder, "run").rglob("*"))
    early, late = windows.rows[1], windows.rows[-1]  # the first tenth holds the start-up
    for title in ("ms", "driver MB", "Ray MB"):
        print(
            f"{title}: {early[title]:,.0f} in the second tenth, {late[title]:,.0f} in the last  target level"
        )
    print(f"disk: {size / 1e3 / plan.config.generations:.1f} kB a generation")


if __name__ == "__main__":
    main()
