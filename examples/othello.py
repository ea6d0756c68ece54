"""Othello twice: as plain Python rules, and as fast rules with the same loops.

selfplay check examples/othello.py:PlainOthello
selfplay check examples/othello.py:FastOthello
"""

from games import TERMINAL, FastRules, GameSpec

DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
TURN = -1  # a state is the cells, row by row, and then the turn. A disc is 1 for player 0, and -1 for 1


def flanked(state, size, cell, disc, down, right):
    """How many discs would flip in one direction."""
    row, column, count = cell // size + down, cell % size + right, 0
    while 0 <= row < size and 0 <= column < size:
        found = state[row * size + column]
        if found != -disc:
            return count if found == disc else 0
        row, column, count = row + down, column + right, count + 1
    return 0


def playable(state, size, cell, disc):
    if state[cell] != 0:
        return False
    for down, right in DIRECTIONS:  # noqa: SIM110 (numba has no generators)
        if flanked(state, size, cell, disc, down, right):
            return True
    return False


def can_move(state, size, disc):
    for cell in range(size * size):  # noqa: SIM110
        if playable(state, size, cell, disc):
            return True
    return False


def set_up(state, size):
    cell = (size // 2 - 1) * (size + 1)
    state[cell] = state[cell + size + 1] = -1
    state[cell + 1] = state[cell + size] = 1


def place(state, size, action):
    disc = 1 - 2 * state[TURN]
    if action < size * size:  # the last action is a pass
        for down, right in DIRECTIONS:
            for step in range(flanked(state, size, action, disc, down, right)):
                state[action + (step + 1) * (down * size + right)] = disc
        state[action] = disc
    going = can_move(state, size, -disc) or can_move(state, size, disc)
    state[TURN] = 1 - state[TURN] if going else TERMINAL


def winner(state, size):
    lead = 0
    for cell in range(size * size):
        lead += state[cell]
    return 1 if lead > 0 else -1 if lead < 0 else 0


def specify(size):
    cells = [f"{'abcdefgh'[column]}{row + 1}" for row in range(size) for column in range(size)]
    return GameSpec(board=(2, size, size), symmetries="square", action_names=[*cells, "pass"])


class PlainOthello:
    def __init__(self, size: int = 8):
        self.size, self.cells, self.actions = size, size * size, size * size + 1
        self.spec = specify(size)

    def start(self):
        state = [0] * (self.cells + 1)
        set_up(state, self.size)
        return state

    def turn(self, state):
        return state[TURN]

    def legal(self, state, player):
        cells = [cell for cell in range(self.cells) if playable(state, self.size, cell, 1 - 2 * player)]
        return cells or [self.cells]

    def play(self, state, action):
        state = state.copy()
        place(state, self.size, action)
        return state

    def payoffs(self, state):
        return winner(state, self.size), -winner(state, self.size)

    def observe(self, state, player):
        return [found == disc for disc in (1 - 2 * player, 2 * player - 1) for found in state[:TURN]]


class FastOthello(FastRules):
    def __init__(self, size: int = 8):
        self.size, self.cells, self.actions = size, size * size, size * size + 1
        self.state_size, self.observation_size = self.cells + 1, 2 * self.cells
        self.spec = specify(size)

    def start(self, state):
        set_up(state, self.size)

    def turn(self, state):
        return state[TURN]

    def legal(self, state, player, mask):
        for cell in range(self.cells):
            mask[cell] = playable(state, self.size, cell, 1 - 2 * player)
        mask[self.cells] = not mask.any()

    def play(self, state, action):
        place(state, self.size, action)

    def payoff(self, state):
        return winner(state, self.size)

    def observe(self, state, player, observation):
        for cell in range(self.cells):
            observation[cell] = state[cell] == 1 - 2 * player
            observation[self.cells + cell] = state[cell] == 2 * player - 1
