"""Where training's games are played, and what the driver spends its time on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from actors.rollouts.jobs import Pool


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("playing", "learning", "rating", "saving"), 0.0)

    @contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[part] += time.perf_counter() - began

    def split(self) -> dict[str, float]:
        """The seconds since the last split."""
        seconds, self.seconds = self.seconds, dict.fromkeys(self.seconds, 0.0)
        return seconds


@dataclass
class RolloutContext:
    """The pool in which agents play, with the time that they have spent."""

    pool: Pool
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
