"""The least that trains a learner: rounds in one process, against itself, with no league and no files."""

import pickle
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from actors.rollouts.jobs import split
from learners.learner import Round


def build(cls, game, seed=0, **settings):
    return cls(game, cls.Settings(**settings), np.random.default_rng(seed))


def read_only(value):
    """As Ray delivers it: rebuilt over buffers that cannot be written to."""
    buffers = []
    data = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


@dataclass(frozen=True)
class Sparring:
    game: object
    games: int  # in a round, as two jobs

    def round(self, index):
        return Round(index, index * self.games, self.games, np.random.default_rng([0, index]))

    def play(self, requests, index):
        batches = []
        for number, request in enumerate(requests):
            opponents = repeat(request.opponent or request.player)
            jobs = split(self.game, request, opponents, max(self.games // 2, 1), (1, index, number))
            batches.append([read_only(job.run(self.game)) for job in jobs])
        return batches

    def train(self, learner, rounds, start=0):
        """Returns the last round's metrics."""
        for index in range(start, start + rounds):
            round = self.round(index)
            metrics = learner.update(self.play(learner.requests(round), index), round)
        return metrics
