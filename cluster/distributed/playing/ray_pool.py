"""Runs jobs on Ray actors that come and go. A thread feeds them, whatever the caller is doing meanwhile.

A job is a pure function, so one that is lost with its actor is simply run again, and counted once.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from actors.players.group import members_of
from actors.progress import Played, has_listener, report
from actors.rollouts.jobs import Batch, Computation, Job
from cluster.distributed.playing.handles import Handles
from cluster.distributed.playing.long_jobs import LONG, ProgressReader
from cluster.distributed.playing.records import LOST, Stored, with_records
from cluster.distributed.playing.scheduler import Call, Scheduler, Submission, Task
from cluster.distributed.playing.workers import ATTEMPTS, FIRST_JOB, RayActor, Workers, cause
from cluster.distributed.relay import Inbox
from cluster.training.background import waiting
from configs.run_config import ClusterSettings
from games.errors import UserError
from games.game import Game
from games.plugins.watchdog import Stuck

log = logging.getLogger("selfplay")

_POLL = 0.1  # seconds between looks at late actors; signals too are only seen between waits


class RayPending:
    def __init__(self, pool: "RayPool", jobs: Sequence[Job | Computation]) -> None:
        self._pool, self._jobs, self._losses = pool, jobs, 0
        self._submission, self._tasks = pool.start(jobs)

    def wait(self) -> list[Batch]:
        self._pool.finish(self._submission, self._tasks)
        return [task.batch for task in self._tasks if task.batch]

    def result(self) -> list[Batch]:
        while True:
            batches = self.wait()
            references = list(dict.fromkeys(batch.record.reference for batch in batches))
            try:
                with waiting():
                    return with_records(batches, dict(zip(references, ray.get(references), strict=True)))
            except LOST:
                self.redo()

    def redo(self) -> None:
        """Some records were lost with their node before they were read. Ray does not say which."""
        if (losses := self._losses + 1) == ATTEMPTS:
            raise UserError(
                f"a round's games were lost {ATTEMPTS} times between their actors and their reader"
            )
        log.warning("finished games were lost with their node; redoing %d jobs", len(self._jobs))
        self._losses, (self._submission, self._tasks) = losses, self._pool.start(self._jobs)
        self._pool.redone += len(self._jobs)

    def cancel(self) -> None:
        self._submission.cancelled = True


class RayPool:
    """Asks for the most actors at once: those that do not fit stay pending, and start as nodes join."""

    def __init__(
        self, game: Game, node_budget: int | None, most: int, settings: ClusterSettings, remote: bool = False
    ) -> None:
        """`remote` says that its actors may be on other machines."""
        self.redone = 0
        self._settings, self._handles, self._inbox = settings, Handles(most, remote), Inbox()
        self._progress = ProgressReader(most)
        self._workers = Workers(game, node_budget, settings, self._progress.board)
        self._scheduler = Scheduler[RayActor]()
        self._changed = threading.Condition()  # it guards all the rest
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._played: deque[Batch] = deque()  # not yet reported
        self._error: BaseException | None = None
        self._slowest: float | None = None
        self._busy = 0.0
        for _ in range(most):
            self._spawn()
        self._thread = threading.Thread(target=self._feed, name="pool", daemon=True)
        self._thread.start()

    @property
    def actors(self) -> int:
        return len(self._workers.ready)

    @property
    def seconds(self) -> tuple[float, float]:
        with self._changed:
            now = time.monotonic()
            under_way = sum(now - actor.last_seen for actor in self._workers.ready if actor.calls)
            return self._busy + under_way, self._workers.seconds_alive()

    def wait_for(self, fewest: int) -> None:
        """Return once that many actors have loaded the game, or say what is missing."""
        began = time.monotonic()
        self._workers.warn_of_shortfall(fewest)
        with self._changed:
            while not self._wait(lambda: self.actors >= fewest):
                self._workers.check_start(fewest, time.monotonic() - began)

    def submit(self, jobs: Sequence[Job | Computation]) -> RayPending:
        return RayPending(self, jobs)

    def start(self, jobs: Sequence[Job | Computation]) -> tuple[Submission, list[Task]]:
        submission, of, watched = Submission(), self._handles.of, has_listener()
        tasks = [
            Task(
                job,
                submission,
                [[*map(of, members_of(side))] for side in (job.player, job.opponent)],
                watched,
            )
            for job in jobs
        ]
        with self._changed:
            self._scheduler.submit(submission, tasks)
            self._dispatch()
        return submission, tasks

    def finish(self, submission: Submission, tasks: list[Task]) -> None:
        """Wait for them, ahead of all that nobody waits for."""
        done = False
        while not done:
            with waiting(), self._changed:
                self._scheduler.hasten(submission)
                if not (done := self._wait(lambda: not submission.unfinished)):
                    self._scheduler.back_up(tasks, time.monotonic())
                    self._dispatch()
            if has_listener():
                self._report(long_jobs=not done)

    def close(self) -> None:
        self._error = self._error or RuntimeError("the pool is closed")
        self._events.put(lambda: None)
        self._thread.join(1)  # it may be waiting for a head that is gone
        self._progress.close()
        self._workers.close()

    def _wait(self, condition: Callable[[], bool]) -> bool:
        """For a moment at most."""
        self._changed.wait_for(lambda: self._error or condition(), _POLL)
        if not (met := condition()) and self._error:
            raise self._error
        return met

    def _report(self, long_jobs: bool) -> None:
        seeds, names = list[str](), list[str]()
        if long_jobs:
            with self._changed:
                heads = [
                    (each.last_seen, each.calls[0].tasks[0]) for each in self._workers.ready if each.calls
                ]
            watched = [(began, task.job) for began, task in heads if task.watched and task.wanted]
            long = [job for began, job in watched if time.monotonic() > began + LONG]
            seeds = [str(job.seed) for _, job in watched if isinstance(job, Job)]
            names = [job.name for _, job in watched if isinstance(job, Computation) and job.name]
            self._progress.refresh(seeds + names if long else [])
        posted = self._progress.moves
        if shares := [posted[name] for name in names if name in posted]:
            report(Played(0, measured=min(shares)))
        batches = [self._played.popleft() for _ in range(len(self._played))]
        if (under_way := int(sum(posted.get(seed, 0) for seed in seeds))) or batches:
            report(Played(under_way, sum(b.games for b in batches), sum(b.moves for b in batches)))

    def _feed(self) -> None:
        checked = time.monotonic()
        try:
            while not self._error:
                events = []
                with suppress(Empty):
                    events = [self._events.get(timeout=_POLL)]
                    events += [self._events.get_nowait() for _ in range(self._events.qsize())]
                with self._changed:
                    for event in () if self._error else events:
                        event()
                    if (gap := time.monotonic() - checked) > 10 * _POLL:
                        checked += gap
                        if gap < 50 * _POLL:  # or this process was suspended, and replies are yet to come in
                            self._expire()
                    self._dispatch()
                del events  # they hold records, which are freed once nobody does
        except BaseException as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()

    def _when_ready(self, reference: Any, handle: Callable[[Future[Any]], None]) -> None:
        """Ray calls back in a thread of its own, which must not be kept."""
        reference.future().add_done_callback(lambda future: self._events.put(partial(handle, future)))

    def _spawn(self) -> None:
        actor, prepared = self._workers.spawn()
        self._when_ready(prepared, partial(self._register, actor))

    def _register(self, actor: RayActor, prepared: Future[Any]) -> None:
        if self._workers.register(actor, prepared):
            self._scheduler.add_actor(actor)
            self._changed.notify_all()
        else:
            self._spawn()

    def _dispatch(self) -> None:
        for actor, call in () if self._error else self._scheduler.calls(time.monotonic()):
            self._send(actor, call)

    def _send(self, actor: RayActor, call: Call) -> None:
        reply, records = (
            (actor.handle.__ray_ready__.remote(), None) if call.probing else actor.run(call.tasks)
        )
        self._when_ready(reply, partial(self._receive, actor, call, records))

    def _receive(self, actor: RayActor, call: Call, records: Any, reply: Future[Any]) -> None:
        if call not in actor.calls:  # it has been replaced
            return
        if error := reply.exception():
            self._failed(actor, call, error)
            return
        summaries = [] if call.probing else self._inbox.open(reply.result())
        batches = [Batch(Stored(records, place), *summary) for place, summary in enumerate(summaries)]
        for task in self._scheduler.finish(actor, call, batches, time.monotonic()):
            if task.watched and task.batch:
                self._played.append(Batch(None, task.batch.games, task.batch.moves, 0, 0))
            if not task.submission.unfinished:
                self._changed.notify_all()
        for batch in batches:
            self._busy, self._slowest = self._busy + batch.seconds, max(self._slowest or 0, batch.seconds)
        if call.probing:
            self._scheduler.assign(actor, real := Call(call.tasks), time.monotonic())
            self._send(actor, real)

    def _failed(self, actor: RayActor, call: Call, error: BaseException) -> None:
        if isinstance(error, RayTaskError) and isinstance(error.cause, Stuck) and not call.tasks[0].failures:
            self._replace(actor, "was stuck in your code")  # the fault may be its node's
        elif isinstance(error, RayTaskError) and not isinstance(error.cause, RayError):
            raise cause(error) from None
        else:
            self._replace(actor, "ran out of memory" if isinstance(error, OutOfMemoryError) else "was lost")

    def _expire(self) -> None:
        chosen = self._settings.job_timeout
        timeout = chosen or (FIRST_JOB if self._slowest is None else 120 + 20 * self._slowest)
        for actor in [actor for actor in self._workers.ready if actor.calls]:
            tasks, silence = actor.calls[0].tasks, time.monotonic() - actor.last_seen
            if not (tasks[0].kind or chosen):
                continue  # other jobs say nothing of its pace, and each move of an engine has a limit
            if silence > timeout * 2 ** tasks[0].failures:
                self._replace(actor, f"was silent for {silence:.0f} s")
        self._workers.check_outage()

    def _replace(self, actor: RayActor, reason: str) -> None:
        for task in () if actor.calls[0].probing else actor.calls[0].tasks:
            task.failures += task.wanted
            if task.failures >= ATTEMPTS:
                raise UserError(
                    f"one job has taken {ATTEMPTS} actors with it, and the last {reason}. Look for a crash "
                    "or an endless loop in the game or a bot, lower games_per_job, or raise "
                    "cluster.job_timeout"
                )
        lost = len(self._scheduler.remove_actor(actor))
        log.warning("an actor %s; redoing its %d unfinished job%s", reason, lost, "s" * (lost != 1))
        self.redone += lost
        self._workers.kill(actor)
        self._spawn()
