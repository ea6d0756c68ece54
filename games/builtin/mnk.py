"""k in a row: the m,n,k games, where an action is a cell, and Connect Four, where it is a column.

Cells are numbered row by row from the top left. A state is a bitboard for each seat, one or more
words long, and then one word of status.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.lib.stride_tricks import as_strided

from games import geometry
from games.backends.native import Native
from games.builtin import connect_four_solver, grids, mnk_search
from games.capabilities import FusedSearch, Solvable, Solver, TupleWeights
from games.common.jit import kernel
from games.encoding import CELLS, Encoding, stone_planes
from games.game import Array, Moves, States
from games.rules import TERMINAL
from games.spec import GameSpec

LONGEST_SIDE = 15

_WON, _DRAWN = 2, 4  # a status is the seat to move, `_WON` plus the winner's seat, or `_DRAWN`
_TURNS = np.array([0, 1, TERMINAL, TERMINAL, TERMINAL], np.int8)
_PAYOFFS = np.array([0.0, 0.0, 1.0, -1.0, 0.0])
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")  # of each byte
_FLAGS, _FLOATS = _BITS.view(np.uint64).ravel(), _BITS.astype(np.float32)


def mnk(rows: int = 3, columns: int = 3, k: int = 3) -> "MnkGame":
    return MnkGame(rows, columns, k, gravity=False)


def connect_four(rows: int = 6, columns: int = 7, k: int = 4) -> "MnkGame":
    return MnkGame(rows, columns, k, gravity=True)


class MnkGame(Native, FusedSearch, Solvable):
    """An observation is two planes of rows × columns: the mover's stones, then the opponent's."""

    def __init__(self, rows: int, columns: int, k: int, gravity: bool) -> None:
        if not (1 <= rows <= LONGEST_SIDE and 1 <= columns <= LONGEST_SIDE):
            raise ValueError(f"rows and columns must be from 1 to {LONGEST_SIDE}, not {rows} and {columns}")
        if not 1 <= k <= max(rows, columns):
            raise ValueError(f"k must be from 1 to {max(rows, columns)} on a {rows}×{columns} board, not {k}")
        self.rows, self.columns, self.k, self.gravity = rows, columns, k, gravity
        cells = np.arange(rows * columns)
        self.slots, self.windows = geometry.slots(rows, columns, gravity), geometry.lines(rows, columns, k)
        # The windows through cell c are `through[first[c] : first[c + 1]]`.
        crossed, self.through = np.nonzero((self.windows == cells[:, None, None]).any(axis=2))
        self.first = np.searchsorted(crossed, np.arange(len(cells) + 1))
        self.through = self.through.copy()
        self.actions, self.observation_size = len(self.slots), 2 * len(cells)
        self.node_seconds = 1e-8 + 1e-9 * len(self.through) / len(cells)
        symmetries = "mirror" if gravity else "square" if rows == columns else "rectangle"
        self.spec = GameSpec(
            board=(2, rows, columns),
            symmetries=symmetries,
            action_names=[f"c{column + 1}" for column in range(columns)] if gravity else None,
            to_text=self._to_text,
            from_text=self._from_text,
            stones=self._owners,
            in_a_row=k,
        )
        images = self.symmetries().observations[:, : len(cells)]
        self.spec = replace(
            self.spec, tuples=geometry.covering_tuples(rows, columns, k, self.cell_kinds, images)
        )
        self._words = -(-len(cells) // 64)
        self._columns = self._bitboards(self.slots)  # [actions, words]
        self._board = tuple(self._bitboards(cells[None])[0])  # a tuple, so that numba knows its length
        # [cells, words, windows through the cell], padded with full boards, which nobody can hold:
        # a loop of fixed length has no branch to mispredict.
        self._masks = np.full((len(cells), self._words, np.diff(self.first).max()), ~np.uint64(0))
        packed = self._bitboards(self.windows)
        self._masks[crossed, :, np.arange(len(crossed)) - self.first[crossed]] = packed[self.through]

    @property
    def cell_kinds(self) -> int:
        return mnk_search.PLAYABLE + self.gravity

    @cached_property
    def solver(self) -> Solver | None:
        return connect_four_solver.ConnectFourSolver(self) if connect_four_solver.solves(self) else None

    def start(self, count: int) -> States:
        return np.zeros((count, 2 * self._words + 1), np.uint64)

    def turn(self, states: States) -> Array:
        return _TURNS.take(states[:, -1].view(np.int64))

    def legal(self, states: States) -> Array:
        return _legal(np.ascontiguousarray(states).view(np.uint8), self.actions)

    def step(self, states: States, moves: Array) -> States:
        return _step(self._board, self._columns, self._masks, states.copy(), moves.astype(np.int64))

    def chance_outcomes(self, states: States) -> Moves:
        return Moves(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def payoff(self, states: States) -> Array:
        return _PAYOFFS[states[:, -1].view(np.int64)]

    def playouts(self, states: States, rng: np.random.Generator) -> Array:
        return self.payoff(_play_out(self.slots, self._masks, states.copy(), rng))

    def stones(self, states: States) -> Array:
        """uint8 [batch, 2, cells], for any state: 1 where the first seat, and the second, has a stone."""
        boards = states[:, :-1].copy().view(np.uint8).reshape(len(states), 2, 8 * self._words)
        return np.unpackbits(boards, axis=2, count=self.slots.size, bitorder="little")

    def observe(self, states: States) -> Array:
        # numpy asks for huge pages, which numba's own arrays do not get.
        planes = np.empty(len(states) * self.observation_size + 8, np.float32)
        _observe(np.ascontiguousarray(states).view(np.uint8), self.slots.size, planes)
        return planes[:-8].reshape(len(states), self.observation_size)

    def cells(self, states: States) -> Array:
        """0 if empty, 1 and 2 for the seats' stones, and under gravity 3 where the next one falls."""
        return _cells(self.stones(states), self.slots, mnk_search.PLAYABLE * self.gravity)

    def evaluation(self, states: States) -> Array:
        counts = self.stones(states)[:, :, self.windows].sum(axis=3)
        return np.asarray(
            mnk_search.window_scores(self.k)[counts[:, 0], counts[:, 1]].sum(axis=1), np.float64
        )

    def search(self, states: States, depth: int, tuples: TupleWeights | None = None) -> Array:
        return mnk_search.search_mnk(self, states, depth, tuples)

    def information_state_strings(self, states: States) -> list[str]:
        return ["/".join(map("".join, board)) for board in self._marks(states)]

    def encoding(self) -> Encoding:
        board = f"The board has {self.rows} rows and {self.columns} columns."
        drop = (
            "action n drops a stone into column n, counted from the left, "
            "where it falls towards the bottom row"
        )
        return Encoding(
            f"{drop}. {board}" if self.gravity else f"action n takes cell n. {CELLS} {board}",
            "the rows from the top, joined by /, with x for the first seat, o for the second "
            "and . where empty",
            stone_planes(self.slots.size),
            f"{self._words} for the first seat's stones, as many for the second's, then the mover's seat. "
            "Cell c, counted row by row from the top left, is bit c % 64 of word c // 64",
        )

    def render(self, states: States) -> list[str]:
        """With the actions' names or numbers, where the board is too large to count them by eye."""
        labels = self.spec.action_names or [str(column) for column in range(self.columns)]
        width = len(labels[-1])
        header = [" ".join(f"{label:>{width}}" for label in labels)]
        pictures = []
        for board in self._marks(states):
            lines = [" ".join(f"{mark:>{width}}" for mark in row) for row in board]
            if self.gravity:
                lines += header
            elif self.actions > 9:
                lines = [f"  + {header[0]}", *(f"{r * self.columns:>3} {x}" for r, x in enumerate(lines))]
            pictures.append("\n".join(lines))
        return pictures

    def _owners(self, state: Array) -> Array:
        first, second = self.stones(state[None])[0].astype(int)
        return np.asarray(first - second)

    def _to_text(self, state: Array) -> str:
        return grids.write_position(owners := self._owners(state), self.columns, owners.sum())

    def _from_text(self, text: str) -> Array:
        listed, seat = grids.read_alternating(text, self.columns, self.rows)
        stones = np.equal.outer((1, -1), listed)
        filled = stones.any(axis=0).reshape(self.rows, self.columns)
        if self.gravity and (filled[:-1] > filled[1:]).any():
            raise ValueError("a stone has an empty cell under it; the first row is the top one")
        won = np.array([own[self.windows].all(axis=1).any() for own in stones])
        if won[seat]:
            raise ValueError(f"play has gone on after {grids.SIDES[seat]} won")
        status = _WON + 1 - seat if won[1 - seat] else _DRAWN if filled.all() else seat
        boards = [self._bitboards(np.flatnonzero(own)[None])[0] for own in stones]
        return np.append(boards, np.uint64(status))

    def _bitboards(self, cells: Array) -> Array:
        """uint64 [rows, words], from rows of cells."""
        bits = np.zeros((len(cells), 64 * self._words), bool)
        np.put_along_axis(bits, cells, True, axis=1)
        return np.packbits(bits, axis=1, bitorder="little").view(np.uint64)

    def _marks(self, states: States) -> Array:
        stones = self.stones(states).reshape(-1, 2, self.rows, self.columns)
        return np.where(stones[:, 0], "x", np.where(stones[:, 1], "o", "."))


@kernel
def _bit(cell: int) -> np.uint64:
    return np.uint64(1) << np.uint64(cell & 63)


@kernel
def _empty(states: States, i: int, cell: int) -> bool:
    word = cell >> 6
    return not (states[i, word] | states[i, states.shape[1] // 2 + word]) & _bit(cell)


@kernel
def _place(masks: Array, states: States, i: int, seat: int, cell: int) -> bool:
    """Put a stone in state i, and say whether it completes a line."""
    words, won = masks.shape[1], False
    states[i, seat * words + (cell >> 6)] |= _bit(cell)
    gaps = ~states[i, seat * words]
    for window in range(masks.shape[2]):
        missing = masks[cell, 0, window] & gaps
        for word in range(1, words):
            missing |= masks[cell, word, window] & ~states[i, seat * words + word]
        won |= missing == 0
    return won


@kernel
def _step(board: tuple[np.uint64, ...], columns: Array, masks: Array, states: States, moves: Array) -> States:
    words = len(board)
    for i in range(len(moves)):
        seat, action, cell = states[i, 2 * words], np.uint64(moves[i]), -1
        if seat < _WON and action < len(columns):
            for word in range(words):  # the free cell nearest the bottom has the highest number
                free = np.int64(columns[action, word] & ~(states[i, word] | states[i, words + word]))
                cell = 64 * word + 63 - leading_zeros(free) if free else cell
        if cell < 0:
            raise ValueError("illegal move")
        own, won, full = np.int64(seat) * words, False, True
        states[i, own + (cell >> 6)] |= _bit(cell)
        for window in range(masks.shape[2]):
            missing = np.uint64(0)
            for word in range(words):
                missing |= masks[cell, word, window] & ~states[i, own + word]
            won |= missing == 0
        for word in range(words):
            full &= states[i, word] | states[i, words + word] == board[word]
        states[i, 2 * words] = _WON + np.int64(seat) if won else _DRAWN if full else 1 - np.int64(seat)
    return states


@kernel
def _play_out(slots: Array, masks: Array, states: States, rng: np.random.Generator) -> States:
    heights, playable = np.empty(len(slots), np.int64), np.empty(len(slots), np.int64)
    for i in range(len(states)):
        count, status = 0, int(np.int64(states[i, -1]))
        for action in range(len(slots)):
            height = 0
            while height < slots.shape[1] and not _empty(states, i, slots[action, height]):
                height += 1
            heights[action], playable[count] = height, action
            count += height < slots.shape[1]
        while status < _WON:
            pick = int(rng.random() * count)
            action = playable[pick]
            won = _place(masks, states, i, status, slots[action, heights[action]])
            heights[action] += 1
            if heights[action] == slots.shape[1]:
                count -= 1
                playable[pick] = playable[count]
            status = _WON + status if won else 1 - status if count else _DRAWN
        states[i, -1] = status
    return states


@kernel
def _cells(stones: Array, slots: Array, playable: int) -> Array:
    cells = np.zeros((len(stones), slots.size), np.uint8)
    for i in range(len(stones)):
        for action in range(len(slots)):
            for height in range(slots.shape[1]):
                cell = slots[action, height]
                held = stones[i, 0, cell] + 2 * stones[i, 1, cell]
                cells[i, cell] = held or playable
                if not held:
                    break
    return cells


# These two take states as bytes, with the second seat's bitboard from byte `second` on. They write eight
# cells at a time, and the next row overwrites any excess. Unsigned indices spare numba's check of the sign.


@kernel
def _legal(states: Array, actions: int) -> Array:
    """An action is legal while the cell of the same number is empty."""
    legal, second = np.empty(len(states) * actions // 8 + 2, np.uint64), states.shape[1] // 2 - 4
    eights = as_strided(legal, (len(states), (actions + 7) >> 3), (actions, 8))
    for byte in range(eights.shape[1] - 1, -1, -1):
        for i in range(len(states)):
            eights[i, byte] = _FLAGS[np.uint8(~(states[i, byte] | states[i, np.uint64(second + byte)]))]
    return legal.view(np.bool_)[: len(states) * actions].reshape(len(states), actions)


@kernel
def _observe(states: Array, cells: int, planes: Array) -> None:
    second = states.shape[1] // 2 - 4
    for i in range(len(states)):
        for plane in range(2):
            board = ((states[i, -8] + plane) & 1) * second
            for byte in range((cells + 7) >> 3):
                stones = states[i, np.uint64(board + byte)]
                for bit in range(8):
                    planes[np.uint64((2 * i + plane) * cells + 8 * byte + bit)] = _FLOATS[stones, bit]
