"""Perfect play of standard Connect Four, which is too large to compile.

Values are 1, 0 or -1 for the player to move; a sooner win counts for no more than a later one.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from games.builtin.connect_four_bitboards import BOOK_PLY, COLUMNS, ROWS, solve_actions, solve_positions
from games.capabilities import Solver
from games.errors import UserError
from games.game import Array, Game, States

_TABLE_ENTRIES = 1 << 23  # 64 MB, touched only as it fills
_BITS = (1 << ((ROWS + 1) * np.arange(COLUMNS) + np.arange(ROWS)[::-1, None])).ravel()  # [cells]


class ConnectFourSolver(Solver):
    game_seconds = 0.1
    extra = "connect-four"
    # Made by benchmarks/graded_positions.py.
    graded_positions = Path(__file__).with_name("connect_four_positions.csv")

    def __init__(self, game: Game) -> None:
        self._game = game

    @property
    def ready(self) -> bool:
        return len(_book()) > 0

    def require(self) -> None:
        require_book()

    def action_values(self, states: States) -> Array:
        return action_values(self._game, states)


def solves(game: Game) -> bool:
    return (game.spec.board, game.spec.in_a_row, game.actions) == ((2, ROWS, COLUMNS), 4, COLUMNS)


def action_values(game: Game, states: States) -> Array:
    """float64 [batch, 7] of unfinished states; -inf where a column is full."""
    return solve_actions(*_problem(game, states))


def values(game: Game, states: States) -> Array:
    """float64 [batch] of unfinished states: the best of `action_values`, in a fraction of the time."""
    return solve_positions(*_problem(game, states))


def require_book() -> None:
    if not len(_book()):
        raise UserError(
            f"perfect play in the first {BOOK_PLY} moves of Connect Four needs an opening book: "
            "pip install bitbully-databases, or use minimax:depth=8"
        )


def _problem(game: Game, states: States) -> tuple[Array, Array, Array, Array]:
    assert solves(game) and (game.turn(states) >= 0).all()
    stones = game.observe(states).reshape(-1, 2, ROWS * COLUMNS).astype(np.int64)
    if (stones.sum(axis=(1, 2)) < BOOK_PLY).any():
        require_book()
    return stones[:, 0] @ _BITS, stones.sum(axis=1) @ _BITS, _table(), _book()


@cache
def _table() -> Array:
    """Shared by all searches. An entry is one word and always true, so threads need no lock."""
    return np.zeros(_TABLE_ENTRIES, np.int64)


@cache
def _book() -> Array:
    """The bytes of Markus Thill's 12-ply database, mapped and not read; none if it is not installed."""
    package = find_spec("bitbully_databases")
    if package is None or package.origin is None:
        return np.frombuffer(b"", np.uint8)
    return np.asarray(np.memmap(Path(package.origin).parent / "assets/book_12ply_distances.dat", mode="r"))
