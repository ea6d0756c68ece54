"""What follows from a spec's `in_a_row`. A side is 0 for the mover and 1 for the opponent."""

from functools import cache

import numpy as np

from games import geometry
from games.game import Array, Game, States

_lines = cache(geometry.lines)


def grid(game: Game) -> tuple[int, int]:
    assert game.spec.board
    return game.spec.board[1], game.spec.board[2]


def has_gravity(game: Game) -> bool:
    rows, columns = grid(game)
    return game.actions < rows * columns


def stones(game: Game, states: States) -> Array:
    """bool [batch, sides, cells]."""
    rows, columns = grid(game)
    return game.observe(states)[:, : 2 * rows * columns].reshape(len(states), 2, rows * columns) > 0


def completing_moves(game: Game, states: States, side: int) -> Array:
    """bool [batch, actions]: the legal moves that take a cell where this side would complete a line."""
    k, held = game.spec.in_a_row, stones(game, states)
    assert k
    lines, slots = _lines(*grid(game), k), geometry.slots(*grid(game), has_gravity(game))
    rows, nearly = np.nonzero(held[:, side, lines].sum(axis=2) == k - 1)
    wanted = np.zeros_like(held[:, 0])
    wanted[rows[:, None], lines[nearly]] = True
    empty = ~(held[:, 0] | held[:, 1])[:, slots]
    return np.asarray(
        (wanted[:, slots] & empty & (empty.cumsum(axis=2) == 1)).any(axis=2) & game.legal(states)
    )
