"""Fictitious self-play in its league form (Vinyals et al. 2019).

Each round learns a response, from games alone, to a uniform draw among all the responses so far. The
draw nears an equilibrium; the responses do not. The first of them is a random pure strategy.
"""

import numpy as np
from pydantic import Field

from actors.players.frozen import Storable
from actors.players.mixture import pure_strategies
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import RecordCounts
from games.game import Array, Game
from learners.common.state import nest, part
from learners.learner import Round, Settings
from learners.responses import sampled_oracle
from learners.responses.averaging import Averaging
from learners.responses.strategies import StrategySet, initial_strategies, mix
from learners.responses.transitions import Transitions


class LeagueFspSettings(Settings):
    recency: float = Field(40.0, ge=0)  # in learning a response, round n's games have weight n ** recency


class LeagueFictitiousPlay(Averaging):
    Settings = LeagueFspSettings
    measured = "the uniform mixture of the responses"

    def __init__(self, game: Game, settings: LeagueFspSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.populations = initial_strategies(self.history_game, rng)
        self.responses = np.zeros((1, 2), np.int64)  # [responses, seats] numbers in the populations
        self.replay = Transitions(*self.history_game.tree.legal.shape)

    def requests(self, round: Round) -> list[Request]:
        return [Request(self.explorer, self.policy(), max(round.games, 2), RecordCounts())]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        kept = (round.index / (round.index + 1)) ** self.settings.recency
        self.replay.add((batch.record for batch in batches[0]), kept)
        choice = sampled_oracle.response(self.history_game, self.replay, round.rng)
        latest = list(map(StrategySet.add, self.populations, pure_strategies(self.history_game, choice)))
        self.responses = np.vstack([self.responses, latest])
        return {"strategies": sum(map(len, self.populations))}

    def policy(self) -> Storable:
        shares = [np.bincount(numbers) / len(numbers) for numbers in self.responses.T]
        return self.player(mix(self.history_game, self.populations, shares))

    def state(self) -> dict[str, Array]:
        first, second = self.populations
        return {"responses": self.responses} | nest(
            first=first.state(), second=second.state(), replay=self.replay.state()
        )

    def restore(self, state: dict[str, Array]) -> None:
        self.populations = [StrategySet.restored(part(state, seat)) for seat in ("first", "second")]
        self.responses = state["responses"].copy()
        self.replay.restore(part(state, "replay"))
