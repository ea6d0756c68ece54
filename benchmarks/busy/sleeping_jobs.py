"""A user's learner, Q-learning, each of whose jobs also sleeps. A file says for how long, at any moment."""

import functools
import os
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path

from learners.values.q_learning import QLearning, QSettings

_spread = random.Random(os.getpid())


@functools.cache
def actor_number(folder):
    with Path(folder, "actors").open("ab", buffering=0) as file:
        file.write(b".")
        return file.tell()


@dataclass(frozen=True)
class SleepingRecorder:
    recorder: object
    folder: str

    def record(self, game, episodes, recorded):
        seconds, slowness = map(float, Path(self.folder, "pace").read_text().split())
        seconds *= slowness if actor_number(self.folder) % 20 == 1 else 1
        time.sleep(seconds * _spread.lognormvariate(-(0.25**2) / 2, 0.25))
        return self.recorder.record(game, episodes, recorded)


class SleepingSettings(QSettings):
    folder: str


class Sleeping(QLearning):
    Settings = SleepingSettings

    def requests(self, round):
        return [
            replace(request, recorder=SleepingRecorder(request.recorder, self.settings.folder))
            for request in super().requests(round)
        ]
