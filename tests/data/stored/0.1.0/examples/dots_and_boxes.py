"""Dots and boxes, a game with extra turns: whoever closes a box scores it and moves again.

selfplay check examples/dots_and_boxes.py:DotsAndBoxes
selfplay train game=examples/dots_and_boxes.py:DotsAndBoxes:rows=2,columns=3
"""

from typing import NamedTuple

from games import TERMINAL, Rules


class Board(NamedTuple):
    drawn: int = 0  # a bit for each line
    player: int = 0
    lead: int = 0  # the first player's boxes less the second's


class DotsAndBoxes(Rules):
    """An action draws a line: the horizontal ones row by row, then the vertical ones."""

    def __init__(self, rows: int = 2, columns: int = 2) -> None:
        if not (1 <= rows <= 8 and 1 <= columns <= 8):
            raise ValueError("rows and columns count boxes, from 1 to 8")
        self.rows, self.columns = rows, columns
        self.actions = self.left(rows, 0)
        boxes = [
            (self.top(r, c), self.top(r + 1, c), self.left(r, c), self.left(r, c + 1))
            for r in range(rows)
            for c in range(columns)
        ]
        # For each line, the boxes that it borders, as bits.
        self.beside = [
            [sum(1 << side for side in box) for box in boxes if line in box] for line in range(self.actions)
        ]

    def top(self, row: int, column: int) -> int:
        return row * self.columns + column

    def left(self, row: int, column: int) -> int:
        return (self.rows + 1) * self.columns + row * (self.columns + 1) + column

    def start(self) -> Board:
        return Board()

    def turn(self, state: Board) -> int:
        return TERMINAL if state.drawn.bit_count() == self.actions else state.player

    def legal(self, state: Board, player: int) -> list[int]:
        return [line for line in range(self.actions) if not state.drawn >> line & 1]

    def play(self, state: Board, action: int) -> Board:
        drawn = state.drawn | 1 << action
        closed = sum(drawn & box == box for box in self.beside[action])
        if closed:
            return Board(drawn, state.player, state.lead + (-closed if state.player else closed))
        return Board(drawn, 1 - state.player, state.lead)

    def payoffs(self, state: Board) -> tuple[int, int]:
        won = (state.lead > 0) - (state.lead < 0)
        return won, -won

    def observe(self, state: Board, player: int) -> list[float]:
        lines = [state.drawn >> line & 1 for line in range(self.actions)]
        return [*lines, -state.lead if player else state.lead]

    def evaluate(self, state: Board) -> float:
        return state.lead / (self.rows * self.columns)

    def render(self, state: Board) -> str:
        """Lines yet to be drawn show their action's number."""

        def show(line: int, mark: str) -> str:
            return f"{mark if state.drawn >> line & 1 else line:^3}"

        text = []
        for r in range(self.rows + 1):
            text.append(" + " + "".join(show(self.top(r, c), "---") + " + " for c in range(self.columns)))
            if r < self.rows:
                text.append("   ".join(show(self.left(r, c), "|") for c in range(self.columns + 1)))
        return "\n".join([*text, f"first player's lead: {state.lead}"])
