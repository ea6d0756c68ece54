"""Games of one simultaneous move."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from games.encoding import Encoding
from games.errors import UserError
from games.parsing.spreadsheet import parse_payoffs
from games.parsing.text_files import read_text
from games.rules import SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

Chosen = tuple[int, ...]  # empty, then the row and the column

log = logging.getLogger("selfplay")


class Matrix(Rules):
    """The first player picks a row and wins the entry; the second picks a column and pays it."""

    def __init__(
        self, entries: Sequence[Sequence[float]], rows: Sequence[str], columns: Sequence[str]
    ) -> None:
        self.entries, self.labels = entries, (rows, columns)
        self.actions = max(len(rows), len(columns))
        self.spec = GameSpec(move_name=self.label)

    def label(self, state: Chosen, player: int, action: int) -> str:
        return self.labels[player][action]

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

    def encoding(self) -> Encoding:
        rows, columns = (", ".join(f"{n} {label}" for n, label in enumerate(side)) for side in self.labels)
        return Encoding(
            f"first seat: {rows}; second seat: {columns}", "`start`", [(2, "1 for the mover's seat")]
        )

    def render(self, state: Chosen) -> str:
        if state:
            return f"{self.labels[0][state[0]]} against {self.labels[1][state[1]]}"
        rows, columns = (", ".join(f"{n} {label}" for n, label in enumerate(side)) for side in self.labels)
        return f"rows: {rows}\ncolumns: {columns}"


class RockPaperScissors(Matrix):
    def __init__(self) -> None:
        throws = ("rock", "paper", "scissors")
        super().__init__(((0, -1, 1), (1, 0, -1), (-1, 1, 0)), throws, throws)


def read_matrix(options: str, source: str | None = None) -> tuple[Matrix, str, str]:
    """The game `matrix:file=PATH`, its canonical name, and the text that stands in for the file as `source`.

    All that follows `file=` is the path, which may hold commas.
    """
    match = re.fullmatch(r"""\s*file\s*=\s*(["']?)(?P<path>.+?)\1\s*""", options)
    if match is None:
        raise UserError("matrix takes one option, the file of payoffs, as in matrix:file=payoffs.csv")
    path = Path(match["path"]).expanduser()
    text = read_text(path) if source is None else source
    try:
        payoffs = parse_payoffs(text, stored=source is not None)
    except ValueError as error:
        raise UserError(f"{path.name}: {error}") from None
    if source is None:
        log.info("%s: read %d rows and %d columns of payoffs", path.name, *map(len, payoffs[1:]))
    return Matrix(*payoffs), f"matrix:file={path.name}", text
