"""A user's rules that give chance's outcomes by 0.1.0's method name."""

from games import CHANCE, TERMINAL, Rules


class Duck:
    """The first player calls a coin that shows 1 three times in four, and the second can only pass."""

    actions = 2

    def start(self):
        return ()

    def turn(self, state):
        return (0, 1, CHANCE, TERMINAL)[len(state)]

    def legal(self, state, player):
        return [0] if player else [0, 1]

    def chances(self, state):
        return [(0, 0.25), (1, 0.75)]

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        return (1, -1) if state[0] == state[2] else (-1, 1)


class Subclass(Duck, Rules):
    def chances(self, state):
        return [(0, 0.125), (1, 0.875)]


class Derived(Subclass):
    """It calls the method that it overrides."""

    def chances(self, state):
        return [(1 - side, probability) for side, probability in super().chances(state)]
