"""Goofspiel (Ross 1971) with hidden bids (Lanctot 2013), numbered as in OpenSpiel."""

from games.encoding import Encoding
from games.plugins.options import require_range
from games.rules import SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

Bids = tuple[tuple[int, int], ...]  # both players' cards in each round so far


class Goofspiel(Rules):
    """Prizes come up from the highest to the lowest, and action n bids the card n + 1.

    The higher bid takes the prize, and a tie discards it. Players learn who won, but not the other's
    card. The last cards play themselves, and the greater total of prizes wins 1.
    """

    def __init__(self, cards: int = 4) -> None:
        require_range("cards", cards, 2, 26)
        self.actions = self.cards = cards
        self.spec = GameSpec(action_names=[f"card{action + 1}" for action in range(cards)], view=self._view)

    def start(self) -> Bids:
        return ()

    def turn(self, state: Bids) -> int:
        return TERMINAL if len(state) == self.cards else SIMULTANEOUS

    def legal(self, state: Bids, player: int) -> list[int]:
        spent = {bids[player] for bids in state}
        return [card for card in range(self.cards) if card not in spent]

    def play(self, state: Bids, action: tuple[int, int]) -> Bids:
        state = (*state, action)
        if len(state) == self.cards - 1:
            return (*state, (self.legal(state, 0)[0], self.legal(state, 1)[0]))
        return state

    def payoffs(self, state: Bids) -> tuple[int, int]:
        won = _sign(self._lead(state, 0))
        return won, -won

    def information(self, state: Bids, player: int) -> str:
        rounds = (f"{bids[player] + 1}{'=+-'[_result(bids, player)]}" for bids in state)
        return " ".join(rounds) or "start"

    def observe(self, state: Bids, player: int) -> list[float]:
        """The cards in hand, the lead, and for each round played the own card and the result."""
        hand, width = self.legal(state, player), self.cards + 3
        rounds = [0.0] * (width * (self.cards - 2))
        for played, bids in enumerate(state):
            rounds[played * width + bids[player]] = 1
            rounds[played * width + self.cards + 1 + _result(bids, player)] = 1
        return [
            *(card in hand for card in range(self.cards)),
            self._lead(state, player) / self.cards,
            *rounds,
        ]

    def encoding(self) -> Encoding:
        cards = self.cards
        rounds = [
            field
            for number in range(cards - 2)
            for field in (
                (cards, f"1 for the mover's action in round {number}, once that round is over"),
                (3, f"1 for the mover's result in round {number}, once that round is over: lost, tied, won"),
            )
        ]
        return Encoding(
            f"action n bids the card n + 1. Round r is for a prize of {cards} - r",
            "`start`, or for each round the mover's card and + (won), - (lost) or = (tied), joined by spaces",
            [
                (cards, "for each action, 1 if the mover still holds its card"),
                (1, f"the mover's prizes less the opponent's, divided by {cards}"),
                *rounds,
            ],
        )

    def render(self, state: Bids) -> str:
        lines = [f"prize {self.cards - n}: {a + 1} against {b + 1}" for n, (a, b) in enumerate(state)]
        if len(state) < self.cards:
            lines.append(f"prize {self.cards - len(state)} is on offer")
        return "\n".join(lines)

    def _view(self, state: Bids, player: int) -> str:
        words = "tied", "won", "lost"
        lines = [
            f"Prize {self.cards - n}: you bid {bids[player] + 1}, and {words[_result(bids, player)]}"
            for n, bids in enumerate(state)
        ]
        offer = [f"Prize {self.cards - len(state)} is on offer"] * (len(state) < self.cards)
        return "\n".join(lines + offer)

    def _lead(self, state: Bids, player: int) -> int:
        return sum((self.cards - played) * _result(bids, player) for played, bids in enumerate(state))


def _result(bids: tuple[int, int], player: int) -> int:
    return _sign(bids[player] - bids[1 - player])


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
