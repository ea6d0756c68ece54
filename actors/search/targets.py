"""What a search teaches a value function (Veness, Silver, Uther and Blair 2009)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from actors.rollouts.episodes import Episodes
from actors.search.full_width import MinimaxOutput, search_trees
from actors.values.functions import ValueFunction, signs_of
from games.game import Array, Game, States

Method = Literal["td_root", "td_leaf", "treestrap"]


@dataclass(frozen=True)
class ValueTargets:
    inputs: Array  # [targets, ...] the function's
    values: Array  # [targets] what it should give
    keys: Array  # [steps] the information states in which the player decided
    actions: Array  # [steps]


@dataclass(frozen=True)
class RecordTargets:
    """Searches from each recorded decision once the games are over, when all can be done together."""

    function: ValueFunction
    depth: int
    method: Method

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> ValueTargets:
        owners = np.repeat(np.arange(len(episodes.seats)), np.diff(episodes.first))
        steps = np.flatnonzero((episodes.turns >= 0) & recorded[owners, np.maximum(episodes.turns, 0)])
        owners, roots, actions = owners[steps], episodes.states[steps], episodes.moves[steps]
        searched = search_trees(game, roots, self.depth, self.function)
        results = np.where(np.diff(owners, append=-1) != 0, game.payoff(episodes.finals)[owners], np.nan)
        states, values = targets(self.method, searched, roots, actions, results)
        judged = self.function.has_value(game, game.turn(states))
        states, values = states[judged], values[judged]
        ahead = (values - game.payoff(states)) * signs_of(game.turn(states))
        return ValueTargets(self.function.features(game, states), ahead, game.keys(roots), actions)


def targets(
    method: Method, searched: MinimaxOutput, roots: States, actions: Array, results: Array
) -> tuple[States, Array]:
    """States, and the values to move them towards. All values are the first seat's final payoff.

    `roots` and the `actions` taken there are [steps], in the order of play. `results` [steps] is the
    payoff at each game's last step, and NaN at the others.
    """
    if method == "treestrap":
        return searched.inner, searched.inner_values
    following = np.where(np.isnan(results), np.roll(searched.values, -1), results)
    played = (
        np.arange(len(actions)),
        actions,
    )  # of moves that tie, only this one's line leads to what followed
    kept = searched.best[played]  # an exploratory move says nothing of best play
    return (roots if method == "td_root" else searched.leaves[played])[kept], following[kept]
