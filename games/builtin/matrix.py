"""Games of one simultaneous move."""

from collections.abc import Sequence

from games.rules import SIMULTANEOUS, TERMINAL, Rules

Chosen = tuple[int, ...]  # empty, then the row and the column


class Matrix(Rules):
    """The first player picks a row and wins the entry; the second picks a column and pays it."""

    def __init__(
        self, entries: Sequence[Sequence[float]], rows: Sequence[str], columns: Sequence[str]
    ) -> None:
        self.entries, self.labels = entries, (rows, columns)
        self.actions = max(len(rows), len(columns))

    def start(self) -> Chosen:
        return ()

    def turn(self, state: Chosen) -> int:
        return TERMINAL if state else SIMULTANEOUS

    def legal(self, state: Chosen, player: int) -> range:
        return range(len(self.labels[player]))

    def play(self, state: Chosen, action: Chosen) -> Chosen:
        return action

    def payoffs(self, state: Chosen) -> tuple[float, float]:
        won = self.entries[state[0]][state[1]]
        return won, -won

    def describe(self, state: Chosen) -> str:
        return str(state) if state else "start"

    def observe(self, state: Chosen, player: int) -> list[bool]:
        return [player == 0, player == 1]

    def render(self, state: Chosen) -> str:
        if state:
            return f"{self.labels[0][state[0]]} against {self.labels[1][state[1]]}"
        rows, columns = (", ".join(f"{n} {label}" for n, label in enumerate(side)) for side in self.labels)
        return f"rows: {rows}\ncolumns: {columns}"


class RockPaperScissors(Matrix):
    def __init__(self) -> None:
        throws = ("rock", "paper", "scissors")
        super().__init__(((0, -1, 1), (1, 0, -1), (-1, 1, 0)), throws, throws)
