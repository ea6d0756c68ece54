"""Grades a player's moves against perfect play, in the actors, since solving is the slow part."""

from dataclasses import dataclass

import numpy as np

from actors.opponents.minimax import action_values, can_solve
from actors.rollouts.episodes import Episodes
from actors.rollouts.recorders import RecordResults, Results
from actors.rollouts.resignations import outcomes
from games.game import Array, Game


@dataclass(frozen=True)
class GradedResults(Results):
    grades: Array  # [3] the player's moves, those that threw away a win, and those that threw away a draw


@dataclass(frozen=True)
class RecordGrades:
    def record(self, game: Game, episodes: Episodes, recorded: Array) -> GradedResults:
        own = episodes.turns == np.repeat(episodes.seats, np.diff(episodes.first))
        own &= outcomes(game, episodes).counted
        values = action_values(game, episodes.states[own])
        assert values is not None
        best, chosen = (
            np.sign(values.max(axis=1)),
            np.sign(values[np.arange(len(values)), episodes.moves[own]]),
        )
        grades = np.array(
            [own.sum(), ((chosen < best) & (best > 0)).sum(), ((chosen < best) & (best == 0)).sum()]
        )
        return GradedResults(**vars(RecordResults().record(game, episodes, recorded)), grades=grades)


def can_grade(game: Game) -> bool:
    """With luck, a position is not simply won, drawn or lost."""
    return game.players == 2 and can_solve(game) and not game.stochastic
