"""What a game written in plain Python provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Final

from games.compatibility import renamed_methods

CHANCE: Final = -1
SIMULTANEOUS: Final = -2
TERMINAL: Final = -3


@renamed_methods(chances="chance_outcomes")
class Rules(ABC):
    """A two-player zero-sum or constant-sum game, or a single-player one. Subclassing is optional.

    A state is any value built from numbers, strings and containers or dataclasses of them. Methods
    never change the state that they are given.

    These methods are optional:

    - `chance_outcomes(state)`: pairs of (outcome number, probability), where `turn` says CHANCE.
      Its former name, `chances`, works too.
    - `information(state, player)`: all that the player has seen and done so far. Without it both
      players see the whole state, history does not matter, and equal states are merged.
    - `observe(state, player)`: a fixed number of floats, a network's input.
    - `evaluate(state)`: an estimate of the first player's payoff, for depth-limited search.
    - `render(state)`: text for a person.
    - `describe(state)`: text that is equal exactly when states are, in place of the default.
    """

    actions: int
    """Actions are numbered from 0 to `actions - 1`."""

    players: int = 2

    payoff_sum: float = 0.0
    """What the two players' payoffs always sum to."""

    @abstractmethod
    def start(self) -> Any:
        """The first state."""

    @abstractmethod
    def turn(self, state: Any) -> int:
        """0 or 1 for the player to move, or CHANCE, SIMULTANEOUS or TERMINAL."""

    @abstractmethod
    def legal(self, state: Any, player: int) -> Sequence[int]:
        """The actions open to a player who is to move."""

    @abstractmethod
    def play(self, state: Any, action: Any) -> Any:
        """A new state. `action` is an action, a chance outcome or, when SIMULTANEOUS, both actions."""

    @abstractmethod
    def payoffs(self, state: Any) -> Sequence[float]:
        """Each player's payoff in a TERMINAL state."""


def chance_method(rules: Any) -> str:
    """The name that the rules' author gave to `chance_outcomes`. The rules need not subclass `Rules`."""
    former = getattr(rules, "chances", None)
    renamed = former is None or getattr(former, "__name__", None) == "chance_outcomes"
    return "chance_outcomes" if renamed else "chances"
