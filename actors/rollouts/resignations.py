"""Results of games in which a player resigned.

Such a game is played to its end all the same, so that learners only ever see finished games. Whatever
reports a result leaves out the moves from the resignation on, and gives the game to the other player.
"""

from typing import NamedTuple

import numpy as np

from actors.players.transcripts import RESIGNED
from actors.rollouts.episodes import Episodes
from games.game import Array, Game


class Outcomes(NamedTuple):
    payoffs: Array  # [games] the first seat's
    resigned: Array  # bool [games] the loser resigned
    counted: Array  # bool [steps] made before any resignation


def outcomes(game: Game, episodes: Episodes) -> Outcomes:
    payoffs, counted = game.payoff(episodes.finals).copy(), np.ones(len(episodes.moves), bool)
    resigned = np.zeros(len(payoffs), bool)
    if RESIGNED in episodes.notes:
        stake = np.abs(payoffs).max() or 1.0
        steps = np.flatnonzero(episodes.notes[RESIGNED])
        games, earliest = np.unique(np.searchsorted(episodes.first, steps, "right") - 1, return_index=True)
        for index, step in zip(games, steps[earliest], strict=True):
            payoffs[index], resigned[index] = stake if episodes.turns[step] else -stake, True
            counted[step : episodes.first[index + 1]] = False
    return Outcomes(payoffs, resigned, counted)
