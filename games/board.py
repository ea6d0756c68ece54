"""A game's board as a page draws it, from what its spec declares."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np

from games.compilation.compiled import Compiled
from games.errors import UserError
from games.game import Array, Game, States
from games.validation.random_games import random_games

_GAMES = 8


@dataclass(frozen=True)
class Board:
    game: Game
    rows: int
    columns: int
    relative: bool  # the first plane is the mover's stones, and not always the first seat's
    upwards: bool  # row 0 is drawn lowest

    @property
    def drops(self) -> bool:
        """Whether an action is a column, and not a cell."""
        return self.game.actions < self.rows * self.columns

    def stones(self, states: States) -> Array:
        """[batch, cells]: 1 for the first seat's, -1 for the second's. If hidden, those the mover sees."""
        game, cells = self.game, self.rows * self.columns
        if game.spec.stones and not game.hidden:
            return np.sign(game.stones_of(states)).astype(np.int8)
        if isinstance(game, Compiled):  # which keeps no observations of finished games
            states, game = game.origins(states), game.source
        first, second = (game.observe(states)[:, : 2 * cells] != 0).reshape(-1, 2, cells).swapaxes(0, 1)
        swapped = self.relative & (game.turn(states) == 1)
        return np.asarray((first.astype(np.int8) - second) * np.where(swapped, -1, 1)[:, None])

    def cell(self, stones: Array, action: int) -> int | None:
        """Where the action puts a stone, among `stones` [cells]. None for another kind, such as a pass."""
        if action >= (self.columns if self.drops else len(stones)):
            return None
        if not self.drops:
            return action
        empty = np.flatnonzero(stones[action :: self.columns] == 0)
        return int(empty[0 if self.upwards else -1]) * self.columns + action if len(empty) else None

    def layout(self) -> dict[str, Any]:
        """All that a page needs beside the stones. Rows and columns are labelled where moves are named so."""
        names, cells = list(self.game.spec.action_names or ()), self.rows * self.columns
        across, down = names[: self.columns] * self.drops, []
        parts = [found.groups() for name in names[:cells] if (found := re.fullmatch(r"(\D)(\d+)", name))]
        if not self.drops and len(parts) == cells:
            letters, numbers = [part[0] for part in parts], [part[1] for part in parts]
            if parts == [(a, n) for n in numbers[:: self.columns] for a in letters[: self.columns]]:
                across, down = letters[: self.columns], numbers[:: self.columns]
        shape = {"rows": self.rows, "columns": self.columns, "grid": self.game.spec.grid}
        return shape | {"drops": self.drops, "upwards": self.upwards, "across": across, "down": down}


def write_stones(stones: Array) -> str:
    return "".join(".xo"[owner] for owner in stones)


@lru_cache(maxsize=4)
def board_of(game: Game) -> Board | None:
    """None unless the game has a board, and its moves put stones where the board would show them."""
    if not (game.spec.board and game.players == 2 and (game.spec.stones or game.spec.board[0] > 1)):
        return None
    _, rows, columns = game.spec.board
    if game.actions < rows * columns and not columns <= game.actions <= columns + 1:
        return None
    for relative, flipped in product((True, False), (False, True)):
        board = Board(game, rows, columns, relative, flipped != (game.spec.grid == "points"))
        if _shows_moves(board):
            return board
    return None


def _shows_moves(board: Board) -> bool:
    """Whether most of each seat's stones are there when it next moves. Some are captured, or never placed."""
    game, shown = board.game, np.zeros((2, 2))  # [seat, whether it was there]
    for states, moves in random_games(game, _GAMES):
        plies = np.flatnonzero(game.turn(states) >= 0)
        try:
            seats, stones = game.turn(states[plies]), board.stones(states[plies])
        except UserError:  # rules need not say what anyone sees
            return False
        for seat in (0, 1):
            own = np.flatnonzero(seats == seat)
            for before, after in pairwise(own):
                if (cell := board.cell(stones[before], int(moves[plies[before]]))) is not None:
                    shown[seat, int(stones[after, cell] == 1 - 2 * seat)] += 1
    return bool((shown[:, 1] > shown[:, 0]).all())
