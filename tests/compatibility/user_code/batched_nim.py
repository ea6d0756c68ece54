"""A user's game that subclasses the batched `Game`, by 0.1.0's method names."""

import numpy as np

from games import TERMINAL, Game

STONES = 7


class Nim(Game):
    """A state is [stones, seat]. Action n takes n + 1 stones, and the last stone wins."""

    actions = 2
    observation_size = STONES + 1

    def start(self, count):
        return np.tile([STONES, 0], (count, 1))

    def turn(self, states):
        return np.where(states[:, 0] > 0, states[:, 1], TERMINAL).astype(np.int8)

    def legal(self, states):
        return states[:, :1] > np.arange(self.actions)

    def step(self, states, moves):
        return np.stack([states[:, 0] - moves - 1, 1 - states[:, 1]], axis=1)

    def chances(self, states):
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)

    def payoff(self, states):
        return np.where(states[:, 0] > 0, 0.0, 2.0 * states[:, 1] - 1)

    def keys(self, states):
        return self.positions(states)

    def names(self, states):
        return [f"{stones} left" for stones in states[:, 0]]

    def observe(self, states):
        return np.eye(STONES + 1, dtype=np.float32)[states[:, 0]]

    def positions(self, states):
        return (2 * states[:, 0] + states[:, 1] + 1).astype(np.uint64)

    def render(self, states):
        return ["o" * stones for stones in states[:, 0]]
