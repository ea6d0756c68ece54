"""A recorder for games in which the opponent's experience is worth learning from too."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actors.rollouts.episodes import Episodes
from actors.rollouts.recorders import RecordTrajectories, Trajectories
from games.game import Array, Game


class BothSeats(NamedTuple):
    decisions: Trajectories  # with observations
    own: Array  # bool [steps] made by the request's player


@dataclass(frozen=True)
class RecordBothSeats:
    def record(self, game: Game, episodes: Episodes, recorded: Array) -> BothSeats:
        decisions = RecordTrajectories(observations=True).record(game, episodes, np.ones_like(recorded))
        return BothSeats(decisions, recorded[decisions.games, decisions.seats])
