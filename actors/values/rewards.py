"""Rewards to learn from in place of the game's own. Ratings and measurements never see them."""

import numpy as np

from actors.settings import Settings
from games.game import Array, Game


class Rewards(Settings):
    """By default, the game's own."""

    # Each is paid at the end of a game with that result, in place of its payoff.
    win: float | None = None
    draw: float | None = None
    loss: float | None = None
    step: float = 0.0  # added at each of the seat's decisions, the last included
    log2: bool = False  # the logarithm of each score gained, in place of the score

    @property
    def by_result(self) -> bool:
        return (self.win, self.draw, self.loss) != (None, None, None)

    def refusal(self, game: Game) -> str | None:
        if game.players == 1 and self.by_result:
            return "it has one player, so no win, draw or loss to reward; use rewards.step or rewards.log2"
        if self.by_result and (not game.scalar or game.spec.intermediate_rewards):
            return "its last reward does not say who won, so leave out rewards.win, draw and loss"
        if self.log2 and game.side_count > 1 and not game.graded:
            return "rewards.log2 is for scores, and would make a win worth 0; use rewards.win"
        return None

    def shape(self, gained: Array, last: Array) -> Array:
        """float64 [steps]: a new array of rewards, for decisions that `gained` a seat these payoffs.

        Where results are rewarded, a game pays only at its end, so a seat's `last` decision gains its result.
        """
        rewards = np.sign(gained) * np.log2(np.maximum(np.abs(gained), 1)) if self.log2 else gained
        if self.by_result:
            paid = np.array([self.loss, self.draw, self.win], float)[np.sign(gained).astype(np.int64) + 1]
            rewards = np.where(last & ~np.isnan(paid), paid, rewards)  # NaN where none is set
        return np.asarray(rewards + self.step, np.float64)

    def known(self, gained: Array, over: Array) -> Array:
        """[batch]: the part of a move's value that is not learned.

        An unfinished game counts as a draw, so that a function that gives 0 knows nothing either way.
        """
        rewards = self.shape(gained, over)
        return rewards + self.draw * ~over if self.draw else rewards
