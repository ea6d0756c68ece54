"""Tables at which the truth is known, and how often our intervals hold it."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np

from actors import Policy
from actors.rollouts.jobs import LocalPool
from games import CHANCE, TERMINAL, Rules, load_game
from league.evaluation.contests import play_contests
from league.evaluation.matches import Sampling, play_matches
from league.rating.elo import ANCHOR, Ratings

ELO = (0, 60, 150, 300)


class Race(Rules):
    """Each enters one of the runners whose strengths are `ELO`. They finish in a Plackett-Luce order.

    So one runner beats another as often as their Elo says, whoever else takes part.
    """

    actions, payoff_sum = len(ELO), None

    def __init__(self, players=3):
        self.players, self.orders = players, list(permutations(range(players)))

    def start(self):
        return ()

    def turn(self, state):
        return len(state) if len(state) < self.players else CHANCE if len(state) == self.players else TERMINAL

    def legal(self, state, player):
        return range(self.actions)

    def chance_outcomes(self, state):
        weights = 10 ** (np.array(ELO)[list(state)][self.orders] / 400)  # [orders, places], the last first
        return list(enumerate((weights / weights.cumsum(axis=1)).prod(axis=1)))

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        return [self.orders[state[-1]].index(seat) for seat in range(self.players)]


@dataclass(frozen=True, eq=False)
class Runner(Policy):
    action: int

    def probabilities(self, game, states):
        return np.eye(game.actions)[np.full(len(states), self.action)]


def race(players):
    return load_game(f"{__file__}:Race:players={players}")


def ratings_of(game, sampling, player=Runner):
    """Of a round robin among four players. The first stands in for `random`."""
    runners = {str(number) if number else ANCHOR: player(number) for number in range(len(ELO))}
    pairs, ratings = list(combinations(runners, 2)), Ratings()
    matches = play_contests(game, [(runners[a], runners[b]) for a, b in pairs], LocalPool(game), sampling)
    ratings.add(match.pairing(*pair) for pair, match in zip(pairs, matches, strict=True))
    return ratings


def elo_coverage(game, seeds, games=400, player=Runner):
    """The share of Elo intervals that hold a runner's true strength, or another player's exact rating."""
    truth, held = dict(zip("0123", ELO, strict=True)), []
    if player is not Runner:
        truth, player = ratings_of(game, Sampling(), player).fit(), cache(player)
    for seed in seeds:
        ratings = ratings_of(game, Sampling(games, 0, (seed,), games, always=True), player)
        elo, margins = ratings.fit(), ratings.margins()
        held += [abs(elo[name] - truth[name]) <= margins[name] for name in "123"]
    return float(np.mean(held))


def match_coverage(game, player, opponent, seeds, games=400):
    """The shares of sampled intervals that hold the exact score, payoff, and score both ways round."""
    pool, held = LocalPool(game), []
    [exact], [mutual] = (
        f(game, [(player, opponent)], pool, Sampling()) for f in (play_matches, play_contests)
    )
    for seed in seeds:
        sampling = Sampling(games, 0, (seed,), games, always=True)
        [one], [both] = (f(game, [(player, opponent)], pool, sampling) for f in (play_matches, play_contests))
        intervals = one.score_interval, one.payoff_interval, both.score_interval
        truths = exact.score, exact.tally.payoff, mutual.score
        held.append([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])
    return np.mean(held, axis=0)
