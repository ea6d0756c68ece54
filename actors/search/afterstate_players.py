"""Players that move to the afterstate of highest value: the position that a move makes, before any reply."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from actors.players.frozen import Frozen, Storable
from actors.players.player import Greedy, Player, for_mover, normalise
from actors.rollouts.episodes import Episodes, FusedRollout
from actors.search.alpha_beta import search
from actors.search.evaluation import AfterstateEvaluator
from actors.search.players import DepthLimited, depth_limited
from actors.values.functions import NetworkValues, TableValues, ValueFunction, signs_of
from actors.values.ntuples import NTuples
from actors.values.rewards import Rewards
from games.capabilities import FusedGreedyPlay
from games.errors import UserError
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL

_FUNCTIONS: dict[str, type[ValueFunction]] = {cls.kind: cls for cls in (TableValues, NTuples, NetworkValues)}


@dataclass(frozen=True, eq=False)
class AfterstatePlayer(Greedy, Storable):
    function: ValueFunction
    rewards: Rewards  # that it learned, by which it weighs a move that pays at once
    first: bool = field(default=False, kw_only=True)  # it takes the first of the best moves; not stored

    def probabilities(self, game: Game, states: States) -> Array:
        policy = super().probabilities(game, states)
        return normalise(np.arange(game.actions) == policy.argmax(axis=1)[:, None]) if self.first else policy

    def action_values(self, game: Game, states: States) -> Array:
        values = np.zeros((len(states), game.actions))
        rows, actions = np.nonzero(game.legal(states))
        before, signs = game.payoff(states)[rows], signs_of(game.turn(states))[rows]
        values[rows, actions] = self._afterstate_values(game, game.step(states[rows], actions), before, signs)
        return values

    def with_options(self, game: Game, depth: int | None = None) -> Player:
        if depth not in (None, 1):
            raise ValueError("it learned shaped rewards, which a search cannot weigh; leave out depth")
        return self

    def freeze(self) -> Frozen:
        settings, tensors = self.function.pack()
        settings |= {"function": self.function.kind, "prizes": self.rewards.model_dump()}
        return Frozen("shaped-afterstates", settings, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        function = _FUNCTIONS[frozen.settings["function"]].unpack(frozen.settings, frozen.tensors)
        return cls(function, Rewards(**frozen.settings["prizes"]))

    def _afterstate_values(self, game: Game, states: States, before: Array, signs: Array) -> Array:
        """[batch]: what reaching each state is worth to the seat of `signs`, from a payoff of `before`."""
        turns = game.turn(states)
        values = self.rewards.known((game.payoff(states) - before) * signs, turns == TERMINAL)
        if (judged := self.function.has_value(game, turns)).any():
            ahead = self.function(self.function.features(game, states[judged]))
            values[judged] += (signs * signs_of(turns))[judged] * ahead
        if (deciding := ~judged & (turns >= 0)).any():  # only with `afterstates`, so never after a move
            ahead = AfterstatePlayer.action_values(self, game, states[deciding])
            values[deciding] += np.where(game.legal(states[deciding]), ahead, -np.inf).max(axis=1)
        if len(rolling := np.flatnonzero(~judged & (turns == CHANCE))):
            rows, outcomes, probs = game.chance_outcomes(states[rolling])
            parents = rolling[rows]
            try:
                after = self._afterstate_values(
                    game, game.step(states[parents], outcomes), before[parents], signs[parents]
                )
            except RecursionError:
                raise UserError(
                    f"a network cannot average over the endless runs of chance moves in {game.name}; "
                    "use function=table"
                ) from None
            values[rolling] = np.bincount(rows, probs * after)
        return values


@dataclass(frozen=True, eq=False)
class ValuePlayer(AfterstatePlayer, AfterstateEvaluator, FusedRollout):
    """Its values are in the game's own payoffs, so they can also judge the leaves of a search."""

    rewards: Rewards = Rewards()  # noqa: RUF009 (frozen)
    depth: int = 1

    @property
    def costly(self) -> bool:
        return self.depth > 1

    def values(self, game: Game, states: States) -> Array:
        return self._afterstate_values(game, states, np.zeros(len(states)), np.ones(len(states)))

    def action_values(self, game: Game, states: States) -> Array:
        return search(game, states, self.depth, self) if self.costly else super().action_values(game, states)

    def probabilities(self, game: Game, states: States) -> Array:
        if self.costly:
            return DepthLimited(self.depth, evaluator=self).probabilities(game, states)
        return super().probabilities(game, states)

    def probabilities_and_values(self, game: Game, states: States) -> tuple[Array, Array | None]:
        return self.probabilities(game, states), for_mover(game, states, self.values(game, states))

    def rollout(self, game: Game, starts: States, rng: np.random.Generator) -> Episodes | None:
        tuples = self.function
        if self.costly or not (isinstance(game, FusedGreedyPlay) and isinstance(tuples, NTuples)):
            return None
        played = game.play_greedily(starts, tuples.arrays, self.first, rng)
        return Episodes(np.zeros(len(starts), np.int8), *played)

    def with_options(self, game: Game, depth: int | None = None) -> Player:
        return self if depth is None else replace(self, depth=depth_limited(game, depth, False, self).depth)

    def freeze(self) -> Frozen:
        _, settings, tensors = super().freeze()
        return Frozen("afterstates", settings | {"depth": self.depth}, tensors)

    @classmethod
    def from_frozen(cls, frozen: Frozen) -> Self:
        return replace(super().from_frozen(frozen), depth=frozen.settings["depth"])
