"""Scores a player on a file of positions with known values.

The file is CSV with a header: `moves`, then `column_0`, `column_1`, ... (or `action_0`, ...) with each
action's value for the player to move, empty where it is illegal. An optional `stage` groups the rows.
In place of `moves`, a column `position` has the game's text form.
"""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from actors.players.transcripts import Line
from games.errors import UserError, format_moves
from games.game import Array, Game, States
from games.parsing.moves import parse_moves
from games.parsing.numerals import readings
from games.parsing.text_files import csv_rows, read_text
from league.evaluation.decisions import choices, decision, has_probabilities, require_no_history
from league.players import Entrant
from league.rating.intervals import score_interval

log = logging.getLogger("selfplay")

_AT_ONCE = 50
_TOTALS = ("total", "totals", "grandtotal", "sum")


class GradedPositions(NamedTuple):
    states: States  # [positions]
    values: Array  # [positions, actions] -inf where illegal
    stages: list[str]
    lines: Sequence[Line] = ()  # the moves that lead to each; none if they were given as text


def read_positions(path: Path, game: Game) -> GradedPositions:
    header, rows = _table(read_text(path), path)
    numbered = {
        int(found[1]): n
        for n, title in enumerate(header)
        if (found := re.fullmatch(r"(?:column|action)(\d+)", title))
    }
    titles = list(filter(None, header))
    if sorted(numbered) != list(range(game.actions)) or len(set(titles)) < len(titles):
        raise UserError(
            f"{path}: {game.name} needs moves and column_0 to column_{game.actions - 1}, once each"
        )
    states, values, stages, typed, lines = [], [], [], [], []
    given = "moves" if "moves" in header else "position"
    spellings: dict[str, str] = {}  # a stage keeps its first
    for line, cells in rows:
        try:
            if any(cells[len(header) :]):
                raise UserError("it has more cells than the header; put quotes around moves that hold commas")
            cells += [""] * len(header)
            stage = cells[header.index("stage")] if "stage" in header else ""
            if _title(stage) in _TOTALS:
                raise UserError(f"{stage!r} looks like a row of totals; delete it")
            typed.append(re.sub(r'^="(.*)"$', r"\1", cells[header.index(given)]))
            if given == "moves":
                lines.append(tuple(_moves(typed[-1], game)))
                states.append(decision(game, lines[-1]))
            else:
                states.append(decision(game, [], game.from_text(typed[-1])))
            values.append(
                _values(
                    [cells[numbered[action]] for action in range(game.actions)], game.legal(states[-1])[0]
                )
            )
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        stages.append(spellings.setdefault(unicodedata.normalize("NFKC", stage).casefold(), stage))
    if not states:
        raise UserError(f"{path} has a header but no positions")
    if len(lines) >= 10 * game.actions and all(re.fullmatch(r"[1-9]\d*", text) for text in typed):
        log.warning("%s: no position begins with move 0; did a spreadsheet drop leading zeros?", path)
    return GradedPositions(np.concatenate(states), np.array(values), stages, lines)


def score_positions(
    game: Game, entrant: Entrant, positions: GradedPositions, seed: int, advance: Callable[[int], None]
) -> dict[str, Any]:
    """The share of wrong moves: the chance that the player's move is worth less than the best."""
    if not positions.lines:
        require_no_history(entrant.name, game, entrant.player)
    worse = positions.values < positions.values.max(axis=1, keepdims=True)
    wrong = np.empty(len(worse))
    for first in range(0, len(wrong), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        chosen = choices(game, entrant.player, positions.states[part], seed + first, positions.lines[part])
        wrong[part] = (chosen * worse[part]).sum(axis=1) + ~chosen.any(axis=1)  # resigning is wrong too
        advance(len(wrong[part]))
    exact, stages = has_probabilities(entrant.player), np.array(positions.stages)
    low, high = (None, None) if exact else score_interval(wrong, len(wrong))
    return {
        "game": game.name,
        "player": entrant.name,
        "exact": exact,
        "exploitability": None,
        "score": 1 - float(wrong.mean()),
        "opponents": [],
        "positions": len(wrong),
        "wrong_moves": float(wrong.mean()),
        "wrong_moves_low": low,
        "wrong_moves_high": high,
        "stages": [
            {
                "stage": stage,
                "positions": int((stages == stage).sum()),
                "wrong_moves": float(wrong[stages == stage].mean()),
            }
            for stage in dict.fromkeys(filter(None, positions.stages))
        ],
    }


def _table(text: str, path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, in lower case without punctuation, and the rows under it with their line numbers."""
    try:
        _, rows = csv_rows(text, clue=r"(?i)(column|action)[\W_]*0")
    except ValueError as error:
        raise UserError(f"{path}, {error}") from None
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith("#")]
    for n, (_, cells) in enumerate(rows):
        header = [_title(cell) for cell in cells]
        if {"moves", "position"} & {*header} and len(header) > 1:
            return header, [row for row in rows[n:] if [_title(cell) for cell in row[1]] != header]
    raise UserError(f"{path} has no header with the columns moves, column_0, column_1, ...")


def _title(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _moves(text: str, game: Game) -> list[int]:
    if re.fullmatch(r"\d[.,]?\d*[eE]\+?\d+|\d+\.0+", text):
        raise UserError(
            f"the moves {text!r} were saved as a number; format that column as text, from the original"
        )
    return parse_moves(text, game)


def _values(cells: list[str], legal: Array) -> list[float]:
    if [bool(cell) for cell in cells] != legal.tolist():
        given = [action for action, cell in enumerate(cells) if cell]
        raise UserError(
            f"it has values for {format_moves(given) if given else 'no moves'}, "
            f"but the legal moves are {format_moves(np.flatnonzero(legal).tolist())}"
        )
    values = []
    for cell in cells:
        found = set(readings(cell).values()) if cell else {-np.inf}
        if len(found) != 1:
            raise UserError(
                f"{cell!r} is not a number" if not found else f"{cell!r} could be read as two numbers"
            )
        values.append(found.pop())
    return values
