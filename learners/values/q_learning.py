"""Tabular Q-learning (Watkins 1989), with the other seats as part of the environment.

It departs from the textbook in replaying each game backwards, so that a result reaches the first
move in one pass.
"""

import numpy as np
from pydantic import Field

from actors.players.frozen import Storable
from actors.players.value_table import ValueTable
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import RecordTrajectories, Trajectories
from games.common.jit import kernel
from games.game import Array, Game
from learners.common.rows import Rows
from learners.common.starting import wrong_kind
from learners.common.state import nest, part
from learners.footprint import Footprint, trajectory_bytes
from learners.learner import Learner, Round
from learners.values.exploration import Exploration, Explorer
from learners.values.value_settings import ValueSettings

_DECAYING_VISITS = 100_000


class QSettings(ValueSettings):
    exploration: Exploration = Exploration(start=0.6, end=0.25, games=500_000)
    step_size: float = Field(0.002, gt=0, le=1)  # the least; the nth visit takes n ** -step_decay until then
    step_decay: float = Field(0.8, ge=0, le=1)  # 0 makes every step `step_size`


class QLearning(Learner):
    Settings = QSettings
    settings: QSettings
    measured = "the greedy policy"
    multiplayer = True

    def __init__(self, game: Game, settings: QSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.explorer = Explorer(game, settings.exploration, by_state=True)
        # By the number of earlier visits; the last stands for all later ones.
        decaying = np.arange(1, _DECAYING_VISITS if settings.step_decay else 1) ** -settings.step_decay
        self._steps = np.maximum(np.append(decaying, 0), settings.step_size)
        self.rows = Rows(
            values=np.zeros(game.actions, np.float32),
            visits=np.zeros(game.actions, np.int32),
            legal=np.zeros(game.actions, bool),
        )

    @classmethod
    def refusal(cls, game: Game, settings: QSettings) -> str | None:
        return settings.refusal(game)

    @classmethod
    def footprint(cls, game: Game, settings: QSettings) -> Footprint:
        return Footprint(per_decision=trajectory_bytes(game))

    def start_from(self, member: Storable) -> None:
        if not isinstance(member, ValueTable):
            raise wrong_kind(member, "a table of action values, as q_learning makes")
        rows = self.rows.find(member.keys)
        self.rows["values"][rows], self.rows["legal"][rows] = member.q, member.legal
        # What it has learned takes the least step from here on, since a first step of 1 would erase it.
        self.rows["visits"][rows] = np.where(member.q, len(self._steps) - 1, 0)

    def requests(self, round: Round) -> list[Request]:
        explorer = self.explorer.player(self.policy(), round.played)
        return [Request(explorer, None, round.games, RecordTrajectories(), self.settings.seated)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        squared, steps = 0.0, 0
        for batch in batches[0]:
            seen: Trajectories = batch.record
            self.explorer.count(seen.keys, seen.actions)
            rows = self.rows.find(seen.keys)
            self.rows["legal"][rows] = seen.legal
            tables = self.rows["values"], self.rows["visits"], self.rows["legal"]
            rewards = self.settings.rewards.shape(seen.rewards, seen.last)
            moves = rows, seen.actions.copy(), rewards, seen.last.copy()
            squared += _learn(*tables, *moves, self._steps, self.settings.discount)
            steps += len(rows)
        return {"td_loss": squared / max(steps, 1), "states": len(self.rows)}

    def policy(self) -> ValueTable:
        keys, rows = self.rows.by_key()
        return ValueTable.from_action_values(keys, self.rows["values"][rows], self.rows["legal"][rows])

    def state(self) -> dict[str, Array]:
        return self.rows.state() | nest(explorer=self.explorer.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)
        self.explorer.restore(part(state, "explorer"))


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
