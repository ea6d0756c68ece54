"""Small games on the fast interface, right and wrong."""

import numpy as np

from games import CHANCE, TERMINAL, FastRules, GameSpec

TAKES = {0: 1, 1: 2}


class Kuhn(FastRules):
    """A state is the two cards from 1, the number of actions so far, and those actions: 1 pass and 2 bet."""

    actions, outcomes, state_size, observation_size = 2, 3, 6, 9

    def turn(self, state):
        if not state[1]:
            return CHANCE
        going = state[2] < 2 or (state[2] == 2 and state[3] == 1 and state[4] == 2)
        return state[2] % 2 if going else TERMINAL

    def chance_outcomes(self, state, probs):
        for card in range(3):
            probs[card] = (card + 1 != state[0]) / (2 if state[0] else 3)

    def legal(self, state, player, mask):
        mask[:] = True

    def play(self, state, move):
        if state[1]:
            state[3 + state[2]] = move + 1
            state[2] += 1
        else:
            state[1 if state[0] else 0] = move + 1

    def payoff(self, state):
        last, before = state[2 + state[2]], state[1 + state[2]]
        if last < before:
            return 1 if state[2] == 2 else -1
        return last if state[0] > state[1] else -last

    def information(self, state, player, view):
        view[:] = state
        view[1 - player] = 0

    def observe(self, state, player, observation):
        observation[state[player] - 1] = 1
        for number in range(state[2]):
            observation[2 + 2 * number + state[3 + number]] = 1


class Peeking(Kuhn):
    def observe(self, state, player, observation):
        observation[state[1 - player]] = 1


class Nim(FastRules):
    """Take one or two; who takes the last wins. A state is what is left, and the seat to move."""

    actions, state_size = 2, 2

    def __init__(self, stones: int = 7):
        self.stones, self.takes = stones, [1, 2]

    def start(self, state):
        state[0] = self.stones

    def turn(self, state):
        return state[1] if state[0] > 0 else TERMINAL

    def legal(self, state, player, mask):
        for action in range(2):
            mask[action] = self.taken(action=action) <= state[0]

    def play(self, state, move):
        state[0] -= self.taken(move)
        state[1] = 1 - state[1]

    def payoff(self, state):
        return 2 * state[1] - 1

    def taken(self, action, extra=0):
        return self.takes[action] + extra


class OutOfBounds(Nim):
    def payoff(self, state):
        return state[2]  # past the end


class Overflowing(Nim):
    state_size = 3

    def play(self, state, move):
        state[0], state[1], state[2] = state[0] - 1, 1 - state[1], state[2] + 100


class Untypable(Nim):
    def play(self, state, move):
        state[0] -= TAKES[move]  # a dict


class Stalling(Nim):
    def play(self, state, move):
        state[1] = 1 - state[1]


class Limited(Stalling):
    spec = GameSpec(max_moves=5)


class Wide(Nim):
    dtype = np.float32


class Vague(Nim):
    """Its text says only whether an odd number of stones is left."""

    spec = GameSpec(to_text=lambda state: f"{state[0] % 2} {state[1]}", from_text=lambda text: [7, 0])
