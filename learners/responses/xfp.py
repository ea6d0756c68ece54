"""Full-width extensive-form fictitious play (Heinrich, Lanctot and Silver 2015, algorithm 1).

A round is one iteration: both seats best respond to the average, which starts as uniform play. It keeps
the sum of all realisation plans, which gives the paper's update with no rounding carried forward.
"""

import numpy as np

from actors.players.frozen import Storable
from actors.players.mixture import own_reach
from actors.players.player import normalise
from actors.players.table import Table
from actors.rollouts.jobs import Batch, Request
from games.exact.response import best_response
from games.game import Array, Game
from learners.learner import Round, Settings
from learners.responses.averaging import Averaging


class FictitiousPlay(Averaging):
    measured = "the average policy"
    exact = True

    def __init__(self, game: Game, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        # Both are [information states, actions].
        self._uniform = own_reach(self.history_game, normalise(self.history_game.tree.legal))
        self.responses = np.zeros(self._uniform.shape)  # how many went there and took the action

    def requests(self, round: Round) -> list[Request]:
        return []

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        response = best_response(self.history_game, normalise(self._uniform + self.responses))
        self.responses += own_reach(self.history_game, response.table(self.game.actions))
        return {}

    def policy(self) -> Storable:
        rows = self.responses.any(axis=1)  # elsewhere the average is still uniform
        return self.player(
            Table(self.history_game.tree.keys[rows], self._uniform[rows] + self.responses[rows])
        )

    def state(self) -> dict[str, Array]:
        sequences = np.flatnonzero(self.responses)
        return {"sequences": sequences, "responses": self.responses.flat[sequences]}

    def restore(self, state: dict[str, Array]) -> None:
        self.responses[:] = 0
        self.responses.flat[state["sequences"]] = state["responses"]
