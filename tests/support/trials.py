"""Tiny training runs that a test can hold still, disturb and compare."""

import contextlib
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from league.reporting.status import status_document
from league.storage.run import Run
from tests.support import commands, processes
from tests.support.waiting import until

GENERATIONS = 5
SETTINGS = (
    *("game=nim.py:Nim", "node_budget=0", f"generations={GENERATIONS}", "rounds=3", "jobs=4"),
    *("games_per_job=10", "league.rating_games=4", "league.baselines=random"),
    *("actors=0", "mlflow.enabled=false"),
)
_NETWORK = f"{Path(__file__).parents[2] / 'examples/my_network.py'}:Residual:width=16,blocks=1"
OVERLAPPING = (
    "learner=ppo",
    f"learner.network.module={_NETWORK}",
    "learner.shards=4",
    "lag=2",
    "league.rating_lag=1",
)


also_on_two_nodes = pytest.mark.parametrize(
    "trial", ["one process", pytest.param("two nodes", marks=pytest.mark.slow)], indirect=True
)


class Trial:
    """`selfplay train` on the fragile game, in `folder`. Later settings override earlier ones."""

    def __init__(self, folder, cluster=None):
        self.cluster = cluster
        self.folder, self.run, self.process = folder, Run(folder / "run"), None
        self._leaders = []
        folder.mkdir(parents=True, exist_ok=True)
        source = Path(__file__).with_name("fragile_game.py").read_text()
        (folder / "nim.py").write_text(source.replace('"FOLDER"', repr(str(folder))))

    def start(self, *settings, cluster=None, env=None, **options):
        cluster, settings = cluster or self.cluster, ("actors=1",) * bool(self.cluster) + settings
        merged = {setting.partition("=")[0]: setting for setting in (*SETTINGS, *settings)}
        address = ("--address", cluster.address) if cluster else ()
        # Files, since a pipe that nobody reads would block the run.
        self._output = [self.folder / f"{name}-{len(self._leaders)}" for name in ("stdout", "stderr")]
        with self._output[0].open("w") as stdout, self._output[1].open("w") as stderr:
            self.process = commands.start(
                *("train", *merged.values(), "--out", self.run.location, *address),
                cwd=self.folder,
                # Tests hold jobs inside the game for as long as they need.
                env={"SELFPLAY_CALL_TIMEOUT": "0", **(cluster.env if cluster else {}), **(env or {})},
                **{"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, **options},
                start_new_session=True,
            )
        self._leaders.append(self.process.pid)
        return self

    def hold(self, *settings, order="hold", actors=1, **options):
        """Start, and return once that many processes are stuck in a job of generation 3."""
        self.order(order)
        self.start(*settings, **options).until(lambda: len(self.obeying()) >= actors)
        return self

    def train(self, *settings, **options):
        return self.start(*settings, **options).finish()

    def finish(self, status=0):
        assert self.process.wait(400) == status, self.stderr
        return self

    def until(self, condition):
        """Wait for something that must happen while the run lives."""

        def met():
            ended, value = self.process.poll() is not None, condition()
            assert value or not ended, self.stderr
            return value

        return until(met, seconds=400)

    def order(self, what):
        for mark in self.folder.glob("obeying-*"):
            mark.unlink()
        (self.folder / "order").write_text(what)

    def release(self):
        (self.folder / "order").unlink()
        return self

    def obeying(self):
        return [int(mark.name.removeprefix("obeying-")) for mark in self.folder.glob("obeying-*")]

    def family(self):
        return processes.family(self.process.pid)

    def leftovers(self):
        """Of all the drivers that it has started."""
        return [process for leader in self._leaders for process in processes.family(leader)]

    def status(self):
        return status_document(self.run)

    def hashes(self):
        return [member.hash for record in self.run.generations() for member in record.members]

    def close(self):
        for leader in self._leaders:
            processes.kill_family(leader)

    @property
    def stdout(self):
        return self._output[0].read_text()

    @property
    def stderr(self):
        return self._output[1].read_text()


@functools.cache
def undisturbed(*settings):
    """The members' hashes of a run in one process that nothing happened to."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Trial(Path(folder))) as trial:
        hashes = trial.train(*settings).hashes()
    assert len(set(hashes)) > 2, "a learner that never changes would agree with anything"
    return hashes


def hook(folder, source):
    """An environment in which every Python process runs `source` first."""
    (folder / "hook").mkdir(exist_ok=True)
    (folder / "hook/sitecustomize.py").write_text(source)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder / "hook"), os.getenv("PYTHONPATH")]))}
