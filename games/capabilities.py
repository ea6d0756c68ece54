"""What a `Game` may offer beyond its `spec`, by subclassing: kernels of its own, and a solver."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from games.game import Array, States

WIN = 1 << 50  # above every evaluation, yet a float64 still tells it from WIN + 1


class TupleWeights(NamedTuple):
    """An n-tuple network: a board is worth the sum of `weights[offsets + board @ strides]`.

    A board is `Game.cells`, each cut down to `most`, and then with two players the seat to move.
    """

    strides: Array  # int32 [columns, lookups]
    offsets: Array  # int32 [lookups]
    weights: Array  # float32
    most: int


class FusedSearch(ABC):
    """A game with an alpha-beta search in one kernel."""

    node_seconds: float  # roughly, with the game's own evaluation

    @abstractmethod
    def search(self, states: States, depth: int, tuples: TupleWeights | None = None) -> Array:
        """float64 [batch, actions] for the mover; -inf if illegal, and an upper bound if not among the best.

        A win is worth `WIN` plus the moves to spare. An unfinished game is worth its evaluation, or else
        a fixed multiple of the sum of the tuples, which must tell all kinds of cell apart.
        """


class FusedGreedyPlay(ABC):
    """A single-player game with `afterstates` that plays by n-tuples in one kernel."""

    @abstractmethod
    def play_greedily(
        self, starts: States, tuples: TupleWeights, first: bool, rng: np.random.Generator
    ) -> tuple[States, Array, States, Array, Array, Array]:
        """Whole games, each move drawn uniformly among those of the most payoff plus value, or the `first`.

        Returns the final states, where each game's steps begin, and every step's state, turn, move and
        the move's probability.
        """


class Solver(ABC):
    """Perfect play of a game that is too large to compile."""

    game_seconds: float  # roughly, for one player's positions in a game
    extra: str  # the part of this package that it needs
    graded_positions: Path  # a CSV of positions and each action's value, to count wrong moves on

    @property
    @abstractmethod
    def ready(self) -> bool:
        """Whether it can solve every position here."""

    @abstractmethod
    def require(self) -> None:
        """Unless it is `ready`, raise a `UserError` that says what to install."""

    @abstractmethod
    def action_values(self, states: States) -> Array:
        """float64 [batch, actions] for the mover in unfinished states; -inf if illegal."""


class Solvable(ABC):
    @property
    @abstractmethod
    def solver(self) -> Solver | None:
        """None where the game's options put it out of reach."""


def solver_of(game: object) -> Solver | None:
    return game.solver if isinstance(game, Solvable) else None
