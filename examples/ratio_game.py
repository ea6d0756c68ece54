"""The ratio game, a Markov game with one state on which plain policy gradients go in circles.

    selfplay train oshi-zumo-extragradient game=examples/ratio_game.py:RatioGame

Both players choose one of two actions. The first pays COST, and the game stops with probability STOP or
else repeats, so the first player's expected total is x'(COST)y / x'(STOP)y. Paying COST / STOP once, on
stopping, has the same expectation and leaves a state with no running total.
"""

from typing import NamedTuple

from games import CHANCE, SIMULTANEOUS, TERMINAL, Rules

COST = ((-0.6, -0.3), (0.6, -0.3))
STOP = ((0.9, 0.5), (0.8, 0.4))
REPEAT, END = 0, 1


class Stage(NamedTuple):
    chosen: tuple[int, ...] = ()  # both actions, once they are made
    over: bool = False


class RatioGame(Rules):
    actions = 2

    def start(self):
        return Stage()

    def turn(self, state):
        return TERMINAL if state.over else CHANCE if state.chosen else SIMULTANEOUS

    def legal(self, state, player):
        return [0, 1]

    def chance_outcomes(self, state):
        row, column = state.chosen
        return [(REPEAT, 1 - STOP[row][column]), (END, STOP[row][column])]

    def play(self, state, action):
        if not state.chosen:
            return Stage(tuple(action))
        return Stage(state.chosen, over=True) if action == END else Stage()

    def payoffs(self, state):
        row, column = state.chosen
        paid = COST[row][column] / STOP[row][column]
        return -paid, paid
