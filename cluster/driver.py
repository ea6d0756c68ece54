"""A run from start to stop: its directory, its actors, its publishing and its final status."""

import logging
import math
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Protocol

from actors.opponents.gtp.player import GtpEngine
from actors.progress import listening
from actors.rollouts.jobs import LocalPool
from cluster.distributed.pools import check_actors, learner_hosts, open_pool
from cluster.distributed.runtime import connected, cores
from cluster.signals import Interrupts, prompt_exit
from cluster.training.advice import Advisor
from cluster.training.loop import Training
from cluster.training.population import Population
from cluster.training.progress import RunProgress, Show
from cluster.training.reporter import Reporter
from configs.estimate import Estimate
from configs.plan import Plan
from configs.run_config import actor_range
from games.compilation.compiled import Compiled
from games.errors import UserError
from games.loading import describe_speed
from games.plugins.guard import supervised
from games.plugins.trust import approve
from games.plugins.user_code import UserCode
from league.reporting.formatting import describe_change, duration, quoted
from league.storage.records import UNFORKABLE, Generation, Manifest
from league.storage.run import Run

log = logging.getLogger("selfplay")

_LOCAL_GAMES = 1_000_000  # games of a small game, which one core plays in less time than Ray takes to start


class Observer(Protocol):
    """Told of progress."""

    def round_done(self) -> None:
        return

    def generation_done(self, record: Generation) -> None:
        return


class _Observers(Observer):
    def __init__(self, *observers: Observer | None) -> None:
        self._observers = [observer for observer in observers if observer]

    def round_done(self) -> None:
        for observer in self._observers:
            observer.round_done()

    def generation_done(self, record: Generation) -> None:
        for observer in self._observers:
            observer.generation_done(record)


def drive(
    plan: Plan,
    run: Run,
    address: str | None = None,
    observer: Observer | None = None,
    show: Show = lambda share, text: None,
) -> None:
    """Start or resume the run, and train until it is finished.

    A signal raises `Stopped`, or ends the process if the main thread is too busy to notice it.
    """
    check_actors(plan.config.actors, address, plan.config.cluster.actor_cpus)
    interrupts, reporter, claim = Interrupts(), Reporter(run, plan.config.mlflow), ExitStack()
    with interrupts.caught(), prompt_exit(reporter.end, claim.close), claim:
        population = Population(plan)
        claim.enter_context(run.claim())
        manifest = _manifest_to_use(plan, population, run)
        training = Training(plan, population, run)
        run.save_borrowed(plan.borrowed)  # first, so that no manifest names a copy that is missing
        run.save_manifest(manifest)
        if not training.finished():
            _approve_code(plan)
        with reporter, interrupts.caught(), supervised(plan.config.cluster.job_timeout):
            _log_start(plan, manifest, run, training)
            if not training.finished():
                fewest = actor_range(plan.config.actors)[0]
                estimate = Estimate(plan, fewest if address else min(fewest, cores()))
                _log_expected_time(plan, estimate, training.last)
                progress = RunProgress(plan, estimate, training.last, show)
                with listening(progress.played):
                    _train(plan, training, address, _Observers(progress, observer), reporter, interrupts)
            if training.achieved:
                log.info("`until` is met: %s. With until=null the run can go on", training.achieved)


def _train(
    plan: Plan,
    training: Training,
    address: str | None,
    observer: Observer,
    reporter: Reporter,
    interrupts: Interrupts,
) -> None:
    config, advisor = plan.config, Advisor()
    if address is None and not connected() and training.last is None and _starts_quickly(plan):
        # Jobs give the same batches anywhere, so a first result need not wait for Ray and MLflow.
        def after_local_round() -> None:
            interrupts.check()
            observer.round_done()

        with closing(training.generations(LocalPool(plan.game), after_local_round)) as first:
            observer.generation_done(next(first))
        if training.finished():  # its time is up
            return
    reporter.publish()
    with (
        learner_hosts(plan, address) as open_host,
        open_pool(plan.game, config.node_budget, config.actors, address, config.cluster) as pool,
    ):

        def after_round() -> None:
            interrupts.check()
            reporter.count_actors(pool.actors)
            observer.round_done()

        reporter.count_actors(pool.actors)
        for record in training.generations(pool, after_round, open_host):
            observer.generation_done(record)
            if address is not None or pool.actors > 2:  # the default two on one's own machine cost nothing
                advisor.consider(record)
        reporter.end(None)  # MLflow catches up while Ray shuts down


def _starts_quickly(plan: Plan) -> bool:
    """Whether the first of several generations is sooner played here than on an embedded Ray."""
    config, game = plan.config, plan.game
    games = config.rounds * sum(agent.jobs * agent.games_per_job for agent in plan.agents)
    cheap = isinstance(game, Compiled) and game.small and games <= _LOCAL_GAMES
    overlaps = config.lag or config.league.rating_lag  # so a generation cannot be had on its own
    remote = any(agent.is_remote(config) for agent in plan.agents)
    return cheap and config.generations != 1 and not (overlaps or remote)


def _manifest_to_use(plan: Plan, population: Population, run: Run) -> Manifest:
    """The manifest to go on with. An existing run's must agree in all that changes the result."""
    manifest = plan.manifest({agent.name: agent.measured for agent in population.agents})
    if not run.exists():
        return manifest
    stored, path = run.manifest(), quoted(run.location)
    if stored.forks and run.count() < stored.forks[-1].generation:
        raise UserError(f"{run.location} is a fork that was only partly copied; repeat its `selfplay fork`")
    settings = stored.changes_to(manifest)
    changes = [describe_change(key, old, new) for key, (old, new) in settings.items()]
    if stored.game.name == manifest.game.name and not stored.game.same_rules(manifest.game):
        changes.append(f"game: the rules were {stored.game}, now {manifest.game}")
    changes += [
        f"{name}: its file has changed"
        for name, text in stored.sources.items()
        if text != plan.sources.get(name, text)
    ]
    if changes:
        forks = len(changes) == len(settings) and not UNFORKABLE & settings.keys() and run.count()
        raise UserError(
            f"{run.location} cannot be resumed with settings that change the run:\n  "
            + "\n  ".join(changes)
            + f"\nChoose another --out, or go on as before with `selfplay train {path}`"
            + f".\nTo go on with the changes: `selfplay fork {path} KEY=VALUE... --out NEW`" * bool(forks)
        )
    measured = stored.measured or manifest.measured  # a new fork has none
    return replace(stored, config=manifest.config, measured=measured)


def _approve_code(plan: Plan) -> None:
    """What has been trained on this machine runs here without a notice from now on."""
    for text, source in {plan.game.name: plan.game.identity.source, **plan.sources}.items():
        if source and UserCode.is_reference(text):
            approve(UserCode.read(text, source).name, source)
    for player in plan.baselines.values():
        if isinstance(player, GtpEngine):
            player.approve()


def _log_expected_time(plan: Plan, estimate: Estimate, last: Generation | None) -> None:
    config, number = plan.config, last.generation + 1 if last else 1
    first = estimate.seconds(number, number)
    whole = estimate.seconds(number, config.generations) if config.generations else math.inf
    whole = max(first, min(whole, (config.time or math.inf) - (last.seconds if last else 0)))
    log.info("expect about %s for generation %d, and %s in all", duration(first), number, duration(whole))


def _log_start(plan: Plan, manifest: Manifest, run: Run, training: Training) -> None:
    log.info("%s", describe_speed(plan.game))
    for agent in plan.agents:
        role = f" as {agent.role.replace('_', ' ')}" * (agent.role != "main")
        log.info(
            "%s: %s%s; members are %s", agent.name, agent.learner_name, role, manifest.measured[agent.name]
        )
    if plan.config.league.simulations and (bare := [a.name for a in plan.agents if not a.simulations]):
        log.info("members of %s cannot use league.simulations, and are rated without it", ", ".join(bare))
    if training.last is None:
        log.info("starting %s", run.location)
    elif training.achieved:
        log.info("%s is finished", run.location)
    elif training.finished():
        log.info("%s is finished; a larger `generations` or `time` extends it", run.location)
    else:
        log.info("resuming %s after generation %d", run.location, training.last.generation)
    every, last = plan.config.league.measure_every, plan.config.generations
    if last and last % every:
        log.warning(
            "generation %d will not be measured, as league.measure_every=%d does not divide it", last, every
        )
    rounds = 2 if plan.config.lag is None else plan.config.lag + 1  # in flight, at most
    if (most := actor_range(plan.config.actors)[1]) > (useful := rounds * sum(a.jobs for a in plan.agents)):
        log.warning(
            "more than %d of the %d actors cannot help with jobs=%d; raise `jobs`",
            useful,
            most,
            plan.config.jobs,
        )
