"""Carries the progress of long jobs to the driver. An actor that is playing cannot be asked, so it posts."""

import time
import uuid
from contextlib import suppress
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError

from cluster.distributed.actor_class import actor_class

LONG = 2.0  # seconds after which a job's progress is worth a process
_INTERVAL = 0.5  # seconds between readings, and at least between an actor's posts
_POSTS = 20  # a second, at most, from all the actors together


class Board(NamedTuple):
    name: str
    interval: float  # seconds between an actor's posts


class ProgressBoard:
    """Runs in an actor of its own. A job goes by the text of its seed, which needs no import to unpickle.

    A computation goes by its name, and posts the share that is done in place of moves.
    """

    def __init__(self) -> None:
        self._moves: dict[str, float] = {}

    def post(self, job: str, moves: float) -> None:
        self._moves[job] = moves

    def read(self, running: list[str]) -> dict[str, float]:
        self._moves = {job: self._moves[job] for job in running if job in self._moves}
        return self._moves


class ProgressWriter:
    """A worker's side, for one job."""

    def __init__(self, board: Board, job: str) -> None:
        self._board, self._job, self._posted = board, job, time.monotonic()

    def post(self, moves: float) -> None:
        if time.monotonic() > self._posted + self._board.interval:
            self._posted = time.monotonic()
            with suppress(ValueError, RayError):  # there is no board until a job has been long
                ray.get_actor(self._board.name).post.remote(self._job, moves)


class ProgressReader:
    """The driver's side. It never waits, and losing the board loses only a reading."""

    def __init__(self, actors: int) -> None:
        self.board = Board(f"selfplay-progress-{uuid.uuid4().hex}", max(_INTERVAL, actors / _POSTS))
        self.moves: dict[str, float] = {}
        self._board: Any = None
        self._reading: Any = None
        self._asked = 0.0

    def refresh(self, running: list[str]) -> None:
        if not running:
            self.moves = {}
            return
        if self._board is None:
            options: dict[str, Any] = {"num_cpus": 0, "max_restarts": -1, "enable_task_events": False}
            self._board = actor_class(ProgressBoard, name=self.board.name, **options).remote()
        if self._reading and ray.wait([self._reading], timeout=0)[0]:
            reading, self._reading = self._reading, None
            with suppress(RayError):
                self.moves = ray.get(reading, timeout=_INTERVAL)
        self.moves = {job: self.moves[job] for job in running if job in self.moves}
        if not self._reading and time.monotonic() > self._asked + _INTERVAL:
            self._reading, self._asked = self._board.read.remote(running), time.monotonic()

    def close(self) -> None:
        if self._board:
            ray.kill(self._board)
