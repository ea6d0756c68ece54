"""Boards of two players' stones, as text. Cells are numbered row by row, and `size` is a row's."""

from collections.abc import Iterable, Sequence
from string import ascii_lowercase

import numpy as np

from games.game import Array

MARKS = ".xo"  # indexed by a cell's owner: 0 for nobody, 1 for the first player and -1 for the second
SIDES = "xo"


def cell_names(size: int, letters: str = ascii_lowercase, rows: int | None = None) -> list[str]:
    """`a1`, `b1` and so on: the column's letter, then the row's number."""
    return [f"{letter}{row + 1}" for row in range(rows or size) for letter in letters[:size]]


def write_position(owners: Iterable[int], size: int, player: int) -> str:
    """As in `x../.o./... x`: the rows from the first, then the side to move."""
    return f"{'/'.join(_rows(owners, size))} {SIDES[player]}"


def read_position(text: str, size: int, height: int | None = None) -> tuple[list[int], int, list[str]]:
    """The cells' owners, the player to move, and any further words."""
    height = height or size
    board, side, *rest = *text.lower().split(), *[""] * (2 - len(text.split()))
    rows = board.split("/")
    if list(map(len, rows)) != [size] * height or set(board) - {*MARKS, "/"} or side not in tuple(SIDES):
        raise ValueError(f"write {height} rows of {size} marks (x, o or .) parted by /, then x or o to move")
    return [(mark == "x") - (mark == "o") for mark in "".join(rows)], SIDES.index(side), rest


def read_alternating(text: str, size: int, height: int) -> tuple[list[int], int]:
    """Where the players add one stone in turn. The stones then tell who moves, so the text need not."""
    owners, player, rest = read_position(text if len(text.split()) != 1 else f"{text} x", size, height)
    if (lead := sum(owners)) not in (0, 1):
        raise ValueError("x moves first, so it has as many stones as o, or one more")
    if rest or (len(text.split()) > 1 and player != lead):
        raise ValueError(f"with these stones, only {SIDES[lead]} can follow them, as the side to move")
    return owners, lead


def draw(owners: Iterable[int], size: int, letters: Sequence[str] = ascii_lowercase) -> list[str]:
    """A line of the columns' letters, then a line for each row."""
    rows = [f"{number:>2} {' '.join(row)}" for number, row in enumerate(_rows(owners, size), 1)]
    return [f"   {' '.join(letters[:size])}", *rows]


def slanted(drawn: list[str]) -> list[str]:
    """What `draw` gives, as a rhombus of hexagons."""
    header, *rows = drawn
    return [header, *(" " * number + row for number, row in enumerate(rows))]


def neighbours(size: int, steps: Sequence[tuple[int, int]], rows: int | None = None) -> Array:
    """[cells, steps]: the cell so many rows and columns away. Off the board, it is one past the last cell."""
    cells = (rows or size) * size
    padded = np.pad(np.arange(cells).reshape(-1, size), 1, constant_values=cells)
    return np.stack(
        [np.roll(padded, (-down, -right), (0, 1))[1:-1, 1:-1].ravel() for down, right in steps], 1
    )


def _rows(owners: Iterable[int], size: int) -> list[str]:
    marks = "".join(MARKS[owner] for owner in owners)
    return [marks[start : start + size] for start in range(0, len(marks), size)]
