"""Oshi-zumo (Buro 2004) with a least bid of 1, numbered as in OpenSpiel."""

from typing import NamedTuple

from games.encoding import Encoding
from games.plugins.options import require_range
from games.rules import SIMULTANEOUS, TERMINAL, Rules


class Bout(NamedTuple):
    coins: tuple[int, int]
    wrestler: int = 0  # cells from the centre, in the direction that the first player pushes


class OshiZumo(Rules):
    """Both pay a bid, and the higher one pushes the wrestler a cell. Action n bids n coins.

    The ring has `size` cells on each side of the centre. Play ends when the wrestler leaves it or all
    coins are spent, and whoever has the wrestler on their side loses. Only an empty purse bids 0.
    """

    def __init__(self, coins: int = 10, size: int = 3) -> None:
        require_range("coins", coins, 1, 200)
        require_range("size", size, 1, 50)
        self.coins, self.size = coins, size
        self.actions = coins + 1

    def start(self) -> Bout:
        return Bout((self.coins, self.coins))

    def turn(self, state: Bout) -> int:
        return TERMINAL if abs(state.wrestler) > self.size or not any(state.coins) else SIMULTANEOUS

    def legal(self, state: Bout, player: int) -> range:
        return range(min(1, state.coins[player]), state.coins[player] + 1)

    def play(self, state: Bout, action: tuple[int, int]) -> Bout:
        first, second = action
        push = (first > second) - (first < second)
        return Bout((state.coins[0] - first, state.coins[1] - second), state.wrestler + push)

    def payoffs(self, state: Bout) -> tuple[int, int]:
        won = (state.wrestler > 0) - (state.wrestler < 0)
        return won, -won

    def describe(self, state: Bout) -> str:
        return f"{state.coins[0]} {state.coins[1]} {state.wrestler:+}"

    def observe(self, state: Bout, player: int) -> list[bool]:
        """Own coins, the other's and the ground gained, each in unary so that near states look alike."""
        gained = state.wrestler * (1 - 2 * player)
        purses = [state.coins[seat] > n for seat in (player, 1 - player) for n in range(self.coins)]
        return purses + [gained > n for n in range(-self.size, self.size)]

    def encoding(self) -> Encoding:
        return Encoding(
            "action n bids n coins",
            "the first seat's coins, the second's, and the first's pushes less the second's, as in `4 3 +0`",
            [
                (self.coins, "at n, 1 if the mover has more than n coins"),
                (self.coins, "at n, 1 if the opponent has more than n coins"),
                (2 * self.size, f"at n, 1 if the mover's pushes less the opponent's exceed n - {self.size}"),
            ],
        )

    def render(self, state: Bout) -> str:
        cells = ["W" if cell == state.wrestler else "." for cell in range(-self.size - 1, self.size + 2)]
        ring = f"{cells[0]}|{''.join(cells[1:-1])}|{cells[-1]}"
        return f"{state.coins[0]} coins -> {ring} <- {state.coins[1]} coins"
