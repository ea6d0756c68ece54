"""A learner with its rounds under way. It is the same object in the driver and in a Ray actor."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

import numpy as np

from actors.players.frozen import Storable
from actors.rollouts.jobs import Pending, Request
from configs.evolution import with_values
from configs.plan import AgentPlan
from games.game import Array, Game
from learners.learner import Learner, Round

InitialState = dict[str, Array] | Storable | None
"""What a learner begins with: a saved state, a player's weights, or else the agent's own start."""


class LearnerLost(Exception):
    """Its process is gone, with all that it learned since the last generation."""


class Host(Protocol):
    seconds: float  # that its learners have spent on rounds

    def begin(self, seed: tuple[int, ...], initial: InitialState, values: Mapping[str, float] = {}) -> None:
        """Make a new learner, with these `values` in place of its settings'."""

    def requests(self, round: Round) -> list[Request]: ...

    def update(self, played: Sequence[Pending]) -> Callable[[], dict[str, float]]:
        """Learn from the oldest round under way. Call the result next, which waits for its metrics."""

    def policy(self) -> Storable: ...

    def state(self) -> dict[str, Array]: ...

    def acting_state(self) -> dict[str, Array]:
        """A copy of the part of the state that `requests` and `policy` read."""

    def assume(self, acting_state: dict[str, Array]) -> None:
        """Take up that part. The rest, and the rounds under way, stay as they are."""

    def sibling(self) -> AbstractContextManager["Host"]:
        """For a second learner of the same kind, on the same hardware. It needs a `begin`."""


OpenHost = Callable[[AgentPlan], AbstractContextManager[Host]]
"""Puts an agent's learner in another process for a while."""


class LocalHost:
    learner: Learner

    def __init__(self, game: Game, plan: AgentPlan) -> None:
        self._game, self._plan, self.seconds = game, plan, 0.0
        self._rounds: deque[Round] = deque()  # `requests` and `update` draw from one generator

    def begin(self, seed: tuple[int, ...], initial: InitialState, values: Mapping[str, float] = {}) -> None:
        self._rounds.clear()
        settings = with_values(self._plan.settings, values)
        self.learner = self._plan.learner(self._game, settings, np.random.default_rng(seed))
        if isinstance(initial, dict):
            self.learner.restore(initial)
        elif member := initial or self._plan.start:
            self.learner.start_from(member)

    def requests(self, round: Round) -> list[Request]:
        self._rounds.append(round)
        with self._timed():
            return self.learner.requests(round)

    def update(self, played: Sequence[Pending]) -> Callable[[], dict[str, float]]:
        batches = [pending.result() for pending in played]
        with self._timed():
            return self.learner.update(batches, self._rounds.popleft()).copy

    def policy(self) -> Storable:
        return self.learner.policy()

    def state(self) -> dict[str, Array]:
        return self.learner.state()

    def acting_state(self) -> dict[str, Array]:
        others = self.learner.update_only
        return {key: np.array(array) for key, array in self.state().items() if not key.startswith(others)}

    def assume(self, acting_state: dict[str, Array]) -> None:
        kept = {key: array for key, array in self.state().items() if key.startswith(self.learner.update_only)}
        self.learner.restore(kept | acting_state)

    def sibling(self) -> AbstractContextManager["LocalHost"]:
        return nullcontext(LocalHost(self._game, self._plan))

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - began
