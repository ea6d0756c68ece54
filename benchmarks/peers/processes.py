"""Running either side on the benchmark's two cores: a function of `sides`, or `selfplay train`."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from league.storage.records import Generation
from league.storage.run import Run

ROOT = Path(__file__).parents[2]
PEERS_PYTHON = ROOT / ".venv-peers/bin/python"
CORES = sorted(os.sched_getaffinity(0))[:2]

_ENVIRONMENT = {
    **os.environ,
    "PYTHONDONTWRITEBYTECODE": "",  # or start-up times could include compiling every module
    "JAX_PLATFORMS": "cpu",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: the node's address is 127.0.0.1
    "RAY_USAGE_STATS_ENABLED": "0",
}
_WARM_UP = "generations=1", "rounds=1", "actors=0", "mlflow.enabled=false"


class Sighting(NamedTuple):
    seconds: float  # from the launch until the command reported it
    generation: Generation


class Training(NamedTuple):
    run: Path
    sightings: list[Sighting]


class Bench:
    """Threads may share it: a process starts only once it has its cores to itself."""

    def __init__(self, scratch: Path, quick: bool) -> None:
        self.quick, self._scratch = quick, scratch
        self._warm: set[tuple[str, ...]] = set()
        self._cores = {core: threading.Lock() for core in CORES}

    def call(self, function: str, cores: list[int] = CORES[:1], **arguments: object) -> Any:
        """Run `MODULE.FUNCTION` of `sides`, with a home folder of its own if it is a peer's."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        answer, ours = folder / "answer.json", function.startswith("ours.")
        python = sys.executable if ours else PEERS_PYTHON
        command = [python, "-m", "benchmarks.peers.sides", function, json.dumps(arguments), answer]
        environment = _ENVIRONMENT if ours else {**_ENVIRONMENT, "HOME": str(folder)}
        with self._holding(cores):
            ended = subprocess.run(_pinned(cores, command), cwd=ROOT, env=environment, capture_output=True)
        if ended.returncode:
            raise SystemExit(f"{ended.stderr.decode()}\n{function} exited with {ended.returncode}")
        return json.loads(answer.read_text())

    def train(
        self, *settings: str, rounds: int | None = None, until: Callable[[list[Sighting]], bool]
    ) -> Training:
        """Run `selfplay train` with a new MLflow store and warm caches, until it ends or has shown enough."""
        with self._holding(CORES):
            if settings not in self._warm:
                self._train([*settings, *_WARM_UP], lambda _: False)
                self._warm.add(settings)
            return self._train([*settings, f"rounds={rounds}"] if rounds else list(settings), until)

    @contextmanager
    def _holding(self, cores: list[int]) -> Iterator[None]:
        with ExitStack() as held:
            for core in cores:
                held.enter_context(self._cores[core])
            yield

    def _train(self, settings: list[str], until: Callable[[list[Sighting]], bool]) -> Training:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        out, store = folder / "run", f"mlflow.uri=sqlite:///{folder}/mlflow.db"
        command = _pinned(CORES, [sys.executable, "-m", "cluster", "train", *settings, store, "--out", out])
        run, seen, said, launched = Run(out), [], [], time.perf_counter()
        with subprocess.Popen(
            command, cwd=ROOT, env=_ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            for line in process.stderr:
                now = time.perf_counter() - launched
                said.append(line)
                if line.startswith("generation"):
                    seen.append(Sighting(now, run.generations(len(seen) + 1, len(seen) + 1)[0]))
                    if until(seen):
                        process.terminate()
                        process.communicate()
                        return Training(out, seen)
        if process.returncode or not seen:
            raise SystemExit(f"{''.join(said)}\ntrain {' '.join(settings)} exited with {process.returncode}")
        return Training(out, seen)


def _pinned(cores: list[int], command: list) -> list:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
