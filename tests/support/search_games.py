"""Small games for testing search, loaded as a user's file is."""

from games.rules import CHANCE, TERMINAL
from games.spec import GameSpec


class Tangle:
    """A scrambled game with extra turns, early ends and, if asked, chance. Equal states meet again."""

    actions = 4

    def __init__(self, luck: bool = False, players: int = 2, graded: bool = False):
        self.luck, self.players, self.graded = luck, players, graded

    def start(self):
        return 0, 0

    def turn(self, state):
        ply, noise = state[0], self._noise(state)
        if ply == 9 or (ply > 2 and noise % 9 == 0):
            return TERMINAL
        return CHANCE if self.luck and noise % 4 == 1 else noise // 16 % self.players

    def legal(self, state, player):
        return [action for action in range(4) if action != self._noise(state) % 7]

    def chance_outcomes(self, state):
        return [(0, 0.2), (5, 0.5), (9, 0.3)]

    def play(self, state, action):
        return state[0] + 1, (self._noise(state) + 37 * action) % 211

    def payoffs(self, state):
        won = self._noise(state) // 64 % (41 if self.graded else 3) - (20 if self.graded else 1)
        return (won, -won)[: self.players]

    def evaluate(self, state):
        return self._noise(state) // 8 % 11 - 5

    def _noise(self, state):
        return ((state[0] * 211 + state[1] + 1) ** 3 * 2654435761 >> 7) % 100_003


class ThreeLevels:
    """Max, then min, then max."""

    actions = 2

    def start(self):
        return ()

    def turn(self, state):
        return (0, 1, 0, TERMINAL)[len(state)]

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        won = (7, 3, -4, -2, 5, 9, -6, -4)[4 * state[0] + 2 * state[1] + state[2]]
        return won, -won


class Gamble:
    """One player takes 1 for sure, or wins 10 with some chance. With `again`, a miss is rolled again."""

    actions, players = 2, 1

    def __init__(self, chance: float = 0.3, again: bool = False):
        self.chance, self.again = chance, again

    def start(self):
        return "choose"

    def turn(self, state):
        return {"choose": 0, "roll": CHANCE}.get(state, TERMINAL)

    def legal(self, state, player):
        return [0, 1]

    def chance_outcomes(self, state):
        return [(0, 1 - self.chance), (1, self.chance)]

    def play(self, state, action):
        return (1, "roll")[action] if state == "choose" else ("roll" if self.again else 0, 10)[action]

    def payoffs(self, state):
        return (state,)


class TwoDice:
    """One player has a single action before two dice are rolled, and again after."""

    actions, players = 1, 1

    def start(self):
        return ()

    def turn(self, state):
        return (0, CHANCE, CHANCE, 0, TERMINAL)[len(state)]

    def legal(self, state, player):
        return [0]

    def chance_outcomes(self, state):
        return [(face, 1 / 6) for face in range(6)]

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        return (sum(state),)


class RarePrize:
    """Six right guesses of four, which random games miss, reach a coin that pays 100 or 200.

    A wrong one pays 1. Between two players only the first moves, and the spec must say that wins differ.
    """

    actions = 4

    def __init__(self, players=1):
        self.players, self.spec = players, GameSpec(graded=players == 2)

    def start(self):
        return 0, 0

    def turn(self, state):
        right, won = state
        return TERMINAL if won else CHANCE if right == 6 else 0

    def legal(self, state, player):
        return range(4)

    def chance_outcomes(self, state):
        return [(0, 0.5), (1, 0.5)]

    def play(self, state, move):
        right, _ = state
        return (right, 100 + 100 * move) if right == 6 else (right + 1, 0) if move == 3 else (right, 1)

    def payoffs(self, state):
        return (state[1], -state[1])[: self.players]
