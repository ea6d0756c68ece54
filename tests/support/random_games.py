"""Seeded random small games in plain Python, and slow but plain answers that use the rules alone."""

import itertools
import math
import random
from collections import defaultdict
from functools import cache

import numpy as np

from games import CHANCE, SIMULTANEOUS, TERMINAL, load_game
from games.backends.describe import describe
from games.backends.interpreted import Interpreted
from games.compilation.compiler import compile_game


class Open:
    """A DAG of (depth, place), with chance, extra turns, gaps among the actions and simultaneous moves."""

    actions = 4

    def __init__(self, seed: int = 0, depth: int = 5, together: bool = True, players: int = 2):
        self.seed, self.depth, self.players = seed, depth, players
        self.turns = [0, CHANCE] + [1] * (players - 1) + [SIMULTANEOUS] * (together and players == 2)
        for method in ("turn", "legal", "chance_outcomes", "play", "payoffs", "information"):
            if hasattr(self, method):  # seeding a generator at every call would be most of the tests' time
                setattr(self, method, cache(getattr(self, method)))

    def dice(self, *about):
        return random.Random(repr((self.seed, about)))

    def start(self):
        return 0, 0

    def turn(self, state):
        if state[0] == self.depth or (state[0] > 2 and self.dice("end", state).random() < 0.2):
            return TERMINAL
        return self.dice("turn", state).choice(self.turns) if state[0] != 1 else self.turns[-1]

    def legal(self, state, player):
        dice = self.dice("legal", state, player)
        return sorted(dice.sample(range(self.actions), dice.choice([1, 2, 2, 3])))

    def chance_outcomes(self, state):
        share = self.dice("chance", state).uniform(0.1, 0.9)
        return [(1, share), (7, 1 - share)]

    def play(self, state, action):
        return state[0] + 1, self.dice("play", state, action).randrange(5)

    def payoffs(self, state):
        won = self.dice("payoff", state).randint(-3, 3)
        return (won, -won)[: self.players]


class Cyclic(Open):
    """After each move chance ends the game, or sends it to any place, the start included."""

    def turn(self, state):
        return [self.dice("turn", state).choice([t for t in self.turns if t != CHANCE]), CHANCE, TERMINAL][
            state[0]
        ]

    def chance_outcomes(self, state):
        return [(0, 0.3), (1, 0.5), (2, 0.2)]

    def play(self, state, action):
        stage = 1 if state[0] == 0 else 2 if action == 2 else 0
        return stage, self.dice("play", state, action).randrange(6)


class Hidden(Open):
    """Turns follow a fixed schedule, and each move is shown to the other player or kept from them."""

    actions = 3

    def start(self):
        return ()

    def turn(self, state):
        return TERMINAL if len(state) == self.depth else self.schedule(len(state))

    def schedule(self, step):
        return self.dice("turn", step).choice(self.turns) if step >= self.players else step

    def information(self, state, player):
        def seen(step, move):
            if self.schedule(step) == player or self.dice("shown", step, move, player).random() < 0.3:
                return move
            return move[player] if self.schedule(step) == SIMULTANEOUS else "?"

        return tuple(seen(step, move) for step, move in enumerate(state))

    def legal(self, state, player):
        return sorted(self.dice("legal", self.information(state, player), player).sample(range(3), 2))

    def play(self, state, action):
        return (*state, action)


def random_game(kind, budget=None, **options):
    return load_game(
        f"{__file__}:{kind}:{','.join(f'{key}={value}' for key, value in options.items())}", budget
    )


def random_table(game, rng, kind="dense"):
    """`sparse` leaves about half the legal actions out, and `pure` all but one."""
    weights = (rng.random(game.tree.legal.shape) + 0.01) * game.tree.legal
    best = weights == weights.max(axis=1, keepdims=True)
    kept = {"dense": True, "sparse": best | (rng.random(best.shape) < 0.3), "pure": best}[kind]
    return weights * kept / (weights * kept).sum(axis=1, keepdims=True)


def by_name(game, table):
    """A table as a dict from (seat, information state as text) to its row."""
    nodes = game.tree.node
    return dict(
        zip(
            zip(game.turn(nodes).tolist(), game.information_state_strings(nodes), strict=True),
            table,
            strict=True,
        )
    )


def name(rules, state, seat):
    if hasattr(rules, "information"):
        return seat, describe(rules.information(state, seat))
    return seat, getattr(rules, "describe", describe)(state)


def branches(rules, state, policy):
    """(probability, next state) for every move of an unfinished state."""
    turn = rules.turn(state)
    if turn == CHANCE:
        return [(chance, rules.play(state, outcome)) for outcome, chance in rules.chance_outcomes(state)]
    seats = (0, 1) if turn == SIMULTANEOUS else (turn,)
    return [
        (
            math.prod(
                policy[name(rules, state, seat)][move] for seat, move in zip(seats, moves, strict=True)
            ),
            rules.play(state, moves if turn == SIMULTANEOUS else moves[0]),
        )
        for moves in itertools.product(*(rules.legal(state, seat) for seat in seats))
    ]


def endings(rules, policy):
    """The probability of each of the first seat's payoffs, in a game without cycles."""

    @cache
    def after(state):
        if rules.turn(state) == TERMINAL:
            return {rules.payoffs(state)[0]: 1.0}
        found = defaultdict(float)
        for share, child in branches(rules, state, policy):
            for payoff, chance in after(child).items() if share else ():
                found[payoff] += share * chance
        return found

    return after(rules.start())


def expected(rules, policy):
    return sum(payoff * chance for payoff, chance in endings(rules, policy).items())


def pure_strategies(game, seat):
    """Every way of choosing one action in each of a seat's information states, in the form of `by_name`."""
    own = {key: np.flatnonzero(row) for key, row in by_name(game, game.tree.legal).items() if key[0] == seat}
    for actions in itertools.product(*own.values()):
        yield dict(zip(own, np.eye(game.actions)[list(actions)], strict=True))


def small_games(kind, count, most_strategies, **options):
    """The first seeds whose seats each have few enough pure strategies to try them all."""

    def suits(seed):
        tree = compile_game(Interpreted(globals()[kind](seed, **options)), 10_000)
        choices, seats = tree.legal.sum(axis=1), tree.turn[tree.node]
        counts = [np.prod(choices[seats == seat], dtype=float) for seat in range(options.get("players", 2))]
        return min(counts) >= 2 and max(counts) <= most_strategies

    seeds = filter(suits, range(1000))
    return [random_game(kind, seed=next(seeds), **options) for _ in range(count)]
