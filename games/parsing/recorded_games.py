"""Files of recorded games: CSV with a header, and a row for each game. Only `moves` is required.

first,second,opening_moves,payoff,moves
alice,bob,2,1,"3,3,4,4,5,5,6"
"""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from games.errors import UserError
from games.game import Game
from games.parsing.moves import parse_moves
from games.parsing.numerals import readings
from games.parsing.text_files import csv_rows, read_text

log = logging.getLogger("selfplay")

MAX_BYTES = 64 << 20
_COLUMNS = ("first", "second", "opening_moves", "payoff", "moves")
_ESCAPED = r"'*\s*([-=+@#`]|//)"  # text that would be taken for a formula or a comment gets a leading '


class RecordedGame(NamedTuple):
    players: tuple[str, str]  # by seat; empty where unknown, and for the second seat of a single player
    opening_moves: int  # how many of the players' first moves were random. Chance's do not count
    payoff: float | None  # the first seat's, if it is given
    moves: tuple[int, ...]  # chance's included. They stop short of the end if a player resigned


def format_games(game: Game, games: Iterable[RecordedGame]) -> bytes:
    file, names = io.StringIO(), _plain_names(game)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for players, opening, payoff, moves in games:
        line = ",".join([names[move] for move in moves] if names else map(str, moves))
        line = line + "," * (len(moves) == 1) or "-"  # `11` alone could be two moves
        cells = [f"'{text}" if re.match(_ESCAPED, text) else text for text in (*players, line)]
        writer.writerow([*cells[:2], opening, "" if payoff is None else f"{payoff:.15g}", cells[2]])
    return file.getvalue().encode(errors="replace")


def read_games(path: Path, game: Game) -> dict[int, RecordedGame]:
    """By line. Whether moves are legal may not be known until they are replayed."""
    game.require_scalar("a file of games")
    header, rows = _table(path)
    if ignored := [title for title in header if title and title not in _COLUMNS]:
        log.warning("%s: ignoring %s; the columns are %s", path, ", ".join(ignored), ", ".join(_COLUMNS))
    parse, games = _move_parser(game), {}
    for line, cells in rows:
        try:
            games[line] = _recorded(_by_column(header, cells), parse)
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    if not games:
        raise UserError(f"{path} has a header but no games")
    return games


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and the rows under it with their lines. Files may have been joined, headers and all."""
    try:
        _, rows = csv_rows(
            read_text(path, max_bytes=MAX_BYTES), clue=r"(?i)(^|[,;|\t])\W*moves\W*($|[,;|\t])"
        )
    except ValueError as error:
        raise UserError(f"{path}, {error}") from None
    for place, (line, cells) in enumerate(rows):
        if "moves" in (header := list(map(_title, cells))):
            if repeated := [title for title in _COLUMNS if header.count(title) > 1]:
                raise UserError(f"{path}, line {line}: the header has {repeated[0]} twice")
            return header, [row for row in rows[place:] if row[1] != cells]
    raise UserError(f"{path} has no header; begin it with the line {','.join(_COLUMNS)}, or just moves")


def _title(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


def _by_column(header: list[str], cells: list[str]) -> dict[str, str]:
    """In the last column, moves need no quotes around their commas."""
    last = max(place for place, title in enumerate(header) if title)
    if any(cells[len(header) :]) or (header[last] == "moves" and any(cells[last + 1 :])):
        if header[last] != "moves" or re.search(r"[,;\s]", cells[last]):
            raise UserError("it has more cells than the header; put quotes around moves that hold commas")
        cells = [*cells[:last], ",".join(filter(None, cells[last:]))]
    given = {title: re.sub(f"^'(?={_ESCAPED})", "", cell) for title, cell in zip(header, cells, strict=False)}
    return dict.fromkeys(_COLUMNS, "") | given


def _recorded(row: dict[str, str], parse: Callable[[str], list[int]]) -> RecordedGame:
    if not (moves := re.sub(r'^="(.*)"$', r"\1", row["moves"])):
        raise UserError("it has no moves")
    if re.fullmatch(r"\d[.,]?\d*[eE]\+\d+|\d+\.0+", moves):
        raise UserError(f"the moves {moves!r} were saved as a number; format that column as text")
    opening = _number(row, "opening_moves") or 0.0
    if not (0 <= opening < 2**31 and opening.is_integer()):
        raise UserError(f"opening_moves is a count of moves, not {row['opening_moves']!r}")
    return RecordedGame(
        (row["first"], row["second"]), int(opening), _number(row, "payoff"), tuple(parse(moves))
    )


def _number(row: dict[str, str], column: str) -> float | None:
    if not (cell := row[column]):
        return None
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", cell):  # as we write them, even 1.125
        return float(cell)
    if len(found := set(readings(cell).values())) != 1:
        raise UserError(f"its {column}, {cell!r}, {'could be two numbers' if found else 'is not a number'}")
    return found.pop()


def _plain_names(game: Game) -> list[str]:
    """The actions' names, if a move's name never depends on its position."""
    return [] if game.stochastic else [name.strip() for name in game.spec.action_names or ()]


def _move_parser(game: Game) -> Callable[[str], list[int]]:
    """As `parse_moves`, but plain names are looked up without playing the game, which is far quicker."""
    names = _plain_names(game)
    actions = {name.casefold(): action for action, name in enumerate(names)}
    word = re.compile(r"[^,;]+" if any(" " in name for name in names) else r"[^,;\s]+")

    def parse(text: str) -> list[int]:
        words = [each.strip() for each in word.findall(text.casefold())]
        if words and all(each in actions for each in words):
            return [actions[each] for each in words]
        return parse_moves(text, game)

    return parse
