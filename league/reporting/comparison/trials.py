"""The runs of a study, whether they ran or were only planned.

A sweep's folder holds its runs, and `sweep.json`, which lists those that there should be.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from games.errors import UserError
from league.storage.formats import Damaged, as_record, pack_json, unpack_json
from league.storage.locations import open_store
from league.storage.records import Generation, Manifest
from league.storage.run import MANIFEST, Run
from league.storage.store import Store

SWEEP = "sweep.json"


@dataclass(frozen=True)
class Planned:
    manifest: Manifest
    error: str | None = None  # why its last attempt failed: that may be before the run has a folder


@dataclass(frozen=True)
class Trial:
    """One seed of one configuration."""

    location: str
    manifest: Manifest
    state: str  # finished, unfinished, failed or never started
    cause: str | None  # of a state other than finished
    history: list[Generation]

    @property
    def seed(self) -> int:
        """A fork's is the one that its first generations had, since it shares their luck."""
        earlier = (fork.changes["seed"][0] for fork in self.manifest.forks if "seed" in fork.changes)
        return int(next(earlier, self.manifest.config["seed"]))

    def document(self) -> dict[str, Any]:
        fields = {"run": self.location, "seed": self.seed, "state": self.state, "cause": self.cause}
        return {**fields, "generations": len(self.history)}


def read_planned(folder: Store) -> dict[str, Planned]:
    """By the name of each run's folder."""
    if SWEEP not in folder.names():
        return {}
    path = f"{folder.location}/{SWEEP}"
    return as_record(unpack_json(folder.read([SWEEP])[0], path).get("runs"), dict[str, Planned], path)


def save_planned(folder: Store, planned: dict[str, Planned]) -> None:
    folder.write(SWEEP, pack_json({"runs": {name: asdict(run) for name, run in planned.items()}}))


def run_in(folder: Store, name: str) -> Run:
    return Run(f"{folder.location.rstrip('/')}/{name}")


def find_trials(locations: Sequence[str]) -> list[Trial]:
    """Those of runs, sweeps and folders of either, each once."""
    found: dict[str, tuple[Run, Planned | None]] = {}
    for location in locations:
        if not (runs := list(_runs(open_store(location)))):
            raise UserError(f"{location} is not a run, nor a folder with runs in it")
        for run, planned in runs:
            place = resolved(run.location)
            if planned or place not in found:
                found[place] = run, planned
    return [read_trial(run, planned) for run, planned in found.values()]


def resolved(location: str) -> str:
    """The same text, however a folder is named."""
    return location if "://" in location else str(Path(location).expanduser().resolve())


def _runs(folder: Store) -> Iterator[tuple[Run, Planned | None]]:
    if MANIFEST in (names := folder.names()):
        yield Run(folder.location), None
        return
    planned = read_planned(folder)
    yield from ((run_in(folder, name), run) for name, run in planned.items())
    for name in names:
        if name not in planned and {MANIFEST, SWEEP} & set(folder.names(name)):
            yield from _runs(run_in(folder, name).store)


def read_trial(run: Run, planned: Planned | None) -> Trial:
    if planned and not run.exists():
        return Trial(
            run.location, planned.manifest, "failed" if planned.error else "never started", planned.error, []
        )
    try:
        manifest = run.manifest()
    except Damaged as error:
        if planned is None:
            raise
        return Trial(run.location, planned.manifest, "failed", str(error), [])
    try:
        state, history = run.state(), run.generations()
    except Damaged as error:
        return Trial(run.location, manifest, "failed", str(error), [])
    # A sweep may have been told to go further than the run's own manifest says.
    goals = [manifest, planned.manifest] if planned else [manifest]
    early = state == "finished" and history and not _reached(manifest, history[-1])
    until = manifest.config.get("until") if early else None  # what ended it
    if history and all(_reached(g, history[-1]) or (until and until == g.config.get("until")) for g in goals):
        return Trial(run.location, manifest, "finished", None, history)
    if state == "failed" or (state != "running" and planned and planned.error):
        cause = (planned and planned.error) or run.note("status").get("error")
        return Trial(run.location, manifest, "failed", cause, history)
    cause = "yet to be extended" if state == "finished" else state
    return Trial(run.location, manifest, "unfinished", cause, history)


def _reached(goal: Manifest, last: Generation) -> bool:
    generations, seconds = (goal.config[key] or math.inf for key in ("generations", "time"))
    return bool(last.generation >= generations or last.seconds >= seconds)
