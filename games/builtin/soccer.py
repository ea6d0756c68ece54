"""Grid soccer (Littman 1994): a Markov game whose positions repeat and whose best play is mixed."""

from typing import NamedTuple

from games.encoding import Encoding
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

ROWS, COLUMNS = 4, 5
GOAL_ROWS = (1, 2)
GOAL_COLUMNS = (-1, COLUMNS)  # the one that each player attacks
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1), (0, 0))
DRAW, DRAW_CHANCE = 2, 0.1

Cell = tuple[int, int]  # row and column


class Pitch(NamedTuple):
    cells: tuple[Cell, ...] = ((1, 3), (2, 1))  # each player's
    ball: int | None = None  # who has it, once the coin is tossed
    chosen: tuple[int, ...] = ()  # both actions, until chance puts them in order
    result: int | None = None  # the first player's payoff, once the game is over


class Soccer(Rules):
    """Actions: 0 up, 1 down, 2 left, 3 right, 4 stand. The first player attacks the left goal.

    The first chance outcome is who gets the ball. After each pair of actions, it is who moves first,
    or 2 for a draw. A move off the pitch is cancelled, unless it takes the ball into the goal attacked.
    """

    actions = len(STEPS)
    spec = GameSpec(action_names=["up", "down", "left", "right", "stand"])

    def start(self) -> Pitch:
        return Pitch()

    def turn(self, state: Pitch) -> int:
        if state.result is not None:
            return TERMINAL
        return CHANCE if state.ball is None or state.chosen else SIMULTANEOUS

    def legal(self, state: Pitch, player: int) -> range:
        return range(self.actions)

    def chance_outcomes(self, state: Pitch) -> list[tuple[int, float]]:
        if state.ball is None:
            return [(0, 0.5), (1, 0.5)]
        return [(0, (1 - DRAW_CHANCE) / 2), (1, (1 - DRAW_CHANCE) / 2), (DRAW, DRAW_CHANCE)]

    def play(self, state: Pitch, action: int | tuple[int, int]) -> Pitch:
        if isinstance(action, tuple):
            return Pitch(state.cells, state.ball, action)
        if state.ball is None:
            return Pitch(state.cells, ball=action)
        if action == DRAW:
            return Pitch(state.cells, state.ball, result=0)
        cells, ball = list(state.cells), state.ball
        for player in (action, 1 - action):
            down, right = STEPS[state.chosen[player]]
            row, column = cells[player][0] + down, cells[player][1] + right
            if (row, column) == cells[1 - player]:
                ball = 1 - player
            elif 0 <= row < ROWS and 0 <= column < COLUMNS:
                cells[player] = row, column
            elif ball == player and row in GOAL_ROWS and column == GOAL_COLUMNS[player]:
                cells[player] = row, column
                return Pitch(tuple(cells), ball, result=1 - 2 * player)
        return Pitch(tuple(cells), ball)

    def payoffs(self, state: Pitch) -> tuple[int, int]:
        won = state.result or 0
        return won, -won

    def describe(self, state: Pitch) -> str:
        """As in `A1,3 b2,1`, where the capital has the ball."""
        text = " ".join(
            f"{_mark(state, seat)}{row},{column}" for seat, (row, column) in enumerate(state.cells)
        )
        if state.result is not None:
            return f"{text} ended {state.result}"
        return f"{text} chose {state.chosen}" if state.chosen else text

    def observe(self, state: Pitch, player: int) -> list[bool]:
        """Own row and column, the other's, whether the player has the ball, and the seat."""
        places = [
            coordinate == n
            for seat in (player, 1 - player)
            for coordinate, size in zip(state.cells[seat], (ROWS, COLUMNS), strict=True)
            for n in range(size)
        ]
        return [*places, state.ball == player, player == 1]

    def encoding(self) -> Encoding:
        places = [
            (size, f"1 for the {whose} {axis}")
            for whose in ("mover's", "opponent's")
            for size, axis in ((4, "row, from the top"), (5, "column, from the left"))
        ]
        return Encoding(
            "0 up, 1 down, 2 left, 3 right, 4 stand. The first seat attacks the left goal",
            "the first seat as aROW,COLUMN and the second as bROW,COLUMN, with a capital for the one who "
            "has the ball, as in `A1,3 b2,1`",
            [*places, (1, "1 if the mover has the ball"), (1, "the mover's seat")],
        )

    def render(self, state: Pitch) -> str:
        marks = {cell: _mark(state, seat) for seat, cell in enumerate(state.cells)}
        lines = []
        for row in range(ROWS):
            end = "|" if row in GOAL_ROWS else " "
            empty = enumerate([end, *"." * COLUMNS, end], start=-1)
            lines.append(" ".join(marks.get((row, column), blank) for column, blank in empty).rstrip())
        return "\n".join(lines)


def _mark(state: Pitch, seat: int) -> str:
    return ("AB" if state.ball == seat else "ab")[seat]
