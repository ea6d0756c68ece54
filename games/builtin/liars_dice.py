"""One round of liar's dice, numbered as in OpenSpiel."""

from functools import cached_property
from math import comb
from typing import NamedTuple

from games.backends.interpreted import Interpreted
from games.builtin.seats import does, opponents, viewer_first, whose
from games.encoding import Encoding
from games.factorisation.bidding import MOST_INFORMATION_STATES, BiddingFactorisation
from games.factorisation.form import Factorable, Factorisation
from games.game import Game
from games.plugins.options import require_range
from games.rules import CHANCE, MAX_PLAYERS, TERMINAL, Rules
from games.spec import GameSpec


class Bidding(NamedTuple):
    rolled: tuple[int, ...] = ()  # faces counted from 0, one player's dice after another's
    bids: tuple[int, ...] = ()  # ascending, and last of all the call of "liar"


class LiarsDice(Rules, Factorable):
    """Each bids higher on all the dice, or calls the last bid a lie. The highest face is wild.

    Action `(quantity - 1) * sides + (face - 1)` is a bid, and the last action is the call. It wins 1
    from the last bidder, or loses 1 to that player. Any other players get 0.
    """

    def __init__(self, dice: int = 1, sides: int = 6, players: int = 2) -> None:
        require_range("dice", dice, 1, 10)
        require_range("sides", sides, 2, 20)
        require_range("players", players, 2, MAX_PLAYERS)
        self.dice, self.sides, self.players = dice, sides, players
        self.liar = self._rolls * sides
        self.actions = self.liar + 1
        self.spec = GameSpec(action_names=[self._say(bid) for bid in range(self.actions)], view=self._view)

    @cached_property
    def _rolls(self) -> int:
        return self.players * self.dice

    def start(self) -> Bidding:
        return Bidding()

    def turn(self, state: Bidding) -> int:
        if len(state.rolled) < self._rolls:
            return CHANCE
        return TERMINAL if state.bids[-1:] == (self.liar,) else len(state.bids) % self.players

    def legal(self, state: Bidding, player: int) -> range:
        return range(state.bids[-1] + 1, self.actions) if state.bids else range(self.liar)

    def chance_outcomes(self, state: Bidding) -> list[tuple[int, float]]:
        return [(face, 1 / self.sides) for face in range(self.sides)]

    def play(self, state: Bidding, action: int) -> Bidding:
        if len(state.rolled) < self._rolls:
            return Bidding((*state.rolled, action))
        return Bidding(state.rolled, (*state.bids, action))

    def payoffs(self, state: Bidding) -> list[int]:
        more_than, face = divmod(state.bids[-2], self.sides)
        true = sum(die in (face, self.sides - 1) for die in state.rolled) > more_than
        payoffs, caller = [0] * self.players, (len(state.bids) - 1) % self.players
        payoffs[caller - 1], payoffs[caller] = (1, -1) if true else (-1, 1)
        return payoffs

    def information(self, state: Bidding, player: int) -> str:
        return " ".join([self._show(state, player), *map(self._say, state.bids)])

    def observe(self, state: Bidding, player: int) -> list[bool]:
        """How many of each face the player holds, the bids of each player, and the bid to beat."""
        hand, players = self._hand(state, player), self.players
        bids = [False] * ((players + 1) * self.liar)
        for made, bid in enumerate(state.bids):
            bids[bid + self.liar * ((made - player) % players)] = True
        if state.bids:
            bids[players * self.liar + state.bids[-1]] = True
        return [hand.count(face) > n for face in range(self.sides) for n in range(self.dice)] + bids

    def encoding(self) -> Encoding:
        dice, sides, bids = self.dice, self.sides, self.liar
        rest = "the second's" if self.players == 2 else "each other seat's in order"
        return Encoding(
            f"(quantity - 1) * {sides} + face - 1 bids, and {bids} calls liar. Chance rolls face - 1 "
            f"for each of the first seat's {dice} dice, then for {rest}",
            "the mover's faces, ascending and joined by +, then each bid as QUANTITYxFACE, joined by spaces",
            [
                (
                    sides * dice,
                    f"at (face - 1) * {dice} + n, 1 if the mover has more than n dice of that face",
                ),
                (bids, "for each bid's action, 1 if the mover has made it"),
                *(
                    (bids, f"for each bid's action, 1 if {who} has made it")
                    for who in opponents(self.players)
                ),
                (bids, "1 for the action of the latest bid, if there is one"),
            ],
        )

    def render(self, state: Bidding) -> str:
        *others, last = (self._show(state, player) or "-" for player in range(self.players))
        return f"dice {', '.join(others)} and {last}; bids: {', '.join(map(self._say, state.bids)) or '-'}"

    def _view(self, state: Bidding, player: int) -> str:
        players = self.players
        shown = range(players) if self.liar in state.bids else [player]
        dice = [
            f"{whose(seat, player, players)} dice: {self._show(state, seat) if seat in shown else '?'}"
            for seat in viewer_first(player, players)
        ]
        bids = (
            f"{does(n % players, 'say', player, players)} {self._say(b)}" for n, b in enumerate(state.bids)
        )
        return "\n".join([*dice, f"Bids: {', '.join(bids) or '-'}"])

    def count_information_states(self) -> int:
        return comb(self.sides + self.dice - 1, self.dice) << self.liar

    def factorise(self, game: Game) -> Factorisation | None:
        assert isinstance(game, Interpreted)
        within_reach = self.count_information_states() <= MOST_INFORMATION_STATES
        return BiddingFactorisation(game) if within_reach and self.players == 2 else None

    def _hand(self, state: Bidding, player: int) -> list[int]:
        return sorted(state.rolled[player * self.dice : (player + 1) * self.dice])

    def _show(self, state: Bidding, player: int) -> str:
        return "+".join(str(face + 1) for face in self._hand(state, player))

    def _say(self, bid: int) -> str:
        return "liar" if bid == self.liar else f"{bid // self.sides + 1}x{bid % self.sides + 1}"
