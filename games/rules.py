"""What the author of a game provides: plain Python rules, or fast ones."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Final

from games.compatibility import renamed_methods

CHANCE: Final = -1
SIMULTANEOUS: Final = -2
TERMINAL: Final = -3

MAX_PLAYERS = 8
MAX_MOVES = 10_000  # of a game that declares no limit, past which it counts as endless
MAX_ACTIONS = 1 << 26  # every position gets a mask this long


@renamed_methods(chances="chance_outcomes")
class Rules(ABC):
    """A game of one to eight players. Subclassing is optional.

    A state is any value built from numbers, strings and containers or dataclasses of them. Methods
    never change the state that they are given.

    These methods are optional:

    - `chance_outcomes(state)`: pairs of (outcome number, probability), where `turn` says CHANCE.
      Its former name, `chances`, works too.
    - `information(state, player)`: all that the player has seen and done so far. Without it both
      players see the whole state, history does not matter, and equal states are merged.
    - `observe(state, player)`: a fixed number of floats, a network's input.
    - `evaluate(state)`: an estimate of the first player's payoff, for depth-limited search. With three or
      more players, or a `payoff_sum` of None, it gives one for each player.
    - `render(state)`: text for a person.
    - `describe(state)`: text that is equal exactly when states are, in place of the default.

    So is `spec`, a `GameSpec`.
    """

    actions: int
    """Actions are numbered from 0 to `actions - 1`."""

    players: int = 2

    payoff_sum: float | None = 0.0
    """What two players' payoffs always sum to, or None if that varies. More players may have any payoffs."""

    @abstractmethod
    def start(self) -> Any:
        """The first state."""

    @abstractmethod
    def turn(self, state: Any) -> int:
        """The player to move, counted from 0, or CHANCE, SIMULTANEOUS or TERMINAL."""

    @abstractmethod
    def legal(self, state: Any, player: int) -> Sequence[int]:
        """The actions open to a player who is to move."""

    @abstractmethod
    def play(self, state: Any, action: Any) -> Any:
        """A new state. `action` is an action, a chance outcome or, when SIMULTANEOUS, everybody's."""

    @abstractmethod
    def payoffs(self, state: Any) -> Sequence[float]:
        """Each player's payoff in a TERMINAL state. With `intermediate_rewards`, its total in any state."""


class FastRules(ABC):
    """A game of one to eight players whose state is one small array of integers. numba compiles it.

    Methods may read `self`'s numbers, tuples and arrays, and call other methods and functions. They write
    their answers into the arrays that they are given, which start as zeros. Only a move changes a state.

    A game needs one or both of these methods:

    - `play(state, move)`: changes the state by an action or a chance outcome.
    - `play_simultaneous(state, actions)`: changes it by everybody's actions, where `turn` says SIMULTANEOUS.

    It needs one of these, which is asked in TERMINAL states or, with `intermediate_rewards`, in any:

    - `payoff(state)`: returns the first player's, if there is one player, or two in a zero-sum game.
    - `payoffs(state, payoffs)`: sets each player's, in any game.

    These methods are optional:

    - `chance_outcomes(state, probs)`: each outcome's probability, where `turn` says CHANCE.
    - `information(state, player, view)`: all that the player has seen and done so far, in an array like the
      state. Without it all players see the whole state, and equal states are merged.
    - `observe(state, player, observation)`: a network's input.
    - `evaluate(state)`: an estimate of the first player's payoff, for depth-limited search. Beside `payoffs`
      it is `evaluate(state, values)`, and sets each player's.
    - `render(state)`: text for a person. Like `start` and the `spec`'s functions, it may use any Python.

    So is `spec`, a `GameSpec`.
    """

    actions: int
    state_size: int
    dtype: Any = "int8"
    players: int = 2
    payoff_sum: float | None = 0.0  # what two players' `payoffs` always sum to, or None if that varies
    outcomes: int = 0  # chance's are numbered from 0 to one less than this
    observation_size: int = 0

    def start(self, state: Any) -> None:  # noqa: B027 (it may well be all zeros)
        """Make `state` the first state."""

    @abstractmethod
    def turn(self, state: Any) -> int:
        """The player to move, counted from 0, or CHANCE, SIMULTANEOUS or TERMINAL."""

    @abstractmethod
    def legal(self, state: Any, player: int, mask: Any) -> None:
        """Set `mask[action]` for each action open to a player who is to move."""


def chance_method(rules: Any) -> str:
    """The name that the rules' author gave to `chance_outcomes`. The rules need not subclass `Rules`."""
    former = getattr(rules, "chances", None)
    renamed = former is None or getattr(former, "__name__", None) == "chance_outcomes"
    return "chance_outcomes" if renamed else "chances"
