"""Kuhn poker (Kuhn 1950) and Leduc poker (Southey et al. 2005), numbered as in OpenSpiel."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

from games.builtin.betting import betting
from games.builtin.seats import does, viewer_first, whose
from games.encoding import Encoding
from games.plugins.options import require_range
from games.rules import CHANCE, MAX_PLAYERS, TERMINAL, Rules
from games.spec import GameSpec

RANKS = "JQK"  # with two players
_MORE_RANKS = "6789TJQKA"
_WORDS = {"p": "pass", "b": "bet", "f": "fold", "c": "call", "r": "raise"}


class Hand(NamedTuple):
    cards: tuple[int, ...] = ()  # one for each seat, then Leduc's public card
    bets: str = ""  # a letter per action; "/" where the public card is dealt


@lru_cache(1 << 10)
def _deal(deck: int, dealt: tuple[int, ...]) -> tuple[tuple[int, float], ...]:
    return tuple((card, 1 / (deck - len(dealt))) for card in range(deck) if card not in dealt)


class _Poker(Rules):
    """Limit poker with one private card each, and one more rank than there are players.

    With two players a network sees which line of betting it is in. With more there are too many lines,
    and it sees its seat and each bet.
    """

    spec: GameSpec
    _LETTERS: ClassVar[str]  # of the actions
    _SUITS: ClassVar[Sequence[str]]
    _SIZES: ClassVar[tuple[int, ...]]  # of a raise, in each round
    _MOST_RAISES: ClassVar[int]  # in one round

    def __init__(self, players: int = 2) -> None:
        require_range("players", players, 2, MAX_PLAYERS)
        self.players = players
        if players > 2:
            self.spec = replace(self.spec, move_name=self._move_name, view=self._view)

    @cached_property
    def _ranks(self) -> str:
        return RANKS if self.players == 2 else _MORE_RANKS[-self.players - 1 :]

    @cached_property
    def _deck(self) -> list[str]:
        return [rank + suit for rank in self._ranks for suit in self._SUITS]

    def start(self) -> Hand:
        return Hand()

    def turn(self, state: Hand) -> int:
        players = self.players
        return CHANCE if len(state.cards) < players else betting(state.bets, players, self._SIZES).turn

    def chance_outcomes(self, state: Hand) -> Sequence[tuple[int, float]]:
        return _deal(len(self._deck), state.cards)

    def payoffs(self, state: Hand) -> list[float]:
        return betting(state.bets, self.players, self._SIZES).payoffs(self._strengths(state.cards))

    @abstractmethod
    def _strengths(self, cards: tuple[int, ...]) -> Sequence[int]:
        """Of each seat's hand."""

    def _seat_and_bets(self, state: Hand, player: int) -> list[bool]:
        """A seat acts at most once between two raises, so these tell every line of betting apart."""
        players, stages = self.players, self._MOST_RAISES + 1
        made = [False] * (len(self._SIZES) * stages * players * self.actions)
        for number, raises, seat, letter in betting(state.bets, players, self._SIZES).bets:
            place = (number * stages + raises) * players + seat
            made[place * self.actions + self._LETTERS.index(letter)] = True
        return [seat == player for seat in range(players)] + made

    def _seat_and_bets_inputs(self) -> list[tuple[int, str]]:
        bets = [
            (
                self.players * self.actions,
                f"at seat * {self.actions} + action, 1 if the seat took that action in round {number} "
                f"when the stake had been raised {('never', 'once', 'twice')[raises]} in that round",
            )
            for number in range(len(self._SIZES))
            for raises in range(self._MOST_RAISES + 1)
        ]
        return [(self.players, "1 for the mover's seat"), *bets]

    def _dealing(self) -> str:
        rest = "the second's" if self.players == 2 else "each other seat's in order"
        return f"Chance deals the first seat's card, then {rest}"

    def _move_name(self, state: Hand, mover: int, move: int) -> str:
        return self._deck[move] if mover == CHANCE else _WORDS[self._LETTERS[move]]

    def _view(self, state: Hand, player: int) -> str:
        players, cards = self.players, [self._deck[card] for card in state.cards]
        table = betting(state.bets, players, self._SIZES)
        showdown = table.live if table.turn == TERMINAL and len(table.live) > 1 else ()
        lines = [
            f"{whose(seat, player, players)} card: {cards[seat] if seat in (player, *showdown) else '?'}"
            for seat in viewer_first(player, players)
        ]
        lines += [f"Public card: {card}" for card in cards[players:]]
        for number in range(len(self._SIZES)):
            said = [does(b.seat, _WORDS[b.letter], player, players) for b in table.bets if b.round == number]
            lines += [f"Round {number + 1}: {', '.join(said)}"] * bool(said)
        return "\n".join(lines)


class KuhnPoker(_Poker):
    """Everybody antes 1. Actions: 0 pass (check or fold), 1 bet (or call)."""

    actions = 2
    _LETTERS, _SUITS, _SIZES, _MOST_RAISES = "pb", ("",), (1,), 1

    def legal(self, state: Hand, player: int) -> list[int]:
        return [0, 1]

    def play(self, state: Hand, action: int) -> Hand:
        cards, bets = state
        if len(cards) < self.players:
            return Hand((*cards, action))
        return Hand(cards, bets + "pb"[action])

    def information(self, state: Hand, player: int) -> str:
        return f"{self._deck[state.cards[player]]} {state.bets}".strip()

    def observe(self, state: Hand, player: int) -> list[bool]:
        card, bets = [False] * len(self._deck), state.bets
        card[state.cards[player]] = True
        if self.players > 2:
            return card + self._seat_and_bets(state, player)
        return [*card, bets == "", bets == "p", bets == "b", bets == "pb"]

    def encoding(self) -> Encoding:
        lines = [(4, "1 for the actions so far: none, p, b, pb")]
        return Encoding(
            f"0 pass (p), 1 bet (b). {self._dealing()}: "
            + ", ".join(f"{number} {card}" for number, card in enumerate(self._deck)),
            "the mover's card and, after a space, any actions so far, as in `Q pb`",
            [
                (len(self._deck), f"1 for the mover's card: {', '.join(self._deck)}"),
                *(lines if self.players == 2 else self._seat_and_bets_inputs()),
            ],
        )

    def render(self, state: Hand) -> str:
        bets = ", ".join(_WORDS[bet] for bet in state.bets)
        return f"cards {' '.join(self._deck[card] for card in state.cards) or '-'}; bets: {bets or '-'}"

    def _strengths(self, cards: tuple[int, ...]) -> Sequence[int]:
        return cards


class LeducPoker(_Poker):
    """Everybody antes 1; raises are 2, then 4, at most two a round. Actions: 0 fold, 1 call, 2 raise."""

    actions = 3
    _LETTERS, _SUITS, _SIZES, _MOST_RAISES = "fcr", "sh", (2, 4), 2
    _OPEN = ("", "c", "r", "cr", "rr", "crr")  # two players' rounds in which somebody has yet to act
    _CLOSED = ("cc", "rc", "crc", "rrc", "crrc")

    def legal(self, state: Hand, player: int) -> list[int]:
        return [[1, 2], [0, 1, 2], [0, 1]][betting(state.bets, self.players, self._SIZES).raises]

    def play(self, state: Hand, action: int) -> Hand:
        if self.turn(state) == CHANCE:
            return Hand((*state.cards, action), state.bets and state.bets + "/")
        return Hand(state.cards, state.bets + "fcr"[action])

    def information(self, state: Hand, player: int) -> str:
        cards, deck = state.cards, self._deck
        public = f" {deck[cards[-1]]}" if len(cards) > self.players else ""
        return f"{deck[cards[player]]}{public} {state.bets}".strip()

    def observe(self, state: Hand, player: int) -> list[bool]:
        """Ranks only, since suits never matter: own, public, whether they pair, and each round's bets."""
        cards, ranks = state.cards, range(len(self._ranks))
        own, public = cards[player] // 2, cards[-1] // 2 if len(cards) > self.players else None
        seen = [own == rank for rank in ranks] + [public == rank for rank in ranks] + [own == public]
        if self.players > 2:
            return seen + self._seat_and_bets(state, player)
        first, dealt, second = state.bets.partition("/")
        seen += [first == bets for bets in self._OPEN + self._CLOSED]
        return seen + [bool(dealt) and second == bets for bets in self._OPEN]

    def encoding(self) -> Encoding:
        unfinished, ranks = "none, c, r, cr, rr, crr", ", ".join(self._ranks)
        lines = [
            (11, f"1 for the first round's actions: {unfinished}, cc, rc, crc, rrc, crrc"),
            (6, f"1 for the second round's actions, once it has begun: {unfinished}"),
        ]
        return Encoding(
            f"0 fold (f), 1 call (c), 2 raise (r). {self._dealing()}, and later the public one: "
            f"0 to {len(self._deck) - 1} are {', '.join(self._deck)}",
            "the mover's card, any public card and any actions, joined by spaces, with / where the first "
            f"round ended, as in `Js Kh r{'c' * (self.players - 1)}/r`",
            [
                (len(self._ranks), f"1 for the rank of the mover's card: {ranks}"),
                (len(self._ranks), f"1 for the rank of the public card, once there is one: {ranks}"),
                (1, "1 if the two ranks are equal"),
                *(lines if self.players == 2 else self._seat_and_bets_inputs()),
            ],
        )

    def render(self, state: Hand) -> str:
        rounds = " / ".join(", ".join(_WORDS[bet] for bet in bets) for bets in state.bets.split("/"))
        cards = [self._deck[card] for card in state.cards]
        private, public = (" ".join(part) or "-" for part in (cards[: self.players], cards[self.players :]))
        return f"cards {private}; public {public}; bets: {rounds or '-'}"

    def _strengths(self, cards: tuple[int, ...]) -> Sequence[int]:
        """A pair with the public card beats any rank. Without that card, only one hand is left."""
        return [len(self._ranks) if card // 2 == cards[-1] // 2 else card // 2 for card in cards]


# Two players' specs belong to the classes, where a subclass can read or replace them.
for _rules in KuhnPoker(), LeducPoker():
    type(_rules).spec = GameSpec(move_name=_rules._move_name, view=_rules._view)
