"""Starts the pool's actors, checks them, and says why there are too few."""

import logging
import math
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from cluster.distributed.actor_class import actor_class
from cluster.distributed.playing.handles import PolicyCache
from cluster.distributed.playing.long_jobs import Board
from cluster.distributed.playing.scheduler import Actor, Task
from cluster.distributed.playing.worker import Versions, Worker
from configs.run_config import ClusterSettings
from games.errors import UserError
from games.game import Game
from games.plugins.watchdog import chosen_timeout, watchdog

log = logging.getLogger("selfplay")

ATTEMPTS = 4  # for one job, or in a row to start an actor
FIRST_JOB = 1800.0  # seconds allowed while nothing is known of how long jobs take

# Without task events, which would fill the head's memory with a line for every job.
_OPTIONS: dict[str, Any] = {"scheduling_strategy": "SPREAD", "enable_task_events": False}


@dataclass(eq=False)
class RayActor(Actor):
    handle: Any = None
    placed: Any = None  # a reference that is ready once it has a process
    cache: PolicyCache = field(default_factory=PolicyCache)

    def run(self, tasks: list[Task]) -> tuple[Any, Any]:
        """References to the reply, and to the records."""
        jobs = []
        for task in tasks:
            fields = {
                name: value for name, value in vars(task.job).items() if name not in ("player", "opponent")
            }
            jobs.append(
                (type(task.job), [[player.version for player in side] for side in task.players], fields)
            )
        new, dropped = self.cache.update(
            [player for task in tasks for side in task.players for player in side]
        )
        reply, records = self.handle.run.remote(jobs, dropped, *(part for packed in new for part in packed))
        return reply, records


class Workers:
    def __init__(self, game: Game, node_budget: int | None, settings: ClusterSettings, board: Board) -> None:
        self.ready: set[RayActor] = set()
        self._starting: set[RayActor] = set()
        self._settings, self._versions = settings, Versions.here()
        claims = {"num_cpus": settings.actor_cpus, "num_gpus": settings.actor_gpus}
        self._remote = actor_class(Worker, {"run": 2}, **claims, **_OPTIONS)
        call_timeout = chosen_timeout() or watchdog.timeout
        self._arguments = game.identity, node_budget, call_timeout, board, settings.actor_gpus > 0
        self._failed_starts = 0
        self._alive, self._alive_at = 0.0, time.monotonic()

    def seconds_alive(self) -> float:
        """Of all the actors together."""
        return self._alive + len(self.ready) * (time.monotonic() - self._alive_at)

    def spawn(self) -> tuple[RayActor, Any]:
        """With the reference to `register` it by."""
        handle: Any = self._remote.remote()
        self._starting.add(actor := RayActor(handle=handle, placed=handle.__ray_ready__.remote()))
        return actor, handle.prepare.remote(*self._arguments)

    def register(self, actor: RayActor, prepared: Future[Versions]) -> bool:
        """Whether it has started."""
        self._starting.remove(actor)
        try:
            theirs = prepared.result()
        except RayTaskError as error:
            raise UserError(f"the game does not load on a worker: {cause(error)}") from None
        except RayError as error:
            self._failed_starts += 1
            if self._failed_starts >= ATTEMPTS * (len(self._starting) + len(self.ready) + 1):
                hint = "Is selfplay-league installed on every node? `selfplay submit` ships it"
                raise UserError(f"actors keep failing to start. {hint}.\n{error}") from None
            return False
        if isinstance(theirs, str):
            raise UserError(f"cluster.actor_gpus is set, but on a worker {theirs}")
        for name, ours, other in zip(Versions._fields, self._versions, theirs, strict=True):
            if ours != other:
                raise UserError(
                    f"versions differ: {name} is {ours} here and {other} on a worker; install the same"
                )
        self._failed_starts = 0
        self._tally()
        self.ready.add(actor)
        return True

    def kill(self, actor: RayActor) -> None:
        self._tally()
        self.ready.remove(actor)
        ray.kill(actor.handle)

    def close(self) -> None:
        for actor in self.ready | self._starting:
            ray.kill(actor.handle)

    def warn_of_shortfall(self, fewest: int) -> None:
        total, settings = ray.cluster_resources(), self._settings
        if any(total.get(kind, 0) < round(fewest * claim, 4) for kind, claim in self._claims().items()):
            log.warning("%s; waiting up to %.0f s for nodes", self._shortfall(fewest), settings.start_timeout)

    def check_start(self, fewest: int, waited: float) -> None:
        if waited <= (timeout := self._settings.start_timeout):
            return
        # An actor that has its CPU may still need minutes to compile the game.
        placed = [actor.placed for actor in self._starting]
        started = len(self.ready) + len(
            ray.wait(placed, num_returns=len(placed), timeout=0)[0] if placed else ()
        )
        if started < fewest:
            raise UserError(
                f"only {started} actors started in {timeout:.0f} s: {self._shortfall(fewest)}. "
                "Add nodes, lower `actors`, or raise cluster.start_timeout"
            )
        if waited > timeout + FIRST_JOB:
            raise UserError(f"only {len(self.ready)} of {fewest} actors loaded the game in {waited:.0f} s")

    def check_outage(self) -> None:
        if not self.ready and time.monotonic() - self._alive_at > (timeout := self._settings.outage_timeout):
            raise UserError(f"no actor has been alive for {timeout:.0f} s: {self._shortfall(1)}")

    def _tally(self) -> None:
        self._alive, self._alive_at = self.seconds_alive(), time.monotonic()

    def _claims(self) -> dict[str, float]:
        claims = {"CPU": self._settings.actor_cpus, "GPU": self._settings.actor_gpus}
        return {kind: claim for kind, claim in claims.items() if claim}

    def _shortfall(self, fewest: int) -> str:
        total, free = ray.cluster_resources(), ray.available_resources()
        return "; ".join(
            f"actors={fewest} needs {'a' if claim == 1 else f'{claim:g} of a'} {kind} for each, "
            f"and the cluster has {total.get(kind, 0):g}, with {free.get(kind, 0):g} unclaimed"
            for kind, claim in self._claims().items()
        )


def check_gpus(actors: int, settings: ClusterSettings) -> None:
    """Refuse actors that an embedded Ray can never place."""
    share, found = settings.actor_gpus, ray.cluster_resources().get("GPU", 0)
    if share and (needed := math.ceil(actors / math.floor(1 / share))) > found:  # no share spans two GPUs
        raise UserError(
            f"cluster.actor_gpus={share:g} needs {needed} GPU{'s' * (needed > 1)} for actors={actors}, "
            f"and this machine has {found:g}. Lower either, or give the --address of a cluster"
        )


def cause(error: RayTaskError) -> BaseException:
    """A job that raises would raise again, so it is never retried."""
    return error.cause if isinstance(error.cause, UserError) else error
