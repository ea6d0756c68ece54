"""Othello. An action is a cell, row by row from `a1` at the top left, or a pass when no cell can be played.

A state is four bitboards and the seat to move. Each row of a bitboard is a byte, whatever the board's size.
"""

import numpy as np

from games.builtin import grids
from games.game import Array
from games.rules import TERMINAL, FastRules
from games.spec import GameSpec

MOVES, SEAT = 2, 4  # a seat's discs are at `seat`, and the cells that it could play at `MOVES + seat`

_NONE, _ONE = np.uint64(0), np.uint64(1)
_SHIFTS = np.array([1, 7, 9, 8], np.uint64)
# The discs that can be flanked along each of those lines. Leaving out the side columns stops a wrap.
_INNER = np.array([0x7E7E7E7E7E7E7E7E] * 3 + [0xFFFFFFFFFFFFFFFF], np.uint64)
_CORNER = 10  # moves that the evaluation would give for one


class Othello(FastRules):
    """An observation has planes for the mover's discs, the opponent's, and then the moves of each."""

    state_size = 5
    dtype = np.uint64

    def __init__(self, size: int = 8) -> None:
        if size not in (4, 6, 8):
            raise ValueError(f"size must be 4, 6 or 8, not {size}")
        self.size, self.cells = size, size * size
        self.actions, self.observation_size = self.cells + 1, 4 * self.cells
        self.bits = _ONE << np.array(
            [8 * (cell // size) + cell % size for cell in range(self.cells)], np.uint64
        )
        self.board = self.bits.sum()
        self.corners = self.bits[[0, size - 1, -size, -1]].sum()
        self.spec = GameSpec(
            board=(4, size, size),
            symmetries="square",
            action_names=[*grids.cell_names(size), "pass"],
            to_text=self.to_text,
            from_text=self.from_text,
            ownership=self.owners,
        )

    def start(self, state: Array) -> None:
        corner = (self.size // 2 - 1) * (self.size + 1)
        state[0] = self.bits[corner + 1] | self.bits[corner + self.size]
        state[1] = self.bits[corner] | self.bits[corner + self.size + 1]
        self._find_moves(state)

    def turn(self, state: Array) -> int:
        if not state[MOVES] | state[MOVES + 1]:
            return TERMINAL
        return 1 if state[SEAT] else 0

    def legal(self, state: Array, player: int, mask: Array) -> None:
        moves = state[MOVES + player]
        for cell in range(self.cells):
            mask[cell] = moves & self.bits[cell] != _NONE
        mask[self.cells] = moves == _NONE

    def play(self, state: Array, move: int) -> None:
        seat = 1 if state[SEAT] else 0
        state[SEAT] = 1 - seat
        if move == self.cells:
            return
        own, other, disc, flips = state[seat], state[1 - seat], self.bits[move], _NONE
        for line in range(4):
            shift = _SHIFTS[line]
            ahead, behind = _runs(disc, other & _INNER[line], shift)
            flips |= (ahead if ahead << shift & own else _NONE) | (behind if behind >> shift & own else _NONE)
        state[seat], state[1 - seat] = own | disc | flips, other ^ flips
        self._find_moves(state)

    def payoff(self, state: Array) -> float:
        return float(np.sign(_count(state[0]) - _count(state[1])))

    def observe(self, state: Array, player: int, observation: Array) -> None:
        for plane in range(4):
            bitboard = state[plane ^ player]
            for cell in range(self.cells):
                observation[plane * self.cells + cell] = bitboard & self.bits[cell] != _NONE

    def evaluate(self, state: Array) -> float:
        """Corners and mobility."""
        corners = _count(state[0] & self.corners) - _count(state[1] & self.corners)
        return _CORNER * corners + _count(state[MOVES]) - _count(state[MOVES + 1])

    def owners(self, state: Array) -> Array:
        return np.asarray((state[0] & self.bits > 0).astype(int) - (state[1] & self.bits > 0))

    def render(self, state: Array) -> str:
        return "\n".join(grids.draw(self.owners(state), self.size))

    def to_text(self, state: Array) -> str:
        return grids.write_position(self.owners(state), self.size, int(state[SEAT]))

    def from_text(self, text: str) -> Array:
        owners, player, rest = grids.read_position(text, self.size)
        if rest:
            raise ValueError("nothing follows the side to move")
        state = np.array(
            [*(self.bits[np.equal(owners, own)].sum() for own in (1, -1)), 0, 0, player], np.uint64
        )
        self._find_moves(state)
        return state

    def _find_moves(self, state: Array) -> None:
        empty = self.board & ~(state[0] | state[1])
        for seat in range(2):
            moves = _NONE
            for line in range(4):
                ahead, behind = _runs(state[seat], state[1 - seat] & _INNER[line], _SHIFTS[line])
                moves |= ahead << _SHIFTS[line] | behind >> _SHIFTS[line]
            state[MOVES + seat] = moves & empty


def _runs(starts: np.uint64, discs: np.uint64, shift: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The unbroken runs of `discs` that adjoin `starts`, in both directions along a line."""
    ahead = behind = _NONE
    for _ in range(6):
        ahead, behind = (ahead | starts) << shift & discs, (behind | starts) >> shift & discs
    return ahead, behind


def _count(bitboard: np.uint64) -> int:
    count = 0
    while bitboard:
        bitboard, count = bitboard & (bitboard - _ONE), count + 1
    return count
