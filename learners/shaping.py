"""Rewards to learn from in place of the game's own. Ratings and measurements never see them."""

import numpy as np

from actors.recorders import Trajectories
from games.game import Array, Game
from learners.learner import Settings


class Rewards(Settings):
    """By default, the game's own."""

    # Each is paid at the end of a game with that result, in place of all that the game itself paid.
    win: float | None = None
    draw: float | None = None
    loss: float | None = None
    step: float = 0.0  # added at each of the seat's decisions, the last included
    log2: bool = False  # the logarithm of each score gained, in place of the score

    def refusal(self, game: Game) -> str | None:
        if game.players == 1 and (self.win, self.draw, self.loss) != (None, None, None):
            return "it has one player, so no win, draw or loss to reward; use rewards.step or rewards.log2"
        if self.log2 and game.players == 2 and not game.graded:
            return "rewards.log2 is for scores, and would make a win worth 0; use rewards.win"
        return None


def shape(seen: Trajectories, settings: Rewards) -> Array:
    """float64 [steps]: a new array to stand for `seen.rewards`, of which it reads only those and `last`.

    A seat's result is the sign of all that it won from its first decision on.
    """
    rewards = seen.rewards
    if settings.log2:
        rewards = np.sign(rewards) * np.log2(np.maximum(np.abs(rewards), 1))
    by_result = np.array([settings.loss, settings.draw, settings.win], float)  # NaN where none is set
    if not np.isnan(by_result).all():
        episodes = np.cumsum(seen.last) - seen.last
        totals = np.bincount(episodes, seen.rewards).round(9)  # gains that cancel may leave a rounding error
        paid = by_result[np.sign(totals).astype(np.int64) + 1][episodes]
        rewards = np.where(np.isnan(paid), rewards, paid * seen.last)
    return np.asarray(rewards + settings.step, np.float64)
