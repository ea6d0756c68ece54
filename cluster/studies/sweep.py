"""Many configurations and seeds, trained one after another on one Ray cluster.

No two runs share the cores, and what a process pays for only once is paid before any run's clock starts.
So their `seconds` compare.
"""

import gc
import logging
import tempfile
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cluster.distributed.pools import check_actors, runtime_for
from cluster.driver import Observer, drive
from cluster.signals import Interrupts, prompt_exit
from cluster.training.progress import Show
from configs.plan import Plan
from configs.run_config import ClusterSettings, actor_range
from games.errors import UserError
from league.mlflow.client import connect
from league.reporting.comparison.groups import differing, setup
from league.reporting.comparison.trials import Planned, Trial, read_planned, read_trial, run_in, save_planned
from league.reporting.formatting import describe_change
from league.secrets import redact, usable_uri
from league.settings import TrackingSettings
from league.storage.formats import Damaged
from league.storage.locations import open_store
from league.storage.records import Generation
from league.storage.run import MANIFEST, Run
from league.tracking import tracking_uri

log = logging.getLogger("selfplay")

Watch = Callable[[str], AbstractContextManager[Show]]
"""Shows the progress of one run, from a heading that says which run it is."""


class Sweep:
    def __init__(
        self, configurations: dict[str, Plan], seeds: Sequence[int], out: str, address: str | None
    ) -> None:
        self._folder, self._address = open_store(out), address
        self._configurations, self.location = configurations, self._folder.location
        group = Path(self.location).resolve().name[:250] or "sweep"
        # Seed by seed, so that a sweep cut short is balanced, and a machine's drift favours no configuration.
        self._runs = {
            f"{name}-seed{seed}": (name, _changed(plan, seed=seed, mlflow=_nested(plan, group)))
            for seed in seeds
            for name, plan in configurations.items()
        }
        self._planned: dict[str, Planned] = {}

    def train(self, watch: Watch) -> None:
        """Do what is left. A run's failure is recorded, and the rest go on; a signal raises `Stopped`."""
        self._check_actors()
        if MANIFEST in self._folder.names():
            raise UserError(f"{self.location} is a run, and a sweep needs a folder; choose another --out")
        interrupts, held = Interrupts(), ExitStack()
        with interrupts.caught(), prompt_exit(lambda stop: None, held.close), held:
            held.enter_context(self._folder.lease())
            self._plan()
            left = {folder: run for folder, run in self._runs.items() if not self._done(folder)}
            log.info("%s: %d of %d runs to train", self.location, len(left), len(self._runs))
            with runtime_for([plan for _, plan in left.values()], self._address):
                warmed_up = set()
                for number, (folder, (name, plan)) in enumerate(left.items(), 1):
                    run = run_in(self._folder, folder)
                    if name not in warmed_up:
                        _warm_up(plan, run)
                        warmed_up.add(name)
                    gc.collect()
                    interrupts.check()
                    self._note(folder, None)
                    with watch(f"[{number}/{len(left)}] {folder}") as show:
                        error = self._attempt(plan, run, show, interrupts)
                    if error:
                        log.warning("%s failed: %s", folder, error)
                        self._note(folder, error)

    def trials(self) -> list[Trial]:
        return [read_trial(run_in(self._folder, folder), self._planned[folder]) for folder in self._runs]

    def _check_actors(self) -> None:
        plans = list(self._configurations.values())
        on_ray = any(_most_actors(plan) for plan in plans)
        for plan in plans:
            address = self._address_for(plan) if on_ray else self._address
            check_actors(plan.config.actors, address, plan.config.cluster.actor_cpus)

    def _plan(self) -> None:
        """Add this command's runs to those of earlier ones, which they must agree with."""
        self._planned = read_planned(self._folder)
        for name, plan in self._configurations.items():
            new = setup(plan.manifest())
            for folder in (f for f in self._folder.names() if f.rpartition("-seed")[0] == name):
                if (run := run_in(self._folder, folder)).exists():
                    with suppress(Damaged):  # that run alone fails
                        _check_unchanged(run, new)
        for folder, (_, plan) in self._runs.items():
            earlier = self._planned.get(folder)
            self._planned[folder] = Planned(plan.manifest(), earlier.error if earlier else None)
        save_planned(self._folder, self._planned)

    def _note(self, folder: str, error: str | None) -> None:
        if error != self._planned[folder].error:
            self._planned[folder] = replace(self._planned[folder], error=error)
            save_planned(self._folder, self._planned)

    def _done(self, folder: str) -> bool:
        run, config = run_in(self._folder, folder), self._runs[folder][1].config
        if read_trial(run, self._planned[folder]).state != "finished" or run.state() != "finished":
            return False
        note = run.note("mlflow")
        published = note.get("published") == run.count() and note.get("state", "finished") == "finished"
        return published or not config.mlflow.enabled

    def _attempt(self, plan: Plan, run: Run, show: Show, interrupts: Interrupts) -> str | None:
        """The cause of its failure, if it fails."""
        try:
            drive(plan, run, self._address_for(plan), show=show)
        except Exception as error:
            interrupts.check()
            if isinstance(error, UserError):
                return redact(str(error))
            log.info("%s", redact(traceback.format_exc().rstrip()))
            return redact(f"{type(error).__name__}: {error}")
        return None

    def _address_for(self, plan: Plan) -> str | None:
        return self._address if _most_actors(plan) else None


def _check_unchanged(run: Run, new: dict[str, Any]) -> None:
    old = setup(run.manifest())
    if keys := differing([old, new]):
        changes = "".join(f"\n  {describe_change(key, old.get(key), new.get(key))}" for key in keys)
        raise UserError(
            f"{run.location} was trained with other settings:{changes}\n"
            "Give the settings as before, choose another --out, or try several values with --vary"
        )


class _WarmUp(Observer):
    """Ends a run after its first generation."""

    def generation_done(self, record: Generation) -> None:
        raise UserError("the warm-up is over")


def _warm_up(plan: Plan, run: Run) -> None:
    """Open the MLflow store, and play a tiny generation that is thrown away.

    Otherwise the first seed alone would pay for imports, and for loading or compiling numba's kernels.
    Whatever goes wrong here is for the real run to meet and report.
    """
    config, level = plan.config, log.level
    log.setLevel(logging.ERROR)
    try:
        with suppress(Exception), tempfile.TemporaryDirectory() as folder:
            drive(_tiny(plan), Run(folder), None, _WarmUp())
        with suppress(Exception):
            if config.mlflow.enabled and (uri := tracking_uri(run, usable_uri(config.mlflow.uri))):
                connect(uri, plan.manifest().id)
    finally:
        log.setLevel(level)


def _tiny(plan: Plan) -> Plan:
    """The same learners and opponents, with few games and in this process alone."""
    config = plan.config
    agents = [agent.on_cpu() if config.cluster.learner_actors else agent for agent in plan.agents]
    return _changed(
        replace(plan, agents=[replace(agent, jobs=1, games_per_job=64) for agent in agents]),
        rounds=2,
        actors=0,
        cluster=ClusterSettings(),
        league=config.league.model_copy(update={"rating_games": 2}),
        lower_bound=config.lower_bound.model_copy(update={"every": 0}),
        mlflow=TrackingSettings(enabled=False),
    )


def _changed(plan: Plan, **settings: Any) -> Plan:
    return replace(plan, config=plan.config.model_copy(update=settings))


def _nested(plan: Plan, group: str) -> TrackingSettings:
    return plan.config.mlflow.model_copy(update={"group": plan.config.mlflow.group or group})


def _most_actors(plan: Plan) -> int:
    return actor_range(plan.config.actors)[1]
