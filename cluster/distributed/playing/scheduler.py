"""Decides which actor plays which jobs, and when. It sends nothing itself, and cannot change a batch.

A job waits here until an actor is nearly free, so that a slow actor gets few. Short jobs share a call.
A job that holds somebody up on a late actor is also given to another (Dean and Ghemawat 2004).

Only jobs between the very same players show that an actor is late: two of one class, such as searches of
different depths, may differ a hundredfold. Without such jobs to go by, only an idle actor gets the copy.
"""

import math
from collections import OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import Any, Generic, TypeVar

from actors.players.transcripts import TranscriptPlayer
from actors.rollouts.jobs import Batch, Computation, Job

_CALL = 0.1  # seconds of jobs that may share a call
_AHEAD = 0.25  # an actor with fewer seconds of work is sent more, which hides the round trip
_LATE, _SLACK = 2, 0.1  # a call is late after this many times its usual seconds, and these besides


def _recent() -> dict[Hashable, deque[float]]:
    return defaultdict(partial(deque, maxlen=31))


@dataclass(eq=False)
class Submission:
    """Jobs that are waited for together."""

    unsent: deque["Task"] = field(default_factory=deque)
    unfinished: int = 0
    cancelled: bool = False
    paces: dict[Hashable, deque[float]] = field(default_factory=_recent)  # seconds a game, by pair of players


@dataclass(eq=False)
class Task:
    job: Job | Computation
    submission: Submission
    players: Any = None  # of each side, as they are sent
    watched: bool = False  # whether its progress is reported
    batch: Batch | None = None
    actor: "Actor | None" = None  # the latest to be sent it
    failures: int = 0
    backed_up: bool = False

    def __post_init__(self) -> None:
        job = self.job
        self.pair = id(job.player), id(job.opponent), int(job.games).bit_length()
        # Equal for jobs that may take about as long a game. Engines and computations have none.
        self.kind: Hashable = None
        engine = any(isinstance(each, TranscriptPlayer) for each in (job.player, job.opponent))
        if isinstance(job, Job) and not engine:
            self.kind = type(job.player), type(job.opponent), type(job.recorder), self.pair[-1]

    @property
    def usual_seconds(self) -> float:
        """Going by the jobs of its submission between the same players; infinite without any."""
        paces = self.submission.paces.get(self.pair)
        return median(paces) * self.job.games if paces else math.inf

    @property
    def wanted(self) -> bool:
        return self.batch is None and not self.submission.cancelled


@dataclass(eq=False)
class Call:
    tasks: list[Task]
    # A node takes many actors with it, and a job must not be blamed for those that it finds dead.
    # So a job that has failed first probes its next actor, which takes nothing else in the meantime.
    probing: bool = False
    seconds: float = math.inf  # expected


@dataclass(eq=False)
class Actor:
    calls: deque[Call] = field(default_factory=deque)  # in the order that it runs them
    last_seen: float = 0.0  # when its current call began, at the latest
    slow: bool = False  # whether its last call was late


A = TypeVar("A", bound=Actor)


class Scheduler(Generic[A]):
    def __init__(self) -> None:
        self._actors = 0
        self._waiting: OrderedDict[Submission, None] = OrderedDict()  # those with unsent tasks
        # Among equals the longest silent goes first, so that an actor cannot die unnoticed while idle.
        self._idle: OrderedDict[A, None] = OrderedDict()
        self._nearly_idle: OrderedDict[A, None] = OrderedDict()
        self._recent = _recent()
        self._pace: dict[Hashable, float] = {}  # by kind: the median of those seconds a game

    def add_actor(self, actor: A) -> None:
        self._actors += 1
        self._offer(actor)

    def remove_actor(self, actor: Actor) -> list[Task]:
        """Its unfinished tasks, which go to the front."""
        self._actors -= 1
        self._withdraw(actor)
        tasks = [task for call in actor.calls for task in call.tasks if task.wanted]
        actor.calls.clear()
        self._resend(tasks)
        return tasks

    def submit(self, submission: Submission, tasks: list[Task]) -> None:
        submission.unsent.extend(tasks)
        submission.unfinished += len(tasks)
        self._waiting[submission] = None

    def hasten(self, submission: Submission) -> None:
        """Somebody is waiting for it."""
        if submission in self._waiting:
            self._waiting.move_to_end(submission, last=False)

    def back_up(self, tasks: Iterable[Task], now: float) -> None:
        """Those on late actors will be sent once more."""
        late: list[Task] = []
        spare = 0 if self._next() else len(self._idle)
        for task in tasks:
            if task.backed_up or not (task.wanted and task.kind and (actor := task.actor) and actor.calls):
                continue
            head, silence = actor.calls[0].tasks, now - actor.last_seen
            surely = actor.slow or _is_late(silence, sum(each.usual_seconds for each in head))
            if surely or (len(late) < spare and _is_late(silence, sum(map(self._longest, head)))):
                task.backed_up = True
                self._withdraw(actor)
                late.append(task)
        self._resend(late)

    def calls(self, now: float) -> Iterator[tuple[A, Call]]:
        """All that should be sent now."""
        share = -(-sum(len(each.unsent) for each in self._waiting) // max(self._actors, 1))
        while (free := self._idle or self._nearly_idle) and (first := self._next()):
            self._withdraw(actor := next(iter(free)))
            if first.actor is actor:  # it is late with this very task
                continue
            call = Call([], probing=first.failures > 0, seconds=0)
            while len(call.tasks) < share and (task := self._next()):
                seconds = math.inf if task.failures else self._seconds(task)
                if call.tasks and (call.seconds + seconds > _CALL or task.actor):
                    break
                task.submission.unsent.popleft()
                call.tasks.append(task)
                call.seconds += seconds
            self.assign(actor, call, now)
            yield actor, call

    def assign(self, actor: A, call: Call, now: float) -> None:
        if not actor.calls:
            actor.last_seen = now
        actor.calls.append(call)
        for task in call.tasks:
            task.actor = actor
        self._offer(actor)

    def finish(self, actor: A, call: Call, batches: list[Batch], now: float) -> list[Task]:
        """The tasks for which these batches are the first. A probe has none."""
        if batches:
            usual = sum(task.usual_seconds for task in call.tasks)
            actor.slow = _is_late(sum(batch.seconds for batch in batches), usual)
        actor.calls.remove(call)
        actor.last_seen = now
        self._offer(actor)
        finished = []
        for task, batch in zip(call.tasks, batches, strict=False):
            if task.kind:
                self._recent[task.kind].append(pace := batch.seconds / max(batch.games, 1))
                task.submission.paces[task.pair].append(pace)
            if task.wanted:
                task.batch, task.actor = batch, None
                task.submission.unfinished -= 1
                finished.append(task)
        for kind in {task.kind for task in call.tasks if task.kind and batches}:
            self._pace[kind] = median(self._recent[kind])
        return finished

    def _seconds(self, task: Task) -> float:
        return self._pace[task.kind] * task.job.games if task.kind in self._pace else math.inf

    def _longest(self, task: Task) -> float:
        return max(self._recent.get(task.kind, ()), default=math.inf) * task.job.games

    def _next(self) -> Task | None:
        while self._waiting:
            unsent = next(iter(self._waiting)).unsent
            while unsent and not unsent[0].wanted:
                unsent.popleft()
            if unsent:
                return unsent[0]
            self._waiting.popitem(last=False)
        return None

    def _resend(self, tasks: list[Task]) -> None:
        for task in reversed(tasks):
            if task not in task.submission.unsent:
                task.submission.unsent.appendleft(task)
            self._waiting[task.submission] = None
            self.hasten(task.submission)

    def _offer(self, actor: A) -> None:
        self._withdraw(actor)
        if not actor.calls:
            self._idle[actor] = None
        elif not actor.slow and sum(call.seconds for call in actor.calls) < _AHEAD:
            self._nearly_idle[actor] = None

    def _withdraw(self, actor: Any) -> None:
        self._idle.pop(actor, None)
        self._nearly_idle.pop(actor, None)


def _is_late(seconds: float, usual: float) -> bool:
    return seconds > _LATE * usual + _SLACK
