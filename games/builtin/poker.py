"""Kuhn poker (Kuhn 1950) and Leduc poker (Southey et al. 2005), numbered as in OpenSpiel."""

from typing import NamedTuple

from games.encoding import Encoding
from games.rules import CHANCE, TERMINAL, Rules
from games.spec import GameSpec

RANKS = "JQK"
_WORDS = {"f": "fold", "c": "call", "r": "raise"}
_DEALING = "Chance deals the first seat's card, then the second's"


class Hand(NamedTuple):
    cards: tuple[int, ...] = ()  # the first player's, the second's, then Leduc's public card
    bets: str = ""  # a letter per action; "/" where the public card is dealt


def _card(card: int) -> str:
    return RANKS[card // 2] + "sh"[card % 2]


def _deal(hand: Hand, deck: int) -> list[tuple[int, float]]:
    return [(card, 1 / (deck - len(hand.cards))) for card in range(deck) if card not in hand.cards]


def _view(hand: Hand, player: int, cards: list[str], words: dict[str, str], shown: bool) -> str:
    """`shown` says that the hand came to a showdown."""
    lines = [f"Your card: {cards[player]}", f"Their card: {cards[1 - player] if shown else '?'}"]
    lines += [f"Public card: {card}" for card in cards[2:]]
    for number, bets in enumerate(hand.bets.split("/"), 1):
        said = (f"{'you' if turn % 2 == player else 'they'} {words[bet]}" for turn, bet in enumerate(bets))
        lines += [f"Round {number}: {', '.join(said)}"] * bool(bets)
    return "\n".join(lines)


def _kuhn_view(hand: Hand, player: int) -> str:
    cards = [RANKS[card] for card in hand.cards]
    return _view(hand, player, cards, {"p": "pass", "b": "bet"}, hand.bets.endswith(("pp", "bb")))


def _leduc_view(hand: Hand, player: int) -> str:
    shown = hand.bets.partition("/")[2].endswith(("cc", "rc"))
    return _view(hand, player, [*map(_card, hand.cards)], _WORDS, shown)


class KuhnPoker(Rules):
    """Both ante 1. Actions: 0 pass (check or fold), 1 bet (or call)."""

    actions = 2
    spec = GameSpec(
        move_name=lambda _, mover, move: (RANKS if mover == CHANCE else ("pass", "bet"))[move],
        view=_kuhn_view,
    )

    def start(self) -> Hand:
        return Hand()

    def turn(self, state: Hand) -> int:
        if len(state.cards) < 2:
            return CHANCE
        return len(state.bets) % 2 if state.bets in ("", "p", "b", "pb") else TERMINAL

    def legal(self, state: Hand, player: int) -> list[int]:
        return [0, 1]

    def chance_outcomes(self, state: Hand) -> list[tuple[int, float]]:
        return _deal(state, 3)

    def play(self, state: Hand, action: int) -> Hand:
        if len(state.cards) < 2:
            return Hand((*state.cards, action))
        return Hand(state.cards, state.bets + "pb"[action])

    def payoffs(self, state: Hand) -> tuple[int, int]:
        if state.bets.endswith("bp"):
            won = 1 if state.bets == "bp" else -1
        else:
            won = (2 if "b" in state.bets else 1) * (1 if state.cards[0] > state.cards[1] else -1)
        return won, -won

    def information(self, state: Hand, player: int) -> str:
        return f"{RANKS[state.cards[player]]} {state.bets}".strip()

    def observe(self, state: Hand, player: int) -> list[bool]:
        card = [state.cards[player] == rank for rank in range(3)]
        return card + [state.bets == bets for bets in ("", "p", "b", "pb")]

    def encoding(self) -> Encoding:
        return Encoding(
            f"0 pass (p), 1 bet (b). {_DEALING}: 0 J, 1 Q, 2 K",
            "the mover's card and, after a space, any actions so far, as in `Q pb`",
            [(3, "1 for the mover's card: J, Q, K"), (4, "1 for the actions so far: none, p, b, pb")],
        )

    def render(self, state: Hand) -> str:
        bets = ", ".join("pass" if bet == "p" else "bet" for bet in state.bets)
        return f"cards {' '.join(RANKS[card] for card in state.cards) or '-'}; bets: {bets or '-'}"


class LeducPoker(Rules):
    """Both ante 1; raises are 2, then 4, at most two a round. Actions: 0 fold, 1 call, 2 raise."""

    actions = 3
    spec = GameSpec(
        move_name=lambda _, mover, move: _card(move) if mover == CHANCE else _WORDS["fcr"[move]],
        view=_leduc_view,
    )
    _OPEN = ("", "c", "r", "cr", "rr", "crr")  # rounds in which somebody has yet to act
    _CLOSED = ("cc", "rc", "crc", "rrc", "crrc")

    def start(self) -> Hand:
        return Hand()

    def turn(self, state: Hand) -> int:
        if len(state.cards) < 2:
            return CHANCE
        bets = state.bets.rpartition("/")[2]
        if bets in self._OPEN:
            return len(bets) % 2
        return TERMINAL if bets.endswith("f") or len(state.cards) == 3 else CHANCE

    def legal(self, state: Hand, player: int) -> list[int]:
        return [[1, 2], [0, 1, 2], [0, 1]][state.bets.rpartition("/")[2].count("r")]

    def chance_outcomes(self, state: Hand) -> list[tuple[int, float]]:
        return _deal(state, 6)

    def play(self, state: Hand, action: int) -> Hand:
        if self.turn(state) == CHANCE:
            return Hand((*state.cards, action), state.bets and state.bets + "/")
        return Hand(state.cards, state.bets + "fcr"[action])

    def payoffs(self, state: Hand) -> tuple[int, int]:
        rounds = state.bets.split("/")
        stake = 1 + sum(size * bets.count("r") for size, bets in zip((2, 4), rounds, strict=False))
        if state.bets.endswith("f"):
            stake -= 2 * len(rounds)  # the last raise was not matched
            won = -stake if len(rounds[-1]) % 2 else stake
        else:
            first, second = ((card // 2 == state.cards[2] // 2, card // 2) for card in state.cards[:2])
            won = stake * ((first > second) - (first < second))
        return won, -won

    def information(self, state: Hand, player: int) -> str:
        return " ".join([*map(_card, (state.cards[player], *state.cards[2:])), state.bets]).strip()

    def observe(self, state: Hand, player: int) -> list[bool]:
        """Ranks only, since suits never matter: own, public, whether they pair, and each round's bets."""
        own, public = state.cards[player] // 2, state.cards[2] // 2 if len(state.cards) == 3 else None
        first, dealt, second = state.bets.partition("/")
        return [
            *(own == rank for rank in range(3)),
            *(public == rank for rank in range(3)),
            own == public,
            *(first == bets for bets in self._OPEN + self._CLOSED),
            *(bool(dealt) and second == bets for bets in self._OPEN),
        ]

    def encoding(self) -> Encoding:
        unfinished = "none, c, r, cr, rr, crr"
        return Encoding(
            f"0 fold (f), 1 call (c), 2 raise (r). {_DEALING}, and later the public one: "
            "0 to 5 are Js, Jh, Qs, Qh, Ks, Kh",
            "the mover's card, any public card and any actions, joined by spaces, with / where the first "
            "round ended, as in `Js Kh rc/r`",
            [
                (3, "1 for the rank of the mover's card: J, Q, K"),
                (3, "1 for the rank of the public card, once there is one: J, Q, K"),
                (1, "1 if the two ranks are equal"),
                (11, f"1 for the first round's actions: {unfinished}, cc, rc, crc, rrc, crrc"),
                (6, f"1 for the second round's actions, once it has begun: {unfinished}"),
            ],
        )

    def render(self, state: Hand) -> str:
        rounds = " / ".join(", ".join(_WORDS[bet] for bet in bets) for bets in state.bets.split("/"))
        private, public = (" ".join(map(_card, cards)) or "-" for cards in (state.cards[:2], state.cards[2:]))
        return f"cards {private}; public {public}; bets: {rounds or '-'}"
