"""Where training's games are played, and how much time and work they take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from actors.rollouts.jobs import Batch, Pool


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("playing", "learning", "rating", "saving"), 0.0)

    @contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[part] += time.perf_counter() - began


@dataclass
class ActorLoad:
    """The work that training has given the actors."""

    jobs: int = 0  # finished
    seconds: float = 0.0  # spent on those
    under_way: int = 0
    at_once: int = 0  # the most under way

    def add(self, jobs: int) -> None:
        self.under_way += jobs
        self.at_once = max(self.at_once, self.under_way)

    def finish(self, batch: Batch) -> None:
        self.under_way -= 1
        self.jobs += 1
        self.seconds += batch.seconds

    def clear(self) -> None:
        self.jobs, self.seconds, self.at_once = 0, 0.0, self.under_way


@dataclass
class RolloutContext:
    """The pool in which agents play, with the time and work that they have spent there."""

    pool: Pool
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    load: ActorLoad = field(default_factory=ActorLoad)
