"""Tabular Q-learning (Watkins 1989), with the opponent as part of the environment.

It departs from the textbook in replaying each game backwards, so that a result reaches the first
move in one pass.
"""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from actors.jobs import Batch, Request
from actors.player import Noisy
from actors.recorders import RecordTrajectories, Trajectories
from actors.value_table import ValueTable
from games.game import Array, Game
from games.jit import kernel
from learners.learner import Learner, Round, Settings
from learners.rows import Rows
from learners.schedules import Schedule, probability

_DECAYING_VISITS = 100_000


class QSettings(Settings):
    exploration: Annotated[Schedule, AfterValidator(probability)] = Schedule(
        start=0.6, end=0.25, games=500_000
    )
    step_size: float = Field(0.002, gt=0, le=1)  # the least; the nth visit takes n ** -step_decay until then
    step_decay: float = Field(0.8, gt=0, le=1)
    discount: float = Field(1.0, ge=0, le=1)


class QLearning(Learner):
    Settings = QSettings
    settings: QSettings
    measured = "the greedy policy"

    def __init__(self, game: Game, settings: QSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        # By the number of earlier visits; the last stands for all later ones.
        self._steps = np.maximum(
            np.arange(1, 1 + _DECAYING_VISITS) ** -settings.step_decay, settings.step_size
        )
        self._steps[-1] = settings.step_size
        self.rows = Rows(
            values=np.zeros(game.actions, np.float32),
            visits=np.zeros(game.actions, np.int32),
            legal=np.zeros(game.actions, bool),
        )

    def requests(self, round: Round) -> list[Request]:
        explorer = Noisy(self.policy(), self.settings.exploration.at(round.played))
        return [Request(explorer, None, round.games, RecordTrajectories())]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        squared, steps = 0.0, 0
        for batch in batches[0]:
            seen: Trajectories = batch.record
            rows = self.rows.find(seen.keys)
            self.rows["legal"][rows] = seen.legal
            tables = self.rows["values"], self.rows["visits"], self.rows["legal"]
            moves = rows, seen.actions.copy(), seen.rewards.copy(), seen.last.copy()
            squared += _learn(*tables, *moves, self._steps, self.settings.discount)
            steps += len(rows)
        return {"td_loss": squared / max(steps, 1), "states": len(self.rows)}

    def policy(self) -> ValueTable:
        keys, rows = self.rows.by_key()
        return ValueTable.from_action_values(keys, self.rows["values"][rows], self.rows["legal"][rows])

    def state(self) -> dict[str, Array]:
        return self.rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)


@kernel
def _learn(
    values: Array,
    visits: Array,
    legal: Array,
    rows: Array,
    actions: Array,
    rewards: Array,
    last: Array,
    steps: Array,
    discount: float,
) -> float:
    """Update `values` and `visits` in place; return the sum of squared errors."""
    squared = 0.0
    for step in range(len(rows) - 1, -1, -1):
        row, action, best = rows[step], actions[step], 0.0
        if not last[step]:
            best = -np.inf
            for reply in range(values.shape[1]):
                if legal[rows[step + 1], reply]:
                    best = max(best, values[rows[step + 1], reply])
        error = rewards[step] + discount * best - values[row, action]
        values[row, action] += steps[visits[row, action]] * error
        visits[row, action] = min(visits[row, action] + 1, len(steps) - 1)
        squared += error * error
    return squared
