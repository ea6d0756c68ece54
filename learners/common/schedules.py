"""Settings that change as games are played."""

from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from learners.learner import Settings


class Schedule(Settings):
    """From `start` to `end` over its own horizon of `games`, then level. A bare number is a constant."""

    start: NonNegativeFloat
    end: NonNegativeFloat
    games: PositiveInt = 1
    shape: Literal["linear", "exponential"] = "linear"

    @model_validator(mode="before")
    @classmethod
    def _constant(cls, value: Any) -> Any:
        return {"start": value, "end": value} if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _can_decay(self) -> Self:
        if self.shape == "exponential" and not (self.start and self.end):
            raise ValueError("an exponential schedule cannot start or end at 0")
        return self

    @model_validator(mode="after")
    def _has_horizon(self) -> Self:
        if self.start != self.end and self.games == 1:
            raise ValueError(
                f"goes from {self.start:g} to {self.end:g}, so it needs `games`, the number to get there in; "
                "for a constant, give one number"
            )
        return self

    def at(self, games: int) -> float:
        share = min(games / self.games, 1.0)
        if self.shape == "exponential":
            return float(self.start * (self.end / self.start) ** share)
        return self.start + (self.end - self.start) * share


def probability(schedule: Schedule) -> Schedule:
    """A validator for schedules of probabilities and of step sizes."""
    if max(schedule.start, schedule.end) > 1:
        raise ValueError("should stay between 0 and 1")
    return schedule
