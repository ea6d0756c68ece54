"""Trajectories with the position that each decision made."""

from dataclasses import dataclass, replace

import numpy as np

from actors.rollouts.episodes import Episodes
from actors.rollouts.recorders import RecordTrajectories, Trajectories
from actors.values.functions import ValueFunction, signs_of
from games.game import Array, Game, States
from games.rules import CHANCE


@dataclass(frozen=True)
class Afterstates:
    seen: Trajectories
    gained: Array  # [steps] the payoff that the seat won on the way to the afterstate
    signs: Array  # int8 [steps] turns the function's value into the seat's; 0 where the game is over
    inputs: Array  # [steps, ...] the function's; zeros where the game is over


@dataclass(frozen=True)
class RecordAfterstates:
    """For a function that cannot judge where chance is to move, an afterstate is where chance led."""

    function: type[ValueFunction]

    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Afterstates:
        numbered = replace(episodes, notes={"step": np.arange(len(episodes.moves))})
        seen = RecordTrajectories(states=True).record(game, numbered, recorded)
        assert seen.states is not None
        after = self._reached(game, episodes, seen.notes["step"], seen.games)
        turns, own = game.turn(after), signs_of(seen.seats)
        judged = self.function.has_value(game, turns)
        inputs = self.function.features(game, after.compress(judged, axis=0))
        if not judged.all():
            inputs, known = np.zeros((len(after), *inputs.shape[1:]), inputs.dtype), inputs
            inputs[judged] = known
        gained = (game.payoff(after) - game.payoff(seen.states)) * own
        return Afterstates(
            replace(seen, states=None, notes={}), gained, own * signs_of(turns) * judged, inputs
        )

    def _reached(self, game: Game, episodes: Episodes, steps: Array, owners: Array) -> States:
        following = steps + 1
        if not self.function.has_value(game, np.array(CHANCE)):
            deciding = np.append(np.flatnonzero(episodes.turns >= 0), len(episodes.turns))
            following = deciding[np.searchsorted(deciding, following)]
        after = episodes.states.take(following, axis=0, mode="clip")
        over = following >= episodes.first[owners + 1]
        after[over] = episodes.finals[owners[over]]
        return after
