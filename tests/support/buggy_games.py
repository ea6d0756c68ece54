"""A sound game, and variants of it with one bug each. Loaded as a user's file."""

import random

from games import CHANCE, TERMINAL


class Sound:
    """A state is the list of moves: a coin that only the first player sees, then four open choices."""

    actions, length = 3, 5

    def start(self):
        return []

    def turn(self, state):
        return CHANCE if not state else TERMINAL if len(state) == self.length else (len(state) - 1) % 2

    def chance_outcomes(self, state):
        return [(0, 0.5), (1, 0.5)]

    def legal(self, state, player):
        return [0, 1, 2]

    def play(self, state, action):
        return [*state, action]

    def payoffs(self, state):
        return (1, -1) if sum(state) % 2 else (-1, 1)

    def information(self, state, player):
        return state[player:]


class NotZeroSum(Sound):
    def payoffs(self, state):
        return (1, 1) if state[:2] == [1, 2] else super().payoffs(state)


class DeepAndUnfair(NotZeroSum):
    length = 30


class Stuck(Sound):
    def legal(self, state, player):
        return [] if state[1:] == [1, 1] else [0, 1, 2]


class UnfairCoin(Sound):
    def chance_outcomes(self, state):
        return [(0, 0.5), (1, 0.4)]


class Raising(Sound):
    def play(self, state, action):
        return 1 / 0 if [*state, action] == [1, 2, 2] else super().play(state, action)


class RaisingRender(Sound):
    def render(self, state):
        return str(state[0])


class Masking(Sound):
    def legal(self, state, player):
        return [int(action in Sound.legal(self, state, player)) for action in range(self.actions)]


class ForgetsToEvaluate(Sound):
    def evaluate(self, state):
        pass


class SelfContaining(Sound):
    def start(self):
        state = []
        state.append(state)
        return state


class SignedPlayers:
    actions, start, legal, play, payoffs = 3, Sound.start, Sound.legal, Sound.play, Sound.payoffs

    def turn(self, state):
        return TERMINAL if len(state) == 2 else (1, -1)[len(state)]


class MutatingPlay(Sound):
    def play(self, state, action):
        state.append(action)
        return state


class MutatingLegal(Sound):
    def legal(self, state, player):
        if state == [0, 2]:
            state[1] = 1
        return [0, 1, 2]


class MutatingPayoffs(Sound):
    def payoffs(self, state):
        return (1, -1) if state.pop() else (-1, 1)


class MutatingObserve(Sound):
    def observe(self, state, player):
        state[0] += 1
        return [player]


class MutatingTurn(Sound):
    def turn(self, state):
        if state == [0, 2]:
            state[1] = 7
        return super().turn(state)


class PeekingLegal(Sound):
    def legal(self, state, player):
        return [0, 1] if state[0] and len(state) == 2 else [0, 1, 2]


class Forgetful(Sound):
    def information(self, state, player):
        return state[1:] if player else [state[0], *state[2:]]


class Leaking(Sound):
    def observe(self, state, player):
        return [state[0], len(state)]


class ClaimsNothingHidden(Sound):
    hidden = False


class RandomPlay(Sound):
    def play(self, state, action):
        return [*state, action if state else random.randrange(10**9)]


class RandomPayoffs(Sound):
    def payoffs(self, state):
        return random.choice([(1, -1), (-1, 1)])


class RandomConstructor(Sound):
    def __init__(self):
        self.stake = random.random()

    def payoffs(self, state):
        return self.stake, -self.stake


class CountingInSelf(Sound):
    played = 0

    def play(self, state, action):
        self.played += 1
        return [*state, self.played]


class Everything(Forgetful, NotZeroSum, Stuck, Raising):
    def play(self, state, action):
        child = super().play(state, action)
        state.clear()
        return child


class Circling:
    """Action 0 stays in place."""

    actions = 2

    def start(self):
        return 0

    def turn(self, state):
        return TERMINAL if state == 4 else state % 2

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return state + action

    def payoffs(self, state):
        return 0, 0


class NeverOver(Circling):
    def legal(self, state, player):
        return [1]

    def turn(self, state):
        return state % 2


class CoarseDescribe(Circling):
    def play(self, state, action):
        return min(4, state + 1 + action)

    def describe(self, state):
        return "middle" if state in (2, 3) else str(state)


class Needle(Sound):
    length = 8

    def __init__(self, bug="none"):
        self.bug = bug

    def turn(self, state):
        return TERMINAL if len(state) == self.length else len(state) % 2

    def information(self, state, player):
        return state

    def play(self, state, action):
        child = [*state, action]
        if child == [2, 1, 2, 0, 2, 2, 1, 0]:
            (state if self.bug == "mutation" else child)[0] = random.randrange(3, 10**9)
        return child


class Repeating(Sound):
    def legal(self, state, player):
        return [0, 1, 2, 1] if state == [1, 2] else [0, 1, 2]


class RepeatingCoin(Sound):
    def chance_outcomes(self, state):
        return [(0, 0.5), (1, 0.25), (1, 0.25)]


class Points(Sound):
    """Sound, with 0.3 for a win. A coin that shows 0 makes it a draw."""

    payoff_sum = 0.1 + 0.2

    def payoffs(self, state):
        return (0.15, 0.15) if state[0] == 0 else (0.3, 0) if sum(state) % 2 else (0, 0.3)


class NotConstantSum(Points):
    def payoffs(self, state):
        return (1, 1) if state[:2] == [1, 2] else super().payoffs(state)
