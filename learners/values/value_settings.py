"""The settings that all value learners share."""

from typing import Literal

from pydantic import Field

from actors.values.rewards import Rewards
from games.game import Game
from learners.learner import Settings
from learners.values.exploration import Exploration


class ValueSettings(Settings):
    """A learner hands `exploration` to an `Explorer` and `seated` to its `Request`."""

    exploration: Exploration = Exploration(start=0.1, end=0.1)
    rewards: Rewards = Rewards()
    seats: Literal["first", "second", "both"] = "both"  # where it plays and learns
    discount: float = Field(1.0, ge=0, le=1)  # from one of a seat's decisions to its next

    @property
    def seated(self) -> tuple[int, ...]:
        return {"first": (0,), "second": (1,), "both": (0, 1)}[self.seats]

    def refusal(self, game: Game) -> str | None:
        """Why these settings do not suit the game, for `Learner.refusal`."""
        if game.players == 1 and self.seats == "second":
            return "it has one player, so no second seat; leave seats out"
        if game.side_count == 1 and self.seats == "second":
            return "it has one team, so no second side; leave seats out"
        return self.rewards.refusal(game)
