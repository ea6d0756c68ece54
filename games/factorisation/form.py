"""The sequence form (von Stengel 1996) of a game, with its payoff matrix in factors.

Many games share an *ending*, such as the stones that were placed or the bids that were made, and differ only
in what each player did or held in private. Given the ending, those two parts are independent. So each seat
lists the sequences that fit an ending, and every pair from the two lists is one game.

Where the payoff depends on the private parts too, a list is cut into *groups*, and each pair of groups has
one payoff.
"""

from abc import ABC, abstractmethod
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from games.game import Array, Game, States


class Treeplex(NamedTuple):
    """One seat's decisions. The empty sequence is number 0, and each comes after its prefixes."""

    first: Array  # [information states + 1] state i's sequences are `first[i]` to `first[i + 1]`
    previous: Array  # [information states] the sequence that leads to each
    actions: Array  # [sequences] the last action of each


class Groups(NamedTuple):
    """One seat's. Group g of ending e is number `e * groups + g`."""

    first: Array  # int64 [endings * groups + 1] number n is `first[n]` to `first[n + 1]`
    sequences: Array  # int32: one is listed once for each of chance's deals that it follows


class Seat(NamedTuple):
    treeplex: Treeplex
    groups: Groups


class Factorisation(ABC):
    """Making one costs nothing. Its arrays are built when they are first needed."""

    payoffs: Array  # the first seat's, ascending
    chance: float = 1.0  # the probability of each pair of deals

    def __init__(self) -> None:
        self.seat = cache(self._build_seat)

    @abstractmethod
    def _build_seat(self, seat: int) -> Seat: ...

    @property
    @abstractmethod
    def outcomes(self) -> Array:
        """int8 [endings, the first seat's groups, the second's]: an index into `payoffs`."""

    @abstractmethod
    def states(self, seat: int, infos: Array) -> tuple[Game, States]:
        """What to ask a policy about these information states. All that the seat cannot see is made up."""

    @abstractmethod
    def locate(self, seat: int, game: Game, states: States) -> Array:
        """[batch]: the numbers of the information states, where that seat is to move."""

    def deal(self, seat: int, info: int) -> list[int]:
        """The outcomes behind an information state. All come before play, the first seat's first."""
        return []


class Factorable(ABC):
    """Rules that offer a `Factorisation`, and so exact results far beyond the node budget."""

    @abstractmethod
    def count_information_states(self) -> int:
        """At most so many, in both seats together."""

    @abstractmethod
    def factorise(self, game: Game) -> Factorisation | None:
        """For the game that runs these rules. None where its options put it out of reach."""


def factorable_rules(game: Game) -> Factorable | None:
    rules = getattr(game, "rules", game)
    return rules if isinstance(rules, Factorable) else None


def overall_size(game: Game) -> str:
    """To follow a phrase: in brackets, where the rules can tell."""
    if not (rules := factorable_rules(game)):
        return ""
    return f" (up to {Decimal(rules.count_information_states()):.1e} information states)"


def factorisation_of(game: Game) -> Factorisation | None:
    """Of a game that was loaded in that form, and so is not compiled."""
    found: Factorisation | None = game._factorisation
    return found
