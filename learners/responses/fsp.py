"""Fictitious self-play (Heinrich, Lanctot and Silver 2015), with tables.

The response is fitted Q-iteration over a replay memory, and the average is a count of the responses'
moves. It departs from the paper in three ways:

- The replay memory keeps every game against past responses, not a window of games against their
  average. `learners.responses.fictitious` says why they agree.
- Later responses weigh more in the average, unless `recency` is 0.
- The response is greedy, and to an average that leans towards the latest response, as in NFSP, unless
  `anticipation` is 0.
"""

import numpy as np
from pydantic import PositiveInt

from actors.players.player import normalise
from actors.players.table import Table
from actors.rollouts.recorders import Counts
from learners.learner import Round
from learners.responses.fictitious import CountedFictitiousPlay, FictitiousSettings
from learners.responses.transitions import backup, visits


class FspSettings(FictitiousSettings):
    sweeps: PositiveInt = 3  # of Q-iteration in a round, starting from the last round's values


class FictitiousSelfPlay(CountedFictitiousPlay):
    Settings = FspSettings
    settings: FspSettings

    def fit(self, seen: Counts, round: Round) -> dict[str, float]:
        before = self.values
        for _ in range(self.settings.sweeps):
            self.values = backup(seen, self.values, self.legal)
        change = np.average(np.square(self.values - before), weights=visits(seen, self.legal.shape))
        return {"response_loss": float(change)}

    def policy(self) -> Table:
        return Table(self.keys, normalise(self.behaviour, self.legal))
