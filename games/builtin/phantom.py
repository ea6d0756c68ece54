"""Tic-tac-toe and Hex in which neither player sees the other's stones. An action is a cell, row by row.

A player who tries an occupied cell learns of that stone. It then tries again or, in the *abrupt* game, loses
the turn. A state has each cell's stone, then for each seat the number of its attempt at each cell, then the
fields below.
"""

from abc import abstractmethod

import numpy as np

from games import geometry
from games.backends.fast.game import Fast
from games.builtin import grids
from games.builtin.hex import JOINED, edges_and_neighbours, place_stone
from games.factorisation.form import Factorable, Factorisation
from games.factorisation.phantom import MOST_CELLS, PhantomFactorisation, count_information_states
from games.game import Array, Game
from games.plugins.options import require_range
from games.rules import TERMINAL, FastRules
from games.spec import GameSpec

ATTEMPTS, STONES, PAYOFF, TURN = -5, -3, -2, -1  # there is a count of attempts for each seat
_LARGEST = 11  # rows or columns: attempts are counted in a byte


class Phantom(FastRules, Factorable):
    """An observation is the mover's stones; those of the opponent's that it has found; the number of its
    attempt at each cell, from 1, over the number of cells, or else 0; and then the mover's seat.
    """

    def __init__(self, rows: int, columns: int, abrupt: bool, symmetries: str, grid: str) -> None:
        require_range("rows", rows, 2, _LARGEST)
        require_range("columns", columns, 2, _LARGEST)
        self.columns, self.abrupt = columns, abrupt
        self.cells = self.actions = rows * columns
        self.attempts = self.cells + 1  # where the first seat's begin, after the cell off the board
        self.state_size, self.observation_size = 3 * self.cells + 6, 3 * self.cells + 1
        names = grids.cell_names(columns, rows=rows)
        self.spec = GameSpec(
            board=(3, rows, columns), symmetries=symmetries, action_names=names, view=self._view, grid=grid
        )

    @abstractmethod
    def place(self, state: Array, move: int, seat: int) -> bool:
        """Add a stone, above 0 for the first seat and below for the second. Whether it wins."""

    def turn(self, state: Array) -> int:
        return int(state[TURN])

    def legal(self, state: Array, player: int, mask: Array) -> None:
        for cell in range(self.cells):
            mask[cell] = state[self.attempts + player * self.cells + cell] == 0

    def play(self, state: Array, move: int) -> None:
        seat = state[TURN]
        state[ATTEMPTS + seat] += 1
        state[self.attempts + seat * self.cells + move] = state[ATTEMPTS + seat]
        if state[move]:
            state[TURN] = 1 - seat if self.abrupt else seat
            return
        state[STONES] += 1
        state[PAYOFF] = self.place(state, move, seat) * (1 - 2 * seat)
        state[TURN] = TERMINAL if state[PAYOFF] or state[STONES] == self.cells else 1 - seat

    def payoff(self, state: Array) -> float:
        return float(state[PAYOFF])

    def information(self, state: Array, player: int, view: Array) -> None:
        for cell in range(self.cells):
            view[cell] = self._known(state, player, cell)

    def observe(self, state: Array, player: int, observation: Array) -> None:
        for cell in range(self.cells):
            known = self._known(state, player, cell)
            observation[cell], observation[self.cells + cell] = known > 0, known < 0
            observation[2 * self.cells + cell] = abs(known) / self.cells
        observation[-1] = player

    def render(self, state: Array) -> str:
        """The board, and the stones that each side has found."""
        lines, names = self._draw(np.sign(state[: self.cells])), self.spec.action_names or ()
        for seat, side in enumerate(grids.SIDES):
            found = [name for cell, name in enumerate(names) if self._known(state, seat, cell) < 0]
            lines += [f"{side} has found {', '.join(found)}"] if found else []
        return "\n".join(lines)

    def count_information_states(self) -> int:
        return sum(count_information_states(self.cells, seat, self.abrupt) for seat in (0, 1))

    def factorise(self, game: Game) -> Factorisation | None:
        """In the abrupt game a failure costs a turn, so it is part of the ending, and little is saved."""
        assert isinstance(game, Fast)
        within_reach = self.cells <= MOST_CELLS and not self.abrupt
        return PhantomFactorisation(game, self._wins, self._imagine) if within_reach else None

    def _known(self, state: Array, player: int, cell: int) -> int:
        """The number of its attempt there, negated if that failed."""
        attempt = int(state[self.attempts + player * self.cells + cell])
        return attempt if state[cell] * (1 - 2 * player) > 0 else -attempt

    def _view(self, state: Array, player: int) -> str:
        known = np.array([self._known(state, player, cell) for cell in range(self.cells)])
        return "\n".join(self._draw(np.sign(known) * (1 - 2 * player)))

    def _draw(self, owners: Array) -> list[str]:
        return grids.draw(owners, self.columns)

    def _wins(self, cells: list[int], seat: int) -> bool:
        state = np.zeros(self.state_size, int)
        return any(self.place(state, cell, seat) for cell in cells)

    def _imagine(self, views: Array, seat: int) -> Array:
        """[batch, state_size]: states with only the stones that the seat knows of."""
        states, start = np.zeros((len(views), self.state_size), np.int8), self.attempts + seat * self.cells
        states[:, : self.cells], states[:, TURN] = np.sign(views) * (1 - 2 * seat), seat
        states[:, start : start + self.cells] = np.abs(views)
        return states


class PhantomTicTacToe(Phantom):
    def __init__(self, rows: int = 3, columns: int = 3, k: int = 3, abrupt: bool = False) -> None:
        super().__init__(rows, columns, abrupt, "square" if rows == columns else "rectangle", "squares")
        require_range("k", k, 2, max(rows, columns))
        lines = geometry.lines(rows, columns, k)
        cells, rows_of_lines = np.nonzero((lines == np.arange(self.cells)[:, None, None]).any(axis=2))
        self.k, self.lines = k, lines[rows_of_lines]  # those through cell c are `first[c]` to `first[c + 1]`
        self.first = np.searchsorted(cells, np.arange(self.cells + 1))

    def place(self, state: Array, move: int, seat: int) -> bool:
        state[move], won = 1 - 2 * seat, False
        for line in range(self.first[move], self.first[move + 1]):
            total = 0
            for i in range(self.k):
                total += state[self.lines[line, i]]
            won |= abs(total) == self.k
        return won


class DarkHex(Phantom):
    def __init__(
        self, size: int = 3, rows: int | None = None, columns: int | None = None, abrupt: bool = False
    ) -> None:
        require_range("size", size, 2, _LARGEST)
        rows, columns = size if rows is None else rows, size if columns is None else columns
        super().__init__(rows, columns, abrupt, "half-turn", "hexagons")
        self.edges, self.neighbours = edges_and_neighbours(rows, columns)

    def place(self, state: Array, move: int, seat: int) -> bool:
        return place_stone(state, move, seat, self.edges, self.neighbours) == JOINED

    def _draw(self, owners: Array) -> list[str]:
        return grids.slanted(super()._draw(owners))
