"""How a built-in game's `encoding()` describes it, so that an exported player can be used without us."""

from typing import NamedTuple

CELLS = "Cells are numbered row by row from the top left."


class Encoding(NamedTuple):
    """Everything counts from 0, and the mover is the player who is to move."""

    actions: str
    key: str
    inputs: list[tuple[int, str]]  # runs of a network's input, in order: how many numbers, and what they are
    words: str = ""  # what the hash of a native game is taken of


def stone_planes(cells: int) -> list[tuple[int, str]]:
    return [
        (cells, f"for each cell, 1 if it holds a stone of {whose}. {CELLS}")
        for whose in ("the mover's", "the opponent's")
    ]
