"""A run from start to stop: its directory, its actors, its publishing and its last word."""

import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from cluster.agent import Agent
from cluster.pools import check_actors, open_pool
from cluster.signals import Interrupts
from cluster.training import Training
from configs.plan import Plan
from configs.run_config import actor_range
from games.errors import UserError
from games.loading import describe_speed
from league.publisher import Publisher
from league.records import Generation, Manifest
from league.run import Run
from league.secrets import redact
from league.tracking import SQLITE, tracking_uri

log = logging.getLogger("selfplay")

_STOP_SECONDS = 1.5  # for MLflow to hear of a stop: Ray kills a job 3 s after SIGTERM


class Observer(Protocol):
    def round_done(self) -> None: ...

    def generation_done(self, record: Generation) -> None: ...


def drive(plan: Plan, run: Run, address: str | None, observer: Observer) -> None:
    """Start the run or carry it on, until it is finished. Raises `Stopped` on a signal."""
    check_actors(plan.config.actors, address)
    interrupts = Interrupts()
    with interrupts.caught():
        agents = [Agent(plan, own) for own in plan.agents]
        with run.claim():
            manifest = _adopt(plan, agents, run)
            training = Training(plan, agents, run)
            run.save_manifest(manifest)
            _introduce(plan, manifest, run, training)
            with _reporting(plan, run) as reporter:
                if not training.finished():
                    _train(plan, training, address, observer, reporter, interrupts)


def _train(
    plan: Plan,
    training: Training,
    address: str | None,
    observer: Observer,
    reporter: "_Reporter",
    interrupts: Interrupts,
) -> None:
    config = plan.config
    with (
        open_pool(plan.game, config.node_budget, config.actors, address, config.cluster) as pool,
        interrupts.caught(),
    ):

        def after_round() -> None:
            interrupts.check()
            reporter.count_actors(pool.actors)
            observer.round_done()

        advised = address is None  # only on a cluster is there a bill for idle actors
        try:
            for record in training.generations(pool, after_round):
                observer.generation_done(record)
                if not advised and record.generation > 1 and (share := _playing_share(record)) < 0.2:
                    log.warning(
                        "more actors cannot help: the driver waits for games only %.0f%% of the time",
                        100 * share,
                    )
                    advised = True
        except BaseException as error:
            reporter.end(error)  # before Ray is shut down, which may take longer than a stop allows
            raise
        reporter.end(None)


class _Reporter:
    """Tells `status` and MLflow how the run stands."""

    def __init__(self, plan: Plan, run: Run) -> None:
        self._run, self._actors = run, 0
        self._deadline: float | None = None
        run.save_note("status", state="running", actors=0)
        self._uri = tracking_uri(run, plan.config.mlflow.uri) if plan.config.mlflow.enabled else None
        self._publisher = Publisher(run, self._uri) if self._uri else None
        if plan.config.mlflow.enabled and not self._uri:
            log.info("no tracking server is named, so publishing waits for `selfplay sync %s`", run.location)

    def count_actors(self, actors: int) -> None:
        if actors != self._actors:
            self._actors = actors
            self._run.save_note("status", state="running", actors=actors)

    def end(self, error: BaseException | None) -> None:
        if self._deadline is not None:
            return
        state = (
            "finished" if error is None else "stopped" if isinstance(error, KeyboardInterrupt) else "failed"
        )
        patience = _STOP_SECONDS if state == "stopped" else 120 if str(self._uri).startswith(SQLITE) else 15
        self._deadline = time.monotonic() + patience
        with contextlib.suppress(UserError):  # with the disk full, the first error is the one to show
            self._run.save_note(
                "status", state=state, error=redact(str(error)) if state == "failed" else None
            )
        if self._publisher:
            self._publisher.close(state)

    def wait(self) -> None:
        if self._publisher and not self._publisher.join((self._deadline or 0) - time.monotonic()):
            log.warning(
                "MLflow is behind; it catches up on a resume, or with `selfplay sync %s`", self._run.location
            )


@contextlib.contextmanager
def _reporting(plan: Plan, run: Run) -> Iterator[_Reporter]:
    reporter = _Reporter(plan, run)
    try:
        yield reporter
    except BaseException as error:
        reporter.end(error)
        raise
    finally:
        reporter.end(None)
        reporter.wait()


def _adopt(plan: Plan, agents: list[Agent], run: Run) -> Manifest:
    """The manifest to go on with. An existing run's must agree in all that changes the result."""
    sources = {False: "sampled games", True: "the exact game tree"}
    manifest = plan.manifest(
        {a.name: f"{a.learner.measured}, learned from {sources[a.learner.exact]}" for a in agents}
    )
    if not run.exists():
        return manifest
    stored = run.manifest()
    old, new = stored.fixed_settings(), manifest.fixed_settings()
    changes = [
        f"{key}: was {old.get(key)}, now {new.get(key)}" for key in old | new if old.get(key) != new.get(key)
    ]
    if stored.game.name == manifest.game.name and not stored.game.same_rules(manifest.game):
        changes.append(f"game: the rules were {stored.game}, now {manifest.game}")
    changes += [
        f"{name}: its file has changed"
        for name, text in stored.sources.items()
        if text != plan.sources.get(name, text)
    ]
    if changes:
        raise UserError(
            f"{run.location} cannot be resumed with settings that change the run:\n  "
            + "\n  ".join(changes)
            + "\n"
            f"Choose another --out, or carry it on as it was with `selfplay train {run.location}`"
        )
    return replace(stored, config=manifest.config)


def _introduce(plan: Plan, manifest: Manifest, run: Run, training: Training) -> None:
    log.info("%s", describe_speed(plan.game))
    for agent, measured in manifest.measured.items():
        log.info("%s: %s; members are %s", agent, plan.config.learner["name"], measured)
    if training.last is None:
        log.info("starting %s", run.location)
    elif training.finished():
        log.info("%s is finished; a larger `generations` or `time` extends it", run.location)
    else:
        log.info("resuming %s after generation %d", run.location, training.last.generation)
    if (most := actor_range(plan.config.actors)[1]) > (useful := 2 * plan.config.jobs * len(plan.agents)):
        log.warning(
            "more than %d of the %d actors cannot help with jobs=%d; raise `jobs`",
            useful,
            most,
            plan.config.jobs,
        )


def _playing_share(record: Generation) -> float:
    return record.split["playing"] / sum(record.split.values())
