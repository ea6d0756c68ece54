"""A user's file of games and bots that exit, hang or draw from global generators."""

import os
import random
import sys
import time

import numpy as np

from games import TERMINAL


class Digits:
    """Three digits below 4 are named in turn. `how` says what the rules do on the moves 3, 3."""

    actions = 4

    def __init__(self, how: str = "nothing"):
        self.how = how

    def start(self):
        return ()

    def turn(self, state):
        return TERMINAL if len(state) == 3 else len(state) % 2

    def legal(self, state, player):
        return [0, 1, 2, 3]

    def play(self, state, action):
        if (*state, action) == (3, 3):
            globals()[self.how]()
        return (*state, action)

    def payoffs(self, state):
        return (1, -1) if sum(state) % 3 else (-1, 1)


class ExitsInAProperty(Digits):
    @property
    def players(self):
        sys.exit(0)


class ExitsWhenMade(Digits):
    def __init__(self):
        sys.exit(0)


class Bot:
    def __init__(self, how: str = "nothing"):
        self.how = how

    def act(self, view, rng):
        globals()[self.how]()
        return view.legal[0]


class Unseeded:
    def __init__(self):
        self.shift = random.randrange(100)

    def act(self, view, rng):
        return view.legal[(self.shift + random.randrange(100) + np.random.randint(100)) % len(view.legal)]  # noqa: NPY002


class OwnGenerator:
    def act(self, view, rng):
        return random.SystemRandom().choice(view.legal)


class DrawnTable:
    def probabilities(self, view):
        return {random.choice(view.legal): 1}


def nothing():
    pass


def leave():
    sys.exit(0)


def throw():
    raise GeneratorExit


def vanish():
    os._exit(0)


def crash():
    os.abort()


def sleep():
    time.sleep(1e6)


def spin():
    while True:
        pass


def stubborn():
    while True:
        try:  # noqa: SIM105
            time.sleep(1e6)
        except BaseException:
            pass


def dawdle():
    time.sleep(0.1)


def wait_for_input():
    print("waiting", flush=True)
    os.read(0, 1)
