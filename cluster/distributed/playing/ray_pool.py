"""Runs jobs on Ray actors that come and go.

A job is a pure function, so one that is lost with its actor is simply run again, and counted once.
"""

import heapq
import logging
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from actors.players.transcripts import TranscriptPlayer
from actors.rollouts.jobs import Batch, Job
from actors.rollouts.progress import Played, has_listener, report
from cluster.distributed.actor_class import actor_class
from cluster.distributed.handles import Handles, PolicyCache
from cluster.distributed.long_jobs import LONG, ProgressReader
from cluster.distributed.relay import Inbox
from cluster.distributed.worker import Versions, Worker
from configs.run_config import ClusterSettings
from games.errors import UserError
from games.game import Game
from games.plugins.watchdog import Stuck, chosen_timeout, watchdog

log = logging.getLogger("selfplay")

# Without task events, which would fill the head's memory with a line for every job.
_OPTIONS: dict[str, Any] = {"num_cpus": 1, "scheduling_strategy": "SPREAD", "enable_task_events": False}
_ATTEMPTS = 4  # for one job, or in a row to start an actor
_POLL = 0.2  # seconds; signals are only seen between waits
_FIRST_JOB = 1800.0  # seconds allowed while nothing is known of how long jobs take


@dataclass(eq=False)
class _Task:
    job: Job
    batch: Batch | None = None
    failures: int = 0
    probing: bool = False  # whether it is checking that its next actor is alive


@dataclass(eq=False)
class _Actor:
    handle: Any
    placed: Any  # a reference that is ready once it has a process
    starting: Any  # and one that is ready once it has the game
    running: deque[tuple[Any, _Task]] = field(default_factory=deque)  # in the order that it runs them
    last_seen: float = 0.0  # when its current job began, at the latest
    cache: PolicyCache = field(default_factory=PolicyCache)


@dataclass(frozen=True)
class _Pending:
    pool: "RayPool"
    tasks: list[_Task]

    def result(self) -> list[Batch]:
        batches = []
        for task in self.tasks:
            while task.batch is None:
                self.pool.poll()
            batches.append(task.batch)
        return batches


class RayPool:
    """Asks for the most actors at once: those that do not fit stay pending, and start as nodes join."""

    def __init__(self, game: Game, node_budget: int | None, most: int, settings: ClusterSettings) -> None:
        self.redone = 0
        self._game, self._node_budget, self._settings = game, node_budget, settings
        self._remote = actor_class(Worker, **_OPTIONS)
        self._handles, self._versions, self._inbox = Handles(), Versions.here(), Inbox()
        self._call_timeout = chosen_timeout() or watchdog.timeout
        self._progress = ProgressReader()
        self._waiting: deque[_Task] = deque()
        self._slowest: float | None = None
        self._failed_starts = 0
        self._alive_at = self._scanned_at = time.monotonic()
        self._starting = [self._spawn() for _ in range(most)]
        self._ready: list[_Actor] = []

    @property
    def actors(self) -> int:
        return len(self._ready)

    def wait_for(self, fewest: int) -> None:
        """Return once that many actors have loaded the game, or say what is missing."""
        timeout, began = self._settings.start_timeout, time.monotonic()
        if ray.cluster_resources().get("CPU", 0) < fewest:
            log.warning("%s; waiting up to %.0f s for nodes", _shortfall(fewest), timeout)
        while self.actors < fewest:
            self._register_ready_actors(_POLL)
            # An actor that has its CPU may still need minutes to compile the game.
            placed = [actor.placed for actor in self._starting]
            loading = len(ray.wait(placed, num_returns=len(placed), timeout=0)[0]) if placed else 0
            waited = time.monotonic() - began
            if waited > timeout and self.actors + loading < fewest:
                raise UserError(
                    f"only {self.actors + loading} actors started in {timeout:.0f} s: {_shortfall(fewest)}. "
                    "Add nodes, lower `actors`, or raise cluster.start_timeout"
                )
            if waited > timeout + _FIRST_JOB:
                raise UserError(f"only {self.actors} of {fewest} actors loaded the game in {waited:.0f} s")

    def submit(self, jobs: Sequence[Job]) -> _Pending:
        tasks = [_Task(job) for job in jobs]
        self._waiting.extend(tasks)
        self._dispatch()
        return _Pending(self, tasks)

    def poll(self) -> None:
        """Wait a moment for results, and deal with actors that have come, gone or hung."""
        heads = {actor.running[0][0]: actor for actor in self._ready if actor.running}
        if heads:
            # With many actors, one wait for several results spares a scan for each.
            done, late = ray.wait(list(heads), num_returns=1 + len(heads) // 8, timeout=_POLL)
            for reference in done:
                self._receive(heads[reference])
            if len(done) <= len(heads) // 8:
                self._expire([heads[reference] for reference in late])
                self._report_long_jobs()
        if not heads or time.monotonic() > self._scanned_at + _POLL:
            self._register_ready_actors(0 if self._ready else _POLL)
        self._dispatch()

    def close(self) -> None:
        self._progress.close()
        for actor in self._ready + self._starting:
            ray.kill(actor.handle)

    def _spawn(self) -> _Actor:
        handle: Any = self._remote.remote()
        return _Actor(
            handle,
            handle.__ray_ready__.remote(),
            handle.prepare.remote(
                self._game.identity, self._node_budget, self._call_timeout, self._progress.name
            ),
        )

    def _dispatch(self) -> None:
        if not self._waiting:
            return
        # Among equals the longest silent goes first, so that an actor cannot die unnoticed while idle.
        queues = [
            (len(actor.running), actor.last_seen, index)
            for index, actor in enumerate(self._ready)
            if not (actor.running and actor.running[-1][1].probing)
        ]
        heapq.heapify(queues)
        while self._waiting and queues:
            (length, last_seen, index), task = heapq.heappop(queues), self._waiting.popleft()
            # A node takes many actors with it, and a job must not be blamed for those that it finds dead.
            # So a job that has failed first probes its next actor, which takes nothing else in the meantime.
            task.probing = task.failures > 0
            self._send(self._ready[index], task)
            if not task.probing:
                heapq.heappush(queues, (length + 1, last_seen, index))

    def _send(self, actor: _Actor, task: _Task) -> None:
        if task.probing:
            reference = actor.handle.__ray_ready__.remote()
        else:
            fields = dict(vars(task.job))
            players = [self._handles.of(fields.pop(side)) for side in ("player", "opponent")]
            new, dropped = actor.cache.update(players)
            reference = actor.handle.run.remote(fields, [player.version for player in players], dropped, *new)
        if not actor.running:
            actor.last_seen = time.monotonic()
        actor.running.append((reference, task))

    def _receive(self, actor: _Actor) -> None:
        reference, task = actor.running[0]
        try:
            reply = ray.get(reference, timeout=self._timeout())
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, Stuck) and not task.failures:
                self._replace(actor, "was stuck in your code")  # the fault may be its node's
                return
            if isinstance(error, RayTaskError) and not isinstance(error.cause, RayError):
                raise _cause(error) from None
            self._replace(actor, "ran out of memory" if isinstance(error, OutOfMemoryError) else "was lost")
            return
        actor.running.popleft()
        actor.last_seen = time.monotonic()
        if task.probing:
            task.probing = False
            self._send(actor, task)
        else:
            batch: Batch = self._inbox.open(reply)
            task.batch, self._slowest = batch, max(self._slowest or 0, batch.seconds)
            self._progress.moves.pop(str(task.job.seed), None)
            report(Played(sum(self._progress.moves.values()), batch.games, batch.moves))

    def _report_long_jobs(self) -> None:
        busy = [actor for actor in self._ready if actor.running]
        if has_listener() and any(time.monotonic() > actor.last_seen + LONG for actor in busy):
            self._progress.refresh([str(actor.running[0][1].job.seed) for actor in busy])
            if moves := sum(self._progress.moves.values()):
                report(Played(moves))

    def _timeout(self) -> float:
        return self._settings.job_timeout or (
            _FIRST_JOB if self._slowest is None else 120 + 20 * self._slowest
        )

    def _expire(self, actors: list[_Actor]) -> None:
        for actor in actors:
            job, silence = actor.running[0][1].job, time.monotonic() - actor.last_seen
            outside = any(isinstance(each, TranscriptPlayer) for each in (job.player, job.opponent))
            if outside and not self._settings.job_timeout:
                continue  # other jobs say nothing of an engine's pace, and each of its moves has a limit
            if silence > self._timeout() * 2 ** actor.running[0][1].failures:
                self._replace(actor, f"was silent for {silence:.0f} s")

    def _replace(self, actor: _Actor, reason: str) -> None:
        tasks = [task for _, task in actor.running]
        tasks[0].failures += not tasks[0].probing
        if tasks[0].failures >= _ATTEMPTS:
            raise UserError(
                f"one job has taken {_ATTEMPTS} actors with it, and the last {reason}. Look for a crash "
                "or an endless loop in the game or a bot, lower games_per_job, or raise cluster.job_timeout"
            )
        log.warning(
            "an actor %s; redoing its %d unfinished job%s", reason, len(tasks), "s" * (len(tasks) > 1)
        )
        ray.kill(actor.handle)
        self._ready.remove(actor)
        self._starting.append(self._spawn())
        self._waiting.extendleft(reversed(tasks))
        self.redone += len(tasks)
        self._alive_at = time.monotonic()

    def _register_ready_actors(self, timeout: float) -> None:
        self._scanned_at = time.monotonic()
        starting = {actor.starting: actor for actor in self._starting}
        if starting and ray.wait(list(starting), timeout=timeout)[0]:
            for reference in ray.wait(list(starting), num_returns=len(starting), timeout=0)[0]:
                self._starting.remove(starting[reference])
                self._check(starting[reference])
        if not self._ready and time.monotonic() - self._alive_at > self._settings.outage_timeout:
            raise UserError(
                f"no actor has been alive for {self._settings.outage_timeout:.0f} s: {_shortfall(1)}"
            )

    def _check(self, actor: _Actor) -> None:
        try:
            theirs: Versions = ray.get(actor.starting)
        except RayTaskError as error:
            raise UserError(f"the game does not load on a worker: {_cause(error)}") from None
        except RayError as error:
            self._failed_starts += 1
            if self._failed_starts >= _ATTEMPTS * (len(self._starting) + len(self._ready) + 1):
                hint = "Is selfplay-league installed on every node? `selfplay submit` ships it"
                raise UserError(f"actors keep failing to start. {hint}.\n{error}") from None
            self._starting.append(self._spawn())
            return
        for name, ours, other in zip(Versions._fields, self._versions, theirs, strict=True):
            if ours != other:
                raise UserError(
                    f"versions differ: {name} is {ours} here and {other} on a worker; install the same"
                )
        self._failed_starts = 0
        self._ready.append(actor)


def _cause(error: RayTaskError) -> BaseException:
    """A job that raises would raise again, so it is never retried."""
    return error.cause if isinstance(error.cause, UserError) else error


def _shortfall(fewest: int) -> str:
    total, free = (
        int(resources.get("CPU", 0)) for resources in (ray.cluster_resources(), ray.available_resources())
    )
    return f"actors={fewest} needs a CPU for each, and the cluster has {total}, with {free} unclaimed"
