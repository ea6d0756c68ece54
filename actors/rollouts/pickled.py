"""Players and recorders whose classes are in a user's file. Actors lack it, so they carry its source."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from actors.players.player import Choice, Player, Policy
from actors.rollouts.episodes import Episodes
from games.errors import UserError
from games.game import Array, Game, States
from games.plugins.guard import guard
from games.plugins.seeding import seeded
from games.plugins.user_code import UserCode


@dataclass(frozen=True, eq=False)
class Pickled:
    code: UserCode
    name: str  # for messages
    packed: bytes

    @cached_property
    def contents(self) -> Any:
        self.code.load()
        with guard(f"{self.name} could not be rebuilt"):
            return pickle.loads(self.packed)

    def __reduce__(self) -> tuple[type, tuple[UserCode, str, bytes]]:
        return type(self), (self.code, self.name, self.packed)


class PickledRecorder(Pickled):
    def record(self, game: Game, episodes: Episodes, recorded: Array) -> Any:
        with guard(f"{self.name}.record raised"), seeded(episodes.moves):
            record = self.contents.record(game, episodes, recorded)
        with guard(f"{self.name}.record returned something that an actor cannot send back"):
            pickle.dumps(record, 5, buffer_callback=lambda _: None)  # arrays are not copied
        return record


class PickledPlayer(Pickled, Player):
    @property
    def costly(self) -> bool:
        return bool(self.contents.costly)

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        with seeded(rng, game.state_hashes(states)), guard(f"{self.name}.act raised"):
            choice = self.contents.act(game, states, rng)
        if not isinstance(choice, Choice) or not np.shape(choice[0]) == np.shape(choice[1]) == (len(states),):
            raise UserError(
                f"{self.name}.act must return Choice(actions, behaviour_probs), with one of each a state"
            )
        chosen = np.asarray(choice.actions)[:, None] == np.arange(game.actions)
        if not (chosen & game.legal(states)).any(axis=1).all():
            raise UserError(f"{self.name}.act chose an illegal move; choose among game.legal(states)")
        return choice


class PickledPolicy(PickledPlayer, Policy):
    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        samples = type(self.contents).act is Policy.act
        if samples:
            return Policy.act(self, game, states, rng)  # so that its probabilities are checked
        return super().act(game, states, rng)

    def probabilities(self, game: Game, states: States) -> Array:
        with seeded(game.keys(states)), guard(f"{self.name}.probabilities raised"):
            table = np.asarray(self.contents.probabilities(game, states), np.float64)
        legal = game.legal(states)
        if table.shape == legal.shape and (table >= 0).all() and not table[~legal].any():
            totals = table.sum(axis=1, keepdims=True)
            if (abs(totals - 1) < 1e-5).all():
                return np.asarray(table / totals)
        raise UserError(
            f"{self.name}.probabilities must return [batch, actions], here {list(legal.shape)}, in rows that "
            "sum to 1, with none negative and 0 for illegal moves"
        )
