"""The betting of limit poker, read from a hand's actions: a letter each, and / where a round begins."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from games.rules import CHANCE, TERMINAL

_CACHED = 1 << 12  # rules ask about the same few lines again and again


class Bet(NamedTuple):
    round: int
    raises: int  # before it, in its round
    seat: int
    letter: str


class Betting(NamedTuple):
    turn: int  # a seat, CHANCE between two rounds, or TERMINAL
    raises: int  # in this round
    pot: int
    losses: tuple[float, ...]  # each seat's payoff if it wins none of that
    live: tuple[int, ...]  # the seats that have not folded
    bets: tuple[Bet, ...]

    def payoffs(self, strengths: Sequence[int]) -> list[float]:
        """The strongest hands that have not folded share the pot."""
        shown = [strengths[seat] for seat in self.live]
        best, payoffs = max(shown), list(self.losses)
        for seat in self.live:
            if strengths[seat] == best:
                payoffs[seat] += self.pot / shown.count(best)
        return payoffs


@lru_cache(_CACHED)
def betting(letters: str, players: int, sizes: tuple[int, ...]) -> Betting:
    """Everybody antes 1, and `sizes` has each round's raise. The first seat still in opens a round.

    f folds, c calls and r raises. Kuhn's p checks and b bets, but after a bet they fold and call.
    """
    stakes, live, bets = [1] * players, list(range(players)), []
    for number, said in enumerate(letters.split("/")):
        waiting, raises = live.copy(), 0
        for letter in said:
            seat = waiting.pop(0)
            bets.append(Bet(number, raises, seat, letter))
            if letter == "f" or (letter == "p" and raises):
                live.remove(seat)
            elif letter == "r" or (letter == "b" and not raises):
                stakes[seat], raises = max(stakes) + sizes[number], raises + 1
                waiting = live[live.index(seat) + 1 :] + live[: live.index(seat)]
            else:
                stakes[seat] = max(stakes)
    over = len(live) == 1 or (not waiting and number == len(sizes) - 1)
    turn = TERMINAL if over else waiting[0] if waiting else CHANCE
    return Betting(turn, raises, sum(stakes), tuple(-stake for stake in stakes), tuple(live), tuple(bets))
