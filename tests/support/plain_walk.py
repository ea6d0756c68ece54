"""Results and best responses by plain recursion over a game's own rules, to check the product's against."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

from actors import Policy
from games import CHANCE, SIMULTANEOUS, TERMINAL
from games.backends.describe import describe


@dataclass(frozen=True, eq=False)
class Arbitrary(Policy):
    """Its probabilities are random numbers, seeded by the seat and what it knows."""

    seed: int

    def shares(self, seat, known, legal):
        rng = random.Random(f"{self.seed}|{seat}|{known}")
        weights = {action: rng.random() ** 2 + 0.01 for action in legal}
        return {action: weight / sum(weights.values()) for action, weight in weights.items()}

    def probabilities(self, game, states):
        table, masks = np.zeros((len(states), game.actions)), game.legal(states)
        known = zip(game.turn(states), game.information_state_strings(states), masks, strict=True)
        for row, (seat, text, mask) in zip(table, known, strict=True):
            row[mask] = list(self.shares(seat, text, np.flatnonzero(mask)).values())
        return table


def known(rules, state, seat):
    return describe(rules.information(state, seat) if hasattr(rules, "information") else state)


def branches(rules, state, seating, free=None):
    """(probability, the `free` seat's action or None, next state). That seat's actions each count as sure."""
    turn = rules.turn(state)
    if turn == CHANCE:
        return [(prob, None, rules.play(state, outcome)) for outcome, prob in rules.chance_outcomes(state)]
    seats = range(len(seating)) if turn == SIMULTANEOUS else [turn]
    shares = {s: seating[s].shares(s, known(rules, state, s), rules.legal(state, s)) for s in seats}
    moves = [dict(zip(seats, actions, strict=True)) for actions in product(*shares.values())]
    return [
        (
            math.prod(shares[seat][action] for seat, action in move.items() if seat != free),
            move.get(free),
            rules.play(state, tuple(move.values()) if turn == SIMULTANEOUS else move[turn]),
        )
        for move in moves
    ]


def endings(rules, seating, state=None, reach=1.0):
    """(probability, payoffs) of every game, with one `Arbitrary` for each seat."""
    state = rules.start() if state is None else state
    if rules.turn(state) == TERMINAL:
        return [(reach, np.array(rules.payoffs(state), float))]
    onward = branches(rules, state, seating)
    return [each for prob, _, after in onward for each in endings(rules, seating, after, reach * prob)]


def best_response_payoff(rules, seating, seat, reached=None):
    """`reached` are the (probability, state) pairs that one sequence of the seat's own choices leads to."""
    waiting, total = list([(1.0, rules.start())] if reached is None else reached), 0.0
    choices = defaultdict(lambda: defaultdict(list))  # by what it knows, then by its action
    while waiting:
        reach, state = waiting.pop()
        if rules.turn(state) == TERMINAL:
            total += reach * rules.payoffs(state)[seat]
            continue
        for prob, action, after in branches(rules, state, seating, seat):
            into = waiting if action is None else choices[known(rules, state, seat)][action]
            into.append((reach * prob, after))
    return total + sum(
        max(best_response_payoff(rules, seating, seat, onward) for onward in actions.values())
        for actions in choices.values()
    )
