"""Responses and payoffs learned from games in which a uniformly random explorer meets the opponent.

The explorer tries every line, so one sample of its games says how any strategy would have fared.
"""

from collections.abc import Sequence

import numpy as np

from actors.players.mixture import own_reach
from actors.players.player import greedy, normalise
from actors.rollouts.jobs import Batch
from games.compilation.compiled import Compiled
from games.game import Array
from learners.responses.transitions import Transitions, backup, visits


def response(game: Compiled, replay: Transitions, rng: np.random.Generator) -> Array:
    """[information states]: the best action by fitted Q-iteration; a random one among ties."""
    seen, legal = replay.counts(0), game.tree.legal
    values = np.zeros(legal.shape)
    while not np.array_equal(values, fitted := backup(seen, values, legal)):  # a sweep for each decision deep
        values = fitted
    return np.asarray(np.where(greedy(values, legal), rng.random(legal.shape), -1).argmax(axis=1))


def gains(game: Compiled, explored: Sequence[Batch]) -> Array:
    """[sequences]: what the explorer's one seat wins on each of its sequences; the empty one last.

    By importance sampling: a reward counts for more, the less often it was gone for. Dividing by how
    often each action was in fact taken, and not by its probability, removes the explorer's own luck.
    """
    taken = sum(visits(batch.record, game.tree.legal.shape) for batch in explored)
    reach = own_reach(game, normalise(np.asarray(taken), game.tree.legal)).ravel()
    won = np.zeros(len(reach) + 1)
    for batch in explored:
        sequences, rewards = batch.record.infos * game.actions + batch.record.actions, batch.record.rewards
        np.add.at(won, sequences, rewards / reach[sequences])
        won[-1] += batch.payoff - rewards.sum()  # won before the seat's first move
    return won / sum(batch.games for batch in explored)
