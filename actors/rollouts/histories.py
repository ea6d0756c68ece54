"""Both seats' decisions in the order of play, for learners whose returns pass through the other's moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actors.rollouts.decisions import Decisions, RecordDecisions, merge
from actors.rollouts.episodes import Episodes
from games.game import Array, Game


@dataclass(frozen=True)
class Histories:
    decisions: Decisions  # but game by game: `last` ends one, and only that step has a reward, its mover's
    seats: Array  # int8 [steps]
    own: Array  # bool [steps] the player's, as against its opponent's


@dataclass(frozen=True)
class RecordHistories:
    """Unless the game is scalar, it keeps only the player's decisions, with all of their rewards."""

    observations: bool

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Histories:
        if not game.scalar:  # others' values say nothing of the player's, so their moves count as chance
            own = RecordDecisions(self.observations).record(game, episodes, recorded)
            return Histories(own, np.zeros(len(own.last), np.int8), np.ones(len(own.last), bool))
        steps = np.flatnonzero(episodes.turns >= 0)
        seats, games = (
            episodes.turns[steps],
            np.repeat(np.arange(len(recorded)), np.diff(episodes.first))[steps],
        )
        last = np.diff(games, append=-1) != 0
        rewards = last * game.payoff(episodes.finals)[games] * (1 - 2 * seats)
        moves = episodes.moves[steps].astype(np.int32), episodes.behaviour_probs[steps], rewards, last
        states = episodes.states.take(steps, 0)
        decisions = RecordDecisions(self.observations).at(
            game, states, game.keys(states), game.legal(states), *moves
        )
        return Histories(decisions, seats, recorded[games, seats])


def merge_histories(records: Sequence[Histories]) -> Histories:
    seats, own = (np.concatenate([getattr(each, name) for each in records]) for name in ("seats", "own"))
    return Histories(merge([each.decisions for each in records]), seats, own)
