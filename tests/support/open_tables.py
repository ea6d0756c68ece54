"""An open game for several seats with everything that a search must get right, and its plain solution."""

import random
from functools import cache

import numpy as np

from games import CHANCE, TERMINAL, GameSpec, Rules


class Maze(Rules):
    """A state is its moves. Who moves, how, and what each seat wins all follow from them at random."""

    actions = 3

    def __init__(self, players=3, sides=0, luck=False, paying=False, prizes=1000, length=5):
        self.players, self.sides, self.payoff_sum = players, sides or players, None
        self.luck, self.paying, self.prizes, self.length = luck, paying, prizes, length
        teams = np.array_split(range(players), sides) if sides else None
        self.side = [side for side, team in enumerate(teams) for _ in team] if sides else range(players)
        self.spec = GameSpec(teams=teams and [team.tolist() for team in teams], intermediate_rewards=paying)

    def start(self):
        return ()

    def turn(self, state):
        if len(state) == self.length or (len(state) > 2 and _draw(state, "end", 5) == 0):
            return TERMINAL
        if self.luck and state and _draw(state, "luck", 3) == 0:
            return CHANCE
        return _draw(state, "seat", self.players)

    def chance_outcomes(self, state):
        return [(0, 0.25), (2, 0.75)]

    def legal(self, state, player):
        return (0, 2) if len(state) > 1 and _draw(state, "legal", 3) == 0 else (0, 1, 2)

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        paid = [state[: end + 1] for end in range(len(state))] if self.paying else [state]
        return [sum(_draw(each, side, self.prizes) for each in paid) for side in self.side]

    def observe(self, state, player):
        return [
            move == action for move in (*state, *[-1] * self.length)[: self.length] for action in range(3)
        ]


class JudgedMaze(Maze):
    def evaluate(self, state):
        return [_draw(state, f"guess {side}", self.prizes) for side in self.side]


@cache
def _draw(state, purpose, count):
    return random.Random(f"{state} {purpose}").randrange(count)


def max_n(rules, state, depth=100, leaf=None):
    """Each seat's value, by plain recursion. A mover chooses uniformly among its best moves."""
    turn = rules.turn(state)
    if turn == TERMINAL:
        return np.array(rules.payoffs(state), float)
    if not depth:
        return np.array(leaf(state), float)
    if turn == CHANCE:
        return sum(
            p * max_n(rules, rules.play(state, o), depth, leaf) for o, p in rules.chance_outcomes(state)
        )
    return np.mean(list(best_moves(rules, state, depth, leaf).values()), axis=0)


def best_moves(rules, state, depth=100, leaf=None):
    """The mover's best moves, with each seat's value after them."""
    turn = rules.turn(state)
    after = {a: max_n(rules, rules.play(state, a), depth - 1, leaf) for a in rules.legal(state, turn)}
    top = max(values[turn] for values in after.values())
    return {action: values for action, values in after.items() if values[turn] > top - 1e-9}


def decisions(game, games=6):
    """The distinct positions of a few random games in which a player is to move."""
    rng, states, seen = np.random.default_rng(0), game.start(games), []
    while len(states := states[game.turn(states) != TERMINAL]):
        seen.append(states[game.turn(states) >= 0])
        states = game.step(states, game.random_moves(states, rng))
    found = np.concatenate(seen)
    return found[np.unique(game.state_hashes(found), return_index=True)[1]]
