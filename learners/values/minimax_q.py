"""Minimax-Q (Littman 1994): Q-learning over both players' actions, backing up each state's minimax value.

Each seat has its own table. It departs from the paper in solving the states' matrix games once a round
and not after every move, and in a step size that falls with the visits to each pair of actions.
"""

import numpy as np
from pydantic import Field

from actors.players.table import Table
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import RecordTrajectories, Trajectories
from games.common.jit import kernel
from games.compilation.compiled import Compiled
from games.game import Array, Game
from games.matrix_games import solve_matrices
from learners.common.rows import Rows
from learners.common.state import nest, part
from learners.footprint import Footprint, trajectory_bytes
from learners.learner import Learner, RequiredMix, Round
from learners.values.exploration import Exploration, Explorer
from learners.values.value_settings import ValueSettings

_MAX_CELLS = 1 << 25


class MinimaxQSettings(ValueSettings):
    exploration: Exploration = Exploration(start=1, end=0.2, games=400_000)
    step_delay: float = Field(4.0, ge=0)  # the nth visit takes a step of (step_delay + 1) / (step_delay + n)


class MinimaxQ(Learner):
    Settings = MinimaxQSettings
    settings: MinimaxQSettings
    measured = "the maximin policy"

    def __init__(self, game: Game, settings: MinimaxQSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.explorer = Explorer(game, settings.exploration, by_state=True)
        pairs = game.actions, game.actions  # own action, then the other seat's
        self.rows = Rows(  # all for the seat whose information state the row is
            payoffs=np.zeros(pairs),
            visits=np.zeros(pairs, np.int64),
            legal=np.zeros(game.actions, bool),
            value=np.zeros(()),
            strategy=np.zeros(game.actions),
        )

    @classmethod
    def refusal(cls, game: Game, settings: MinimaxQSettings) -> str | None:
        if game.players != 2:
            return f"it needs two players, and {game.name} has one"
        if game.hidden:
            return f"it solves each state by itself, which the hidden information of {game.name} rules out"
        if not isinstance(game, Compiled) or game.tree.legal.size * game.actions > _MAX_CELLS:
            return f"it values every pair of actions in every state, and {game.name} has too many"
        if 2 * game.tree.joint.sum() != len(game.tree.keys):
            return f"it needs every move to be simultaneous, and {game.name} has turns; try q_learning"
        if settings.exploration.shape == "softmax":
            return (
                "it values pairs of actions, so a softmax has nothing to go by; use another exploration.shape"
            )
        return settings.refusal(game)

    @classmethod
    def required_mix(cls, settings: MinimaxQSettings) -> RequiredMix:
        return RequiredMix("self", "it converges only if the opponent, too, goes on trying every action")

    @classmethod
    def footprint(cls, game: Game, settings: MinimaxQSettings) -> Footprint:
        return Footprint(per_decision=trajectory_bytes(game))

    def requests(self, round: Round) -> list[Request]:
        explorer = self.explorer.player(self.policy(), round.played)
        return [Request(explorer, explorer, round.games, RecordTrajectories(), self.settings.seated)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        squared, visited = 0.0, []
        for batch in batches[0]:
            seen: Trajectories = batch.record
            self.explorer.count(seen.keys, seen.actions)
            rows = self.rows.find(seen.keys)
            self.rows["legal"][rows] = seen.legal
            ahead = np.where(seen.last, 0, np.roll(self.rows["value"][rows], -1))
            targets = self.settings.rewards.shape(seen.rewards, seen.last) + self.settings.discount * ahead
            moves = rows, seen.actions.copy(), seen.others.copy(), targets
            squared += _learn(self.rows["payoffs"], self.rows["visits"], *moves, self.settings.step_delay)
            visited.append(rows)
        visits = np.bincount(np.concatenate(visited))
        rows = np.flatnonzero(visits)
        replies = self.rows["visits"][rows].sum(axis=1) > 0  # a seat knows only those that it has met
        self.rows["value"][rows], self.rows["strategy"][rows], _ = solve_matrices(
            self.rows["payoffs"][rows], self.rows["legal"][rows], replies
        )
        return {"td_loss": squared / max(int(visits.sum()), 1), "states": len(self.rows)}

    def policy(self) -> Table:
        keys, rows = self.rows.by_key()
        return Table(keys, self.rows["strategy"][rows])

    def state(self) -> dict[str, Array]:
        return self.rows.state() | nest(explorer=self.explorer.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.rows.restore(state)
        self.explorer.restore(part(state, "explorer"))


@kernel
def _learn(
    payoffs: Array, visits: Array, rows: Array, actions: Array, others: Array, targets: Array, delay: float
) -> float:
    """Update `payoffs` and `visits` in place; return the sum of squared errors."""
    squared = 0.0
    for step, target in enumerate(targets):
        cell = rows[step], actions[step], others[step]
        visits[cell] += 1
        error = target - payoffs[cell]
        payoffs[cell] += error * (delay + 1) / (delay + visits[cell])
        squared += error * error
    return squared
