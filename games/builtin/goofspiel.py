"""Goofspiel (Ross 1971) with hidden bids (Lanctot 2013), numbered as in OpenSpiel."""

from functools import lru_cache

from games.builtin.seats import named, opponents
from games.encoding import Encoding
from games.plugins.options import require_range
from games.rules import MAX_PLAYERS, SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

Bids = tuple[tuple[int, ...], ...]  # every player's card in each round so far


class Goofspiel(Rules):
    """Prizes come up from the highest to the lowest, and action n bids the card n + 1.

    The highest bid takes the prize, and a tie for it discards the prize. Players learn who won, but not
    the others' cards. The last cards play themselves. Those with the greatest total of prizes share a
    payoff of 1, and the rest share -1.
    """

    def __init__(self, cards: int = 4, players: int = 2) -> None:
        require_range("cards", cards, 2, 26)
        require_range("players", players, 2, MAX_PLAYERS)
        self.actions = self.cards = cards
        self.players = players
        self.spec = GameSpec(action_names=[f"card{action + 1}" for action in range(cards)], view=self._view)

    def start(self) -> Bids:
        return ()

    def turn(self, state: Bids) -> int:
        return TERMINAL if len(state) == self.cards else SIMULTANEOUS

    def legal(self, state: Bids, player: int) -> list[int]:
        spent = {bids[player] for bids in state}
        return [card for card in range(self.cards) if card not in spent]

    def play(self, state: Bids, action: tuple[int, ...]) -> Bids:
        state = (*state, action)
        if len(state) == self.cards - 1:
            return (*state, tuple([self.legal(state, seat)[0] for seat in range(self.players)]))
        return state

    def payoffs(self, state: Bids) -> list[float]:
        prizes = self._prizes(state)
        best = max(prizes)
        winners = prizes.count(best)
        if winners == self.players:
            return [0.0] * winners
        return [1 / winners if total == best else -1 / (self.players - winners) for total in prizes]

    def information(self, state: Bids, player: int) -> str:
        return " ".join([_recalled(bids, player) for bids in state]) or "start"

    def observe(self, state: Bids, player: int) -> list[float]:
        """The cards in hand, the leads, and for each round played the own card and the result.

        All seats are alike, so the others are counted from the player's.
        """
        cards, players = self.cards, self.players
        hand, prizes, width = [1.0] * cards, self._prizes(state), cards + players + 1
        rounds = [0.0] * (width * (cards - 2))
        for played, bids in enumerate(state):
            winner = _winner(bids)
            result = players - 1 if winner is None else (winner - player) % players - 1
            hand[bids[player]], rounds[played * width + bids[player]] = 0, 1
            rounds[played * width + cards + result % (players + 1)] = 1
        leads = [(prizes[player] - theirs) / cards for theirs in prizes[player + 1 :] + prizes[:player]]
        return hand + leads + rounds

    def encoding(self) -> Encoding:
        cards, others = self.cards, opponents(self.players)
        losses = ["lost"] if self.players == 2 else [f"lost to {who}" for who in others]
        results = ", ".join([*losses, "tied", "won"])
        rounds = [
            (size, f"1 for the mover's {what} in round {number}, once that round is over{choices}")
            for number in range(cards - 2)
            for size, what, choices in ((cards, "action", ""), (self.players + 1, "result", f": {results}"))
        ]
        lost = "lost" if self.players == 2 else "lost, followed by the winner's seat"
        theirs = ["the opponent's"] if self.players == 2 else [f"those of {who}" for who in others]
        return Encoding(
            f"action n bids the card n + 1. Round r is for a prize of {cards} - r",
            f"`start`, or for each round the mover's card and + (won), - ({lost}) or = (tied), "
            "joined by spaces",
            [
                (cards, "for each action, 1 if the mover still holds its card"),
                *((1, f"the mover's prizes less {prizes}, divided by {cards}") for prizes in theirs),
                *rounds,
            ],
        )

    def render(self, state: Bids) -> str:
        lines = [
            f"prize {self.cards - n}: {' against '.join(str(bid + 1) for bid in bids)}"
            for n, bids in enumerate(state)
        ]
        if len(state) < self.cards:
            lines.append(f"prize {self.cards - len(state)} is on offer")
        return "\n".join(lines)

    def _view(self, state: Bids, player: int) -> str:
        def result(winner: int | None) -> str:
            if winner is None:  # among several, the player may have bid less than those who tied
                return "tied" if self.players == 2 else "the highest bids tied"
            return "won" if winner == player else "lost" if self.players == 2 else f"lost to {named(winner)}"

        lines = [
            f"Prize {self.cards - n}: you bid {bids[player] + 1}, and {result(_winner(bids))}"
            for n, bids in enumerate(state)
        ]
        offer = [f"Prize {self.cards - len(state)} is on offer"] * (len(state) < self.cards)
        return "\n".join(lines + offer)

    def _prizes(self, state: Bids) -> list[int]:
        totals = [0] * self.players
        for played, bids in enumerate(state):
            if (winner := _winner(bids)) is not None:
                totals[winner] += self.cards - played
        return totals


@lru_cache(1 << 12)
def _winner(bids: tuple[int, ...]) -> int | None:
    highest = max(bids)
    return bids.index(highest) if bids.count(highest) == 1 else None


def _recalled(bids: tuple[int, ...], player: int) -> str:
    """A round as one player saw it."""
    winner = _winner(bids)
    result = "=" if winner is None else "+" if winner == player else "-" if len(bids) == 2 else f"-{winner}"
    return f"{bids[player] + 1}{result}"
