"""How a growing league slows training, with an actor and MLflow, and the commands that read its run.

Run `python -m benchmarks.soak [KEY=VALUE]...`, such as `league.thinning.latest=20`. Generations are one
small round against past members, and every member is new, so whatever grows shows at its worst. Results in
this game are exact, so the commands are also timed on an invented league whose results are sampled.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from cluster.driver import Observer, drive
from configs.plan import read_plan
from league.storage.records import Generation
from league.storage.run import Run
from tests.support.commands import selfplay
from tests.support.invented_league import invent
from tests.support.small_runs import train

MEMBERS = (50, 1000, 2000, 10_000)  # a row for each
MARGIN = 20  # generations on either side of those that its row covers, at least
SETTINGS = {
    "game": "kuhn_poker",
    "generations": MEMBERS[-1] + MARGIN,
    "rounds": 1,
    "actors": 1,
    "league.mix": "{past: 1}",
    "league.matchmaking": "prioritised",
    "learner.step_size": 0.1,
}
COSTS = ("median ms", "mean ms", "mean CPU ms")  # of a generation
COMMANDS = ("standings", "standings --json", "status")
REPEATS = 5  # of each command
SLOWDOWN, STANDINGS_SECONDS = 2, 2  # the targets
_PATIENCE = 120  # seconds for MLflow to start


class Windows(Observer):
    """Prints a row for each of `MEMBERS`.

    Medians pass over the publisher's bursts. The means hold them, and span a fifth of the run to catch some.
    """

    def __init__(self, run: Run, tracked: bool) -> None:
        self.rows: list[dict[str, float]] = []
        self._run, self._tracked = run, tracked
        self._splits: list[dict[str, float]] = []
        self._clocks: list[tuple[float, float]] = []  # after each generation: wall, and CPU of all threads

    def generation_done(self, record: Generation) -> None:
        if self._tracked and record.generation == MARGIN:
            self._wait_for_mlflow()
        self._splits.append(record.split)
        self._clocks.append((time.perf_counter(), time.process_time()))
        if (members := record.generation - MARGIN) not in MEMBERS:
            return
        splits, span, driver = self._splits[-2 * MARGIN :], max(2 * MARGIN, members // 5), psutil.Process()
        wall, cpu = (now - then for now, then in zip(self._clocks[-1], self._clocks[-1 - span], strict=True))
        row = {
            "members": members,
            "median ms": 1000 * median(sum(split.values()) for split in splits),
            **{f"{part} ms": 1000 * median(split[part] for split in splits) for part in record.split},
            "mean ms": 1000 * wall / span,
            "mean CPU ms": 1000 * cpu / span,
            "driver MB": megabytes([driver]),
            "Ray MB": megabytes(driver.children(recursive=True)),
        }
        if not self.rows:
            print("".join(f"{title:>13}" for title in row))
        print("".join(f"{value:>13,.1f}".replace(".0", "  ") for value in row.values()), flush=True)
        self.rows.append(row)

    def _wait_for_mlflow(self) -> None:
        """Its start would slow the first row, and so flatter the others."""
        deadline = time.monotonic() + _PATIENCE
        while not self._caught_up():
            if time.monotonic() > deadline:
                sys.exit(f"MLflow had no report after {_PATIENCE} s")
            time.sleep(0.1)

    def _caught_up(self) -> bool:
        note = self._run.note("mlflow")
        return note.get("published") == MARGIN and "report.html" not in note["missing"]


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def command_seconds(command: str, run: Run) -> float:
    """The median, by the wall clock, with Python's start."""
    seconds = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        selfplay(*command.split(), run.location, stdout=subprocess.DEVNULL).check_returncode()
        seconds.append(time.perf_counter() - began)
    return median(seconds)


def main() -> None:
    settings = SETTINGS | dict(argument.split("=", 1) for argument in sys.argv[1:])
    plan = read_plan(None, [f"{key}={value}" for key, value in settings.items()])
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder, "run"))
        windows = Windows(run, plan.config.mlflow.enabled)
        drive(plan, run, None, windows)
        first, last = windows.rows[0], windows.rows[-1]
        ratios = ", ".join(f"{name} {last[name] / first[name]:.2f}" for name in COSTS)
        print(f"{last['members']:,} members over {first['members']}: {ratios}  target {SLOWDOWN}")
        size = sum(file.stat().st_size for file in Path(run.location).rglob("*"))
        print(f"disk: {size / 1e3 / run.count():.1f} kB a generation")
        sampled = train(Path(folder, "sampled"), "game=kuhn_poker", "generations=1")
        invent(sampled, run.count(), roles={"main": "main"}, panel=16)
        for command in COMMANDS:
            seconds = [command_seconds(command, each) for each in (run, sampled)]
            times = "{:.2f} s exact, {:.2f} s sampled".format(*seconds)
            print(f"{command}: {times}" + f"  target {STANDINGS_SECONDS}" * command.startswith("standings"))


if __name__ == "__main__":
    main()
