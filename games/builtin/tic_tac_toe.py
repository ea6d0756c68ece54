"""Tic-tac-toe. A state is nine characters, row by row; an action is a cell's number."""

from games.builtin import grids
from games.encoding import CELLS, Encoding, stone_planes
from games.rules import TERMINAL, Rules
from games.spec import GameSpec

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
MARKS = "xo"


def _to_text(state: str) -> str:
    return f"{state[:3]}/{state[3:6]}/{state[6:]} {MARKS[state.count('x') - state.count('o')]}"


def _from_text(text: str) -> str:
    return "".join(grids.MARKS[owner] for owner in grids.read_alternating(text, 3, 3)[0])


class TicTacToe(Rules):
    actions = 9
    spec = GameSpec(board=(2, 3, 3), in_a_row=3, to_text=_to_text, from_text=_from_text)

    def start(self) -> str:
        return "." * 9

    def turn(self, state: str) -> int:
        if "." not in state or self.payoffs(state)[0]:
            return TERMINAL
        return state.count("x") - state.count("o")

    def legal(self, state: str, player: int) -> list[int]:
        return [cell for cell, mark in enumerate(state) if mark == "."]

    def play(self, state: str, action: int) -> str:
        return state[:action] + MARKS[state.count("x") - state.count("o")] + state[action + 1 :]

    def payoffs(self, state: str) -> tuple[int, int]:
        for a, b, c in LINES:
            if state[a] == state[b] == state[c] != ".":
                return (1, -1) if state[a] == "x" else (-1, 1)
        return 0, 0

    def observe(self, state: str, player: int) -> list[bool]:
        return [cell == mark for mark in (MARKS[player], MARKS[1 - player]) for cell in state]

    def evaluate(self, state: str) -> int:
        """The m,n,k games' evaluation: 4^n for each line that holds n marks of one player only."""
        counts = [[sum(state[cell] == mark for cell in line) for mark in MARKS] for line in LINES]
        return sum((1 << 2 * x) if x else -(1 << 2 * o) for x, o in counts if bool(x) != bool(o))

    def encoding(self) -> Encoding:
        key = "the nine cells in order, with x for the first seat, o for the second and . where empty"
        return Encoding(f"action n takes cell n. {CELLS}", key, stone_planes(9))

    def render(self, state: str) -> str:
        return "\n".join(" ".join(state[row : row + 3]) for row in (0, 3, 6))
