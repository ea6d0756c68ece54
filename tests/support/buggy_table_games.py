"""Mistakes in plain rules with more seats, teams, simultaneous moves or rewards along the way."""

import random

from table_games import Forgetful, Nim, Signals, Unique

from games import TERMINAL, GameSpec


class TwoPayoffs(Nim):
    def payoffs(self, state):
        return 1, -1


class OneEvaluation(Nim):
    def evaluate(self, state):
        return 0.5


class TwoTakeTurns(Nim):
    def turn(self, state):
        return state[1] % 2 if state[0] else TERMINAL


class Selfish(Signals):
    def payoffs(self, state):
        return *super().payoffs(state)[:2], 0, 0


class PaysAtTheEnd(Unique):
    def payoffs(self, state):
        return state[1] if state[0] == self.rounds else None


class NoisyRewards(Unique):
    def payoffs(self, state):
        return [random.random()] * 3 if state[0] == 1 else state[1]


class PlaysAPair(Unique):
    def play(self, state, action):
        first, second = action
        return super().play(state, (first, second, 0))


class Reminded(Forgetful):
    def observe(self, state, player):
        return [state[0] if len(state) == 2 else 0]


class Written(Unique):
    def __init__(self):
        super().__init__()
        self.spec = GameSpec(
            intermediate_rewards=True,
            to_text=lambda state: " ".join(map(str, (state[0], *state[1]))),
            from_text=self.read,
        )

    def read(self, text):
        played, *won = map(int, text.split())
        return played, tuple(won)


class Lopsided(Nim):
    """Two cells, which are mirror images for the first seat but not for the others."""

    actions = 2

    def __init__(self, fair=False):
        super().__init__(stones=1)
        self.fair, self.spec = fair, GameSpec(board=(1, 1, 2), symmetries="mirror")

    def legal(self, state, player):
        return 0, 1

    def play(self, state, action):
        return 0, action

    def payoffs(self, state):
        return (0, 1, 1) if self.fair else (0, state[1], 1 - state[1])

    def observe(self, state, player):
        return 0, 0


class RarelyForgetful(Forgetful):
    """Only after one line of play in 4,096 does the first seat forget a move."""

    actions, secret = 4, (3, 1, 2, 0, 3, 2)

    def turn(self, state):
        return 0 if len(state) < (8 if state[:6] == self.secret else 6) else TERMINAL

    def legal(self, state, player):
        return range(4)

    def information(self, state, player):
        return state[:6], len(state)

    def observe(self, state, player):
        return [len(state)]
