"""A studio's package: a game in three files, with a bot, a learner and a network that lean on it."""

from pathlib import Path

RACE = {
    "race/__init__.py": "",
    "race/track.py": """
from enum import Enum

LENGTH = 7

class Seat(Enum):
    FIRST = 0
    SECOND = 1
""",
    "race/moves.py": """
from race.track import LENGTH

def steps(place):
    return [step for step in (0, 1) if place + step < LENGTH]
""",
    "race/game.py": '''
from games import TERMINAL

from . import track

class Race:
    """Move one or two cells. Whoever reaches the end wins, so the first player loses if 3 divides LENGTH."""

    actions = 2

    def __init__(self, prize: int = 1):
        self.prize = prize

    def start(self):
        return 0, track.Seat.FIRST

    def turn(self, state):
        return TERMINAL if state[0] == track.LENGTH else state[1].value

    def legal(self, state, player):
        from .moves import steps

        return steps(state[0])

    def play(self, state, action):
        return state[0] + action + 1, track.Seat(1 - state[1].value)

    def payoffs(self, state):
        won = self.prize if state[1] is track.Seat.SECOND else -self.prize
        return won, -won

    def describe(self, state):
        return f"{state[0]} {state[1].name}"

    def observe(self, state, player):
        return [state[0] == cell for cell in range(track.LENGTH)]
''',
    "race/bot.py": """
from race.track import LENGTH, Seat

class Perfect:
    def probabilities(self, view):
        place, seat = view.state
        knows_the_seat = seat in (Seat.FIRST, Seat.SECOND)
        return {int(knows_the_seat and (LENGTH - place) % 3 == 2): 1.0}
""",
    "race/recorder.py": """
class Count:
    def record(self, game, episodes, recorded):
        from .moves import steps

        return len(steps(0))
""",
    "race/learner.py": """
import numpy as np

from actors import Request, Table, Uniform
from learners import Learner
from race.recorder import Count

class Counting(Learner):
    def requests(self, round):
        return [Request(Uniform(), None, round.games, Count())]

    def update(self, batches, round):
        return {"steps": batches[0][0].record}

    def policy(self):
        return Table(np.zeros(0, np.uint64), np.zeros((0, 2)))

    def state(self):
        return {}

    def restore(self, state):
        pass
""",
    "race/layers.py": "from torch import nn\n\ndef dense(*sizes):\n    return nn.Linear(*sizes)\n",
    "race/network.py": """
from torch import nn

from .layers import dense

class Net(nn.Sequential):
    def __init__(self, inputs, outputs):
        super().__init__(dense(inputs, 4), nn.Tanh(), dense(4, outputs))
""",
}


def write(folder, files=RACE, *edits):
    """`edits` are pairs of a text and what replaces it."""
    for name, text in files.items():
        for old, new in edits:
            text = text.replace(old, new)
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    return Path(folder)
