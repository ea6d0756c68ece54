"""A learner with its rounds under way. It is the same object in the driver and in a Ray actor."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from configs.plan import AgentPlan
from games.game import Array, Game
from learners.learner import Learner, Round

InitialState = dict[str, Array] | Storable | None
"""What a learner begins with: a saved state, a player's weights, or else the agent's own start."""


class LearnerLost(Exception):
    """Its process is gone, with all that it learned since the last generation."""


class Host(Protocol):
    def begin(self, seed: tuple[int, ...], initial: InitialState) -> None:
        """Make a new learner."""

    def requests(self, round: Round) -> list[Request]: ...

    def update(self, batches: list[list[Batch]]) -> Callable[[], dict[str, float]]:
        """Learn from the oldest round under way. Calling the result waits for its metrics."""

    def policy(self) -> Storable: ...

    def state(self) -> dict[str, Array]: ...


OpenHost = Callable[[AgentPlan], AbstractContextManager[Host]]
"""Puts an agent's learner in another process for a while."""


class LocalHost:
    learner: Learner

    def __init__(self, game: Game, plan: AgentPlan) -> None:
        self._game, self._plan = game, plan
        self._rounds: deque[Round] = deque()  # `requests` and `update` draw from one generator

    def begin(self, seed: tuple[int, ...], initial: InitialState) -> None:
        self._rounds.clear()
        self.learner = self._plan.learner(self._game, self._plan.settings, np.random.default_rng(seed))
        if isinstance(initial, dict):
            self.learner.restore(initial)
        elif member := initial or self._plan.start:
            self.learner.start_from(member)

    def requests(self, round: Round) -> list[Request]:
        self._rounds.append(round)
        return self.learner.requests(round)

    def update(self, batches: list[list[Batch]]) -> Callable[[], dict[str, float]]:
        return self.learner.update(batches, self._rounds.popleft()).copy

    def policy(self) -> Storable:
        return self.learner.policy()

    def state(self) -> dict[str, Array]:
        return self.learner.state()
