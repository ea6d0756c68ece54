"""Afterstate values by TD(λ) (Sutton 1988): λ = 0 is one-step TD, and λ = 1 is Monte Carlo.

Each seat learns along its own afterstates, with chance and the opponent as the environment. It departs
from the paper in using λ-returns of finished games in place of eligibility traces, and in scaling steps
by temporal coherence (Beal and Smith 1999).
"""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, field_serializer

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from actors.search.afterstate_players import AfterstatePlayer, ValuePlayer
from actors.values.afterstates import Afterstates, RecordAfterstates
from actors.values.rewards import Rewards
from games.game import Array, Game
from learners.common.schedules import Schedule, probability
from learners.common.state import nest, part
from learners.footprint import Footprint, MoveCost, trajectory_bytes
from learners.learner import Learner, Round
from learners.values.approximators import FunctionSettings, Steps, approximator
from learners.values.exploration import Explorer


class TdSettings(FunctionSettings):
    td_lambda: Annotated[Schedule, AfterValidator(probability)] = Schedule(start=0.5, end=0.5)
    off_policy: bool = False  # no value is backed up through a seat's own exploratory move
    ties: Literal["random", "first"] | None = None  # among equal moves in training; by default random

    @field_serializer("td_lambda")
    def _bare_if_constant(self, schedule: Schedule) -> float | dict[str, Any]:
        """As 0.1.0's runs have it, which must still resume."""
        return schedule.start if schedule.start == schedule.end else schedule.model_dump()


class TemporalDifference(Learner):
    Settings = TdSettings
    settings: TdSettings
    measured = "the greedy policy"

    def __init__(self, game: Game, settings: TdSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.values = approximator(game, settings, rng)
        self.update_only = tuple(f"values.{prefix}" for prefix in self.values.update_only)
        self.explorer = Explorer(game, settings.exploration, by_state=settings.kind(game) == "table")

    @classmethod
    def refusal(cls, game: Game, settings: TdSettings) -> str | None:
        return settings.refusal(game)

    @classmethod
    def footprint(cls, game: Game, settings: TdSettings) -> Footprint:
        return Footprint(settings.network_bytes(game), per_decision=trajectory_bytes(game))

    @classmethod
    def move_cost(cls, game: Game, settings: TdSettings) -> MoveCost:
        return settings.move_cost(game, depth=1)

    def start_from(self, member: Storable) -> None:
        self.values.start_from(member)

    def requests(self, round: Round) -> list[Request]:
        greedy = replace(self.policy(), first=self.settings.ties == "first")
        explorer = self.explorer.player(greedy, round.played)
        recorder = RecordAfterstates(self.values.reads)
        return [Request(explorer, None, round.games, recorder, self.settings.seated)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        squared, steps, lambda_ = 0.0, 0, self.settings.td_lambda.at(round.played)
        for batch in batches[0]:
            after: Afterstates = batch.record
            self.explorer.count(after.seen.keys, after.seen.actions)
            squared += self.values.learn(self._steps(after), lambda_, round)
            steps += len(after.signs)
        return {"td_loss": squared / max(steps, 1)}

    def policy(self) -> AfterstatePlayer:
        cls = ValuePlayer if self.settings.rewards == Rewards() else AfterstatePlayer
        return cls(self.values.function(), self.settings.rewards)

    def state(self) -> dict[str, Array]:
        return nest(values=self.values.state(), explorer=self.explorer.state())

    def restore(self, state: dict[str, Array]) -> None:
        self.values.restore(part(state, "values"))
        self.explorer.restore(part(state, "explorer"))

    def _steps(self, after: Afterstates) -> Steps:
        seen, skipped = after.seen, np.zeros(len(after.signs), bool)
        if self.settings.off_policy:
            # Exploring takes probability from the best moves, but never leaves another above a uniform share.
            strayed = seen.behaviour_probs * seen.legal.sum(axis=1) < 1 - 1e-9
            skipped = np.roll(strayed, -1) & ~seen.last
        known = self.settings.rewards.known(after.gained, after.signs == 0)
        rewards = self.settings.rewards.shape(seen.rewards, seen.last)
        return Steps(after.inputs, after.signs, known, rewards, seen.last, skipped)
