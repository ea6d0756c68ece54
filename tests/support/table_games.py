"""Small games in which each seat has a payoff of its own."""

from games import CHANCE, SIMULTANEOUS, TERMINAL, GameSpec, Rules


class Nim(Rules):
    """Nothing is hidden. Each takes one to three stones, and whoever takes the last wins 1, with its team."""

    actions = 3

    def __init__(self, players=3, stones=10, teams=False):
        self.players, self.stones, self.sides = players, stones, 2 if teams else players
        self.spec = GameSpec(teams=[range(0, players, 2), range(1, players, 2)] if teams else None)

    def start(self):
        return self.stones, 0

    def turn(self, state):
        return state[1] if state[0] else TERMINAL

    def legal(self, state, player):
        return range(min(3, state[0]))

    def play(self, state, action):
        return state[0] - action - 1, (state[1] + 1) % self.players

    def payoffs(self, state):
        winner = (state[1] - 1) % self.players
        return [seat % self.sides == winner % self.sides for seat in range(self.players)]

    def observe(self, state, player):
        return [state[0] == left + 1 for left in range(self.stones)]


class Unique(Rules):
    """In each round all name a number at once, and whoever alone names theirs is paid it straight away."""

    actions = 3
    spec = GameSpec(intermediate_rewards=True)

    def __init__(self, players=3, rounds=2):
        self.players, self.rounds, self.payoff_sum = players, rounds, None

    def start(self):
        return 0, (0,) * self.players

    def turn(self, state):
        return SIMULTANEOUS if state[0] < self.rounds else TERMINAL

    def legal(self, state, player):
        return range(3 - (player == 1 and state[1][player] > 0))

    def play(self, state, action):
        won = (own + 1 if action.count(own) == 1 else 0 for own in action)
        return state[0] + 1, tuple(map(sum, zip(state[1], won, strict=True)))

    def payoffs(self, state):
        return state[1]

    def observe(self, state, player):
        return [state[0], *state[1], *(player == seat for seat in range(self.players))]


class Signals(Rules):
    """Two teams of two. The first two seats each see a coin and say a word, and their partners guess it.

    A team wins 1 for each of the two coins that it names. A guess is a number from 0 to 3.
    """

    actions, players = 4, 4
    spec = GameSpec(teams=[(0, 2), (1, 3)])

    def start(self):
        return ()

    def turn(self, state):
        return CHANCE if not state else len(state) - 1 if len(state) < 5 else TERMINAL

    def chance_outcomes(self, state):
        return [(coins, 0.25) for coins in range(4)]

    def legal(self, state, player):
        return range(2 if player < 2 else 4)

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        return [2 - (state[0] ^ guess).bit_count() for guess in state[3:]] * 2

    def information(self, state, player):
        return state[0] >> player & 1 if player < 2 else state[1:3]

    def observe(self, state, player):
        seen = [self.information(state, player), 0] if player < 2 else state[1:3]
        return [*seen, *(player == seat for seat in range(4))]


class Dilemma(Rules):
    """The prisoner's dilemma. Action 1 defects."""

    actions, payoff_sum = 2, None

    def start(self):
        return ()

    def turn(self, state):
        return TERMINAL if state else SIMULTANEOUS

    def legal(self, state, player):
        return 0, 1

    def play(self, state, action):
        return action

    def payoffs(self, state):
        return [((3, 0), (5, 1))[own][other] for own, other in (state, state[::-1])]

    def observe(self, state, player):
        return [player]


class Cooperation(Signals):
    """One team: all four win 1 for each coin that either guess names."""

    spec = GameSpec(teams=[(0, 1, 2, 3)])

    def payoffs(self, state):
        return [sum(super().payoffs(state)[:2])] * 4


class Forgetful(Rules):
    """The first seat hides a coin, the second guesses it, and then the first must say what it hid."""

    actions = 2

    def start(self):
        return ()

    def turn(self, state):
        return len(state) % 2 if len(state) < 3 else TERMINAL

    def legal(self, state, player):
        return 0, 1

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        won = (state[0] != state[1]) - (state[0] != state[2])
        return won, -won

    def information(self, state, player):
        return len(state)

    def observe(self, state, player):
        return [len(state) == moves for moves in range(3)]


class Investment(Rules):
    """With its first move each may pay 10, to be repaid 11 at the end. Two players are paid by each other."""

    actions, spec = 2, GameSpec(intermediate_rewards=True)

    def __init__(self, players=3):
        self.players = players

    def start(self):
        return 0, (0,) * self.players

    def turn(self, state):
        return state[0] % self.players if state[0] < 18 else TERMINAL

    def legal(self, state, player):
        return 0, 1

    def play(self, state, action):
        return state[0] + 1, tuple(action if seat == state[0] else own for seat, own in enumerate(state[1]))

    def payoffs(self, state):
        won = [invested * (1 if state[0] == 18 else -10) for invested in state[1]]
        return won if self.players > 2 else (won[0] - won[1], won[1] - won[0])

    def observe(self, state, player):
        return [*(state[0] == moves for moves in range(18)), *state[1]]
