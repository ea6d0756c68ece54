"""Plain rules with a spec, true and false."""

from games import TERMINAL, GameSpec
from games.builtin.tic_tac_toe import TicTacToe

SEATS = ("first", "second")


class Tug:
    """Rest, or pull the rope a step; two steps win. A state is the first seat's lead, and who moves."""

    actions = 2

    def __init__(self, limit: int = 6, scored: bool = False):
        self.spec = GameSpec(
            action_names=["rest", "pull"],
            max_moves=limit,
            score_capped=scored,
            to_text=lambda state: f"{state[0]} {SEATS[state[1]]}",
            from_text=lambda text: (int(text.split()[0]), SEATS.index(text.split()[1])),
        )

    def start(self):
        return 0, 0

    def turn(self, state):
        return TERMINAL if abs(state[0]) == 2 else state[1]

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return state[0] + action * (1 - 2 * state[1]), 1 - state[1]

    def payoffs(self, state):
        assert abs(state[0]) == 2 or self.spec.score_capped
        won = (state[0] > 0) - (state[0] < 0)
        return won, -won

    def evaluate(self, state):
        return state[0] / 2


class Noughts(TicTacToe):
    spec = GameSpec(board=(2, 3, 3), symmetries="square", max_moves=9)
