"""The base of learners that average whole strategies, which is exact only with perfect recall."""

from typing import Any

import numpy as np

from actors.players.frozen import Storable
from actors.players.history import HistoryPlayer, keeps_history
from actors.players.mixture import Mixture
from actors.players.player import Uniform
from actors.players.table import Table
from games.compilation.unmerged import lacks_recall, with_recall
from games.game import Game
from learners.learner import Learner, RequiredMix


class Averaging(Learner):
    """Where the game merges equal positions, it works on the unmerged tree."""

    lag = 0

    def __init__(self, game: Game, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.history_game = with_recall(game)
        self.explorer = HistoryPlayer(Uniform()) if keeps_history(self.history_game) else Uniform()

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        if game.players != 2:
            return f"it needs two players, and {game.name} has one"
        if reason := lacks_recall(game):
            return f"exact averaging needs the unmerged tree, and {reason}"
        return None

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return RequiredMix(
            "self", "it nears an equilibrium only by responding to its own mixture of responses"
        )

    def player(self, policy: Table | Mixture) -> Storable:
        """A policy of `history_game`, as a player of the game itself."""
        return HistoryPlayer(policy) if keeps_history(self.history_game) else policy
