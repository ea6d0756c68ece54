"""One round of liar's dice, numbered as in OpenSpiel."""

from math import comb
from typing import NamedTuple

from games.backends.interpreted import Interpreted
from games.encoding import Encoding
from games.factorisation.bidding import MOST_INFORMATION_STATES, BiddingFactorisation
from games.factorisation.form import Factorable, Factorisation
from games.game import Game
from games.plugins.options import require_range
from games.rules import CHANCE, TERMINAL, Rules
from games.spec import GameSpec


class Bidding(NamedTuple):
    rolled: tuple[int, ...] = ()  # faces counted from 0: the first player's dice, then the second's
    bids: tuple[int, ...] = ()  # ascending, and last of all the call of "liar"


class LiarsDice(Rules, Factorable):
    """Each bids higher on all the dice, or calls the last bid a lie. The highest face is wild.

    Action `(quantity - 1) * sides + (face - 1)` is a bid, and the last action is the call.
    """

    def __init__(self, dice: int = 1, sides: int = 6) -> None:
        require_range("dice", dice, 1, 10)
        require_range("sides", sides, 2, 20)
        self.dice, self.sides = dice, sides
        self.liar = 2 * dice * sides
        self.actions = self.liar + 1
        self.spec = GameSpec(action_names=[self._say(bid) for bid in range(self.actions)], view=self._view)

    def start(self) -> Bidding:
        return Bidding()

    def turn(self, state: Bidding) -> int:
        if len(state.rolled) < 2 * self.dice:
            return CHANCE
        return TERMINAL if state.bids[-1:] == (self.liar,) else len(state.bids) % 2

    def legal(self, state: Bidding, player: int) -> range:
        return range(state.bids[-1] + 1, self.actions) if state.bids else range(self.liar)

    def chance_outcomes(self, state: Bidding) -> list[tuple[int, float]]:
        return [(face, 1 / self.sides) for face in range(self.sides)]

    def play(self, state: Bidding, action: int) -> Bidding:
        if len(state.rolled) < 2 * self.dice:
            return Bidding((*state.rolled, action))
        return Bidding(state.rolled, (*state.bids, action))

    def payoffs(self, state: Bidding) -> tuple[int, int]:
        more_than, face = divmod(state.bids[-2], self.sides)
        true = sum(die in (face, self.sides - 1) for die in state.rolled) > more_than
        first_bid_last = len(state.bids) % 2 == 0
        return (1, -1) if true == first_bid_last else (-1, 1)

    def information(self, state: Bidding, player: int) -> str:
        return " ".join([self._show(state, player), *map(self._say, state.bids)])

    def observe(self, state: Bidding, player: int) -> list[bool]:
        """How many of each face the player holds, the bids of each side, and the bid to beat."""
        hand = self._hand(state, player)
        bids = [False] * (3 * self.liar)
        for made, bid in enumerate(state.bids):
            bids[bid + self.liar * (made % 2 != player)] = True
        if state.bids:
            bids[2 * self.liar + state.bids[-1]] = True
        return [hand.count(face) > n for face in range(self.sides) for n in range(self.dice)] + bids

    def encoding(self) -> Encoding:
        dice, sides, bids = self.dice, self.sides, self.liar
        return Encoding(
            f"(quantity - 1) * {sides} + face - 1 bids, and {bids} calls liar. Chance rolls face - 1 "
            f"for each of the first seat's {dice} dice, then for the second's",
            "the mover's faces, ascending and joined by +, then each bid as QUANTITYxFACE, joined by spaces",
            [
                (
                    sides * dice,
                    f"at (face - 1) * {dice} + n, 1 if the mover has more than n dice of that face",
                ),
                (bids, "for each bid's action, 1 if the mover has made it"),
                (bids, "for each bid's action, 1 if the opponent has made it"),
                (bids, "1 for the action of the latest bid, if there is one"),
            ],
        )

    def render(self, state: Bidding) -> str:
        first, second = (self._show(state, player) or "-" for player in (0, 1))
        return f"dice {first} and {second}; bids: {', '.join(map(self._say, state.bids)) or '-'}"

    def _view(self, state: Bidding, player: int) -> str:
        theirs = self._show(state, 1 - player) if self.liar in state.bids else "?"
        bids = (
            f"{'you' if n % 2 == player else 'they'} say {self._say(b)}" for n, b in enumerate(state.bids)
        )
        return f"Your dice: {self._show(state, player)}\nTheir dice: {theirs}\nBids: {', '.join(bids) or '-'}"

    def count_information_states(self) -> int:
        return comb(self.sides + self.dice - 1, self.dice) << self.liar

    def factorise(self, game: Game) -> Factorisation | None:
        assert isinstance(game, Interpreted)
        within_reach = self.count_information_states() <= MOST_INFORMATION_STATES
        return BiddingFactorisation(game) if within_reach else None

    def _hand(self, state: Bidding, player: int) -> list[int]:
        return sorted(state.rolled[player * self.dice : (player + 1) * self.dice])

    def _show(self, state: Bidding, player: int) -> str:
        return "+".join(str(face + 1) for face in self._hand(state, player))

    def _say(self, bid: int) -> str:
        return "liar" if bid == self.liar else f"{bid // self.sides + 1}x{bid % self.sides + 1}"
