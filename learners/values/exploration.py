"""How a value learner strays from its greedy policy in training."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from actors.players.player import Greedy, Noisy, Policy
from actors.values.explorers import ActionCounts, Boltzmann, CountBasedEpsilonGreedy
from games.game import Array, Game
from learners.common.rows import Rows
from learners.common.schedules import Schedule

_COUNTED = {"inverse": "decay", "softmax": "sharpness"}  # the shapes that count actions, and their settings


class Exploration(Schedule):
    """A schedule of ε, or one of two shapes that go by t, the number of times that an action was taken.

    `inverse` is ε = start / (1 + decay * t). `softmax` has an inverse temperature of sharpness * log(t + 1).
    """

    start: float = Field(ge=0, le=1)
    end: float = Field(ge=0, le=1)
    shape: Literal["linear", "exponential", "inverse", "softmax"] = "linear"  # type: ignore[assignment]
    decay: PositiveFloat | None = None
    sharpness: PositiveFloat | None = None

    @property
    def counted(self) -> bool:
        return self.shape in _COUNTED

    @model_validator(mode="before")
    @classmethod
    def _counts_need_no_horizon(cls, value: Any) -> Any:
        if not (isinstance(value, dict) and str(value.get("shape")) in _COUNTED):
            return value
        start = value.get("start", 1)
        return value | {"start": start, "end": start, "games": 1}

    @model_validator(mode="after")
    def _has_the_settings_of_its_shape(self) -> Self:
        for shape, setting in _COUNTED.items():
            if self.shape == shape and getattr(self, setting) is None:
                raise ValueError(f"the shape {shape} needs `{setting}`")
            if self.shape != shape and getattr(self, setting) is not None:
                raise ValueError(f"`{setting}` is for the shape {shape}, and this one is {self.shape}")
        return self


class Explorer:
    """Makes a learner's exploring players, and keeps the counts that they go by, which are part of its state.

    A table counts each action `by_state`. A learner that generalises seldom meets a state twice, so it
    counts each action over all states.
    """

    def __init__(self, game: Game, settings: Exploration, by_state: bool) -> None:
        self._settings, self._by_state = settings, by_state
        self._rows = Rows(counts=np.zeros(game.actions, np.int64))  # all under key 0, unless by state

    def player(self, policy: Policy, played: int) -> Policy:
        """`policy`, exploring as it should after `played` games. For a softmax it must be `Greedy`."""
        settings = self._settings
        if settings.sharpness:
            assert isinstance(policy, Greedy)
            return Boltzmann(policy, self._taken(), settings.sharpness)
        if settings.decay:
            return CountBasedEpsilonGreedy(policy, self._taken(), settings.start, settings.decay)
        noise = settings.at(played)
        return Noisy(policy, noise) if noise else policy

    def count(self, keys: Array, actions: Array) -> None:
        """Note the actions [steps] that were taken in these information states [steps]."""
        if self._settings.counted:
            rows = self._rows.find(keys if self._by_state else np.zeros(len(actions), np.uint64))
            np.add.at(self._rows["counts"], (rows, actions), 1)

    def state(self) -> dict[str, Array]:
        return self._rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._rows.restore(state)

    def _taken(self) -> ActionCounts:
        if not self._by_state:
            return ActionCounts(None, self._rows["counts"].sum(axis=0))
        keys, rows = self._rows.by_key()
        return ActionCounts(keys, self._rows["counts"][rows])
