"""Users' games that get, through their specs, what the built-in ones have."""

from games import CHANCE, TERMINAL, FastRules, GameSpec


class DropThree:
    """Connect Four on three rows and four columns, won by three. A state is the columns, from the bottom."""

    actions = 4
    spec = GameSpec(board=(2, 3, 4), symmetries="mirror", in_a_row=3)

    def start(self):
        return ("",) * 4

    def turn(self, state):
        stones = len("".join(state))
        return TERMINAL if stones == 12 or self.payoffs(state)[0] else stones % 2

    def legal(self, state, player):
        return [column for column in range(4) if len(state[column]) < 3]

    def play(self, state, action):
        mark = str(len("".join(state)) % 2)
        return tuple(stack + mark * (column == action) for column, stack in enumerate(state))

    def payoffs(self, state):
        text = "".join(stack.ljust(4) for stack in state)  # with a gap that no line crosses
        lines = {text[start::step][:3] for start in range(16) for step in (1, 3, 4, 5)}
        won = ("000" in lines) - ("111" in lines)
        return won, -won

    def observe(self, state, player):
        marks = str(player), str(1 - player)
        return [stack[row : row + 1] == mark for mark in marks for row in (2, 1, 0) for stack in state]


class HighStakes(DropThree):
    def payoffs(self, state):
        return tuple(5 * payoff for payoff in super().payoffs(state))


class PickADie:
    """Pick a die of 2, 4 or 6 faces, and win its roll. A state is the die's faces, and then the roll."""

    actions = 3
    players = 1
    spec = GameSpec(
        board=(1, 1, 3), tuples=[(0, 1, 2)], afterstates=True, measures=lambda state: {"ones": state[1] == 1}
    )

    def start(self):
        return 0, 0

    def turn(self, state):
        return TERMINAL if state[1] else CHANCE if state[0] else 0

    def legal(self, state, player):
        return [0, 1, 2]

    def chance_outcomes(self, state):
        return [(face, 1 / state[0]) for face in range(state[0])]

    def play(self, state, move):
        return (state[0], move + 1) if state[0] else (2 * move + 2, 0)

    def payoffs(self, state):
        return [state[1]]

    def observe(self, state, player):
        assert player == 0
        return [state[0] == faces for faces in (2, 4, 6)]


class FastPickADie(FastRules):
    actions = observation_size = 3
    state_size, players, outcomes = 2, 1, 6
    spec = PickADie.spec

    def turn(self, state):
        return TERMINAL if state[1] else CHANCE if state[0] else 0

    def legal(self, state, player, mask):
        mask[:] = True

    def chance_outcomes(self, state, probs):
        probs[: state[0]] = 1 / state[0]

    def play(self, state, move):
        if state[0]:
            state[1] = move + 1
        else:
            state[0] = 2 * move + 2

    def payoff(self, state):
        return state[1]

    def observe(self, state, player, observation):
        for die in range(3):
            observation[die] = state[0] == 2 * die + 2 and player == 0
