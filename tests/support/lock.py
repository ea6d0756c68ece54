"""A game with no observations, a late reward, and a second seat that never moves."""

from games import TERMINAL, Rules


class Lock(Rules):
    """The first player dials binary digits, and wins 1,000 for 0, 1, 0, 1 and so on."""

    actions = 2

    def __init__(self, digits: int = 5, players: int = 1):
        self.digits, self.players = digits, players

    def start(self):
        return ()

    def turn(self, state):
        return TERMINAL if len(state) == self.digits else 0

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        won = 1000 * all(digit == place % 2 for place, digit in enumerate(state))
        return (won, -won)[: self.players]
