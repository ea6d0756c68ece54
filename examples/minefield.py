"""Minefield, a game with hidden information and chance.

The first player buries a mine in one of the lanes of each row. The second crosses a row at a time, and
wins by getting across. Before each row it may spend its one probe on a lane, and the probe tells the
truth three times in four.

selfplay check examples/minefield.py:Minefield
selfplay train game=examples/minefield.py:Minefield
"""

from dataclasses import dataclass, replace

from games import CHANCE, TERMINAL, Rules

ACCURACY = 0.75


@dataclass(frozen=True)
class Field:
    mines: tuple[int, ...] = ()  # a lane for each row
    path: tuple[int, ...] = ()  # the lanes taken so far
    probe: tuple[int, int] | None = None  # its row and lane
    beeped: bool | None = None


class Minefield(Rules):
    """Action n buries a mine in lane n, or steps into it. Action `lanes + n` probes it."""

    def __init__(self, rows: int = 3, lanes: int = 3) -> None:
        if rows < 1 or lanes < 2:
            raise ValueError("a field needs at least 1 row and 2 lanes")
        self.rows, self.lanes = rows, lanes
        self.actions = 2 * lanes

    def start(self) -> Field:
        return Field()

    def turn(self, state: Field) -> int:
        if len(state.mines) < self.rows:
            return 0
        if self.exploded(state) or len(state.path) == self.rows:
            return TERMINAL
        return CHANCE if state.probe and state.beeped is None else 1

    def legal(self, state: Field, player: int) -> range:
        return range(self.actions if player == 1 and not state.probe else self.lanes)

    def chance_outcomes(self, state: Field) -> list[tuple[int, float]]:
        """Outcome 1 is a beep."""
        row, lane = state.probe
        beep = ACCURACY if state.mines[row] == lane else 1 - ACCURACY
        return [(0, 1 - beep), (1, beep)]

    def play(self, state: Field, action: int) -> Field:
        turn = self.turn(state)
        if turn == 0:
            return replace(state, mines=(*state.mines, action))
        if turn == CHANCE:
            return replace(state, beeped=action == 1)
        if action >= self.lanes:
            return replace(state, probe=(len(state.path), action - self.lanes))
        return replace(state, path=(*state.path, action))

    def payoffs(self, state: Field) -> tuple[int, int]:
        return (1, -1) if self.exploded(state) else (-1, 1)

    def information(self, state: Field, player: int) -> str:
        """All that the player has seen and done, and nothing else."""
        if player == 0:
            return f"mines {state.mines}"
        return f"path {state.path}, probe {state.probe}, beeped {state.beeped}"

    def observe(self, state: Field, player: int) -> list[bool]:
        """The same facts as numbers, for a network."""
        cells = [(row, lane) for row in range(self.rows) for lane in range(self.lanes)]
        own = set(enumerate(state.path if player else state.mines))
        return [
            *(cell in own for cell in cells),
            *(cell == state.probe for cell in cells),
            bool(state.beeped),
            player == 1,
        ]

    def render(self, state: Field) -> str:
        marks = dict.fromkeys(enumerate(state.path), "o") | dict.fromkeys(enumerate(state.mines), "*")
        return "\n".join(
            " ".join(marks.get((r, n), ".") for n in range(self.lanes)) for r in range(self.rows)
        )

    def exploded(self, state: Field) -> bool:
        return bool(state.path) and state.path[-1] == state.mines[len(state.path) - 1]
