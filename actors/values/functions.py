"""What is still to be won from a position, as a table or a network. Like players, they never change."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from actors.networks.architecture import Architecture
from actors.networks.policy import NetworkPolicy
from actors.players.value_table import look_up
from games.compilation.compiled import Compiled
from games.game import Array, Game, States
from games.rules import CHANCE, TERMINAL


class ValueFunction(ABC):
    """Values are for the seat to move, and for the first seat where chance is to move.

    Reading a state needs no weights, so actors can do it for a learner that then works out its own values.
    """

    kind: ClassVar[str]

    @staticmethod
    def has_value(game: Game, turns: Array) -> Array:
        """bool [batch]: the states that it has values for. Few games can be observed while chance moves."""
        return np.asarray(turns == CHANCE if game.spec.afterstates else turns >= 0)

    @staticmethod
    @abstractmethod
    def features(game: Game, states: States) -> Array:
        """[batch, ...]: its inputs, for states that it judges."""

    @abstractmethod
    def __call__(self, inputs: Array) -> Array:
        """float64 [batch]."""

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Its settings, as JSON, and its tensors."""

    @classmethod
    @abstractmethod
    def unpack(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self: ...


def signs_of(turns: Array) -> Array:
    """int8 [batch]: what turns a function's values into the first seat's, and back."""
    return np.asarray(1 - 2 * (turns == 1).astype(np.int8))


@dataclass(frozen=True, eq=False)
class TableValues(ValueFunction):
    """An unseen position is worth 0."""

    kind = "table"

    keys: Array  # uint64 [rows] ascending
    weights: Array  # float32 [rows]

    @staticmethod
    def has_value(game: Game, turns: Array) -> Array:
        return np.asarray(turns != TERMINAL)

    @staticmethod
    def features(game: Game, states: States) -> Array:
        keys, rolling = np.empty(len(states), np.uint64), game.turn(states) == CHANCE
        keys[~rolling] = game.keys(states[~rolling])
        if isinstance(game, Compiled):  # whose numbers for its nodes would not last
            keys[rolling] = game.source.state_hashes(game.origins(states[rolling]))
        else:
            keys[rolling] = game.state_hashes(states[rolling])
        return keys

    def __call__(self, inputs: Array) -> Array:
        return look_up(self.keys, self.weights[:, None], inputs)[:, 0].astype(np.float64)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {}, {"keys": self.keys, "weights": self.weights}

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls(**tensors)


@dataclass(frozen=True, eq=False)
class NetworkValues(ValueFunction):
    kind = "network"

    network: NetworkPolicy  # of one output

    @staticmethod
    def features(game: Game, states: States) -> Array:
        return game.observe(states)

    def __call__(self, inputs: Array) -> Array:
        return self.network.outputs(inputs)[:, 0].astype(np.float64)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"architecture": self.network.architecture.to_json()}, self.network.weights

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls(NetworkPolicy(Architecture.from_json(settings["architecture"]), tensors))
