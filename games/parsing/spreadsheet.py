"""Reads a matrix of payoffs as people type it and spreadsheets save it."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from games.parsing.numerals import readings
from games.parsing.text_files import csv_rows

MAX_SIDE = 500

# As JSON, Python and numpy print a matrix.
_LISTS = re.compile(r"\s*+(?:[\w.]*array\()?\[\s*+((?:\[[^][]*+\][\s,]*+)++)\](?:,\s*dtype=[\w.]+)?\)?\s*+")
_RULE = re.compile(r"(?m)^(?=.*[-=]{3})[-:=+|,; \t]+$")
_BAD_PAYOFF = re.compile(  # must not pass for a label or a title, which would lose a row or a column
    r"""(?ix) [-+]?(nan|inf(inity)?|∞) | \#?n/?a | null | \#\S*[!?] | \#+ | [-?] | =.+ | sep=.
    | (?!\(\d+(,\ ?\d+)+\)) \W*+ ([\d¼-¾⅐-⅞] (?!:|-\d) \W*+)++ (e[-+]?\d+\W*)?  # 5- or ½, not (3,0) or 2-1
    | [^\s,;|]++ ([\s,;|]++ [-+−]?[\d.]++){2,}  # a row with other separators"""
)
_PAIR = re.compile(r"\(?([-+]?\d+(?:\.\d+)?),(\d+(?:\.\d+)?)\)?")
_NOTES = re.compile(r"(?i)(note|comment|remark|description)s?")
_CORNER = re.compile(
    r"(?i).*(\\|/|\bvs\b).*|(strateg(y|ies)|action|bid|move|payoff|row|name|label|index|id)s?"
)
_TOTAL = re.compile(r"(?i)((grand|row|column) )?(totals?|sum|summe|average|avg|mean):?")
_FOOTNOTE = re.compile(r"#|.*:|\S+ \S+ \S")
_FIX = "write one payoff a cell, the row player's, such as -1.5 or 3/2, with labels above or to the left"
_TOO_LARGE = f"the matrix is past the limit of {MAX_SIDE} rows and {MAX_SIDE} columns"


class Payoffs(NamedTuple):
    entries: list[list[float]]  # [rows, columns] the row player's
    rows: list[str]
    columns: list[str]


class _Cell(NamedTuple):
    text: str
    line: int
    readings: dict[str, float]  # by decimal mark; empty unless it is a number

    @property
    def is_label(self) -> bool:
        return bool(self.text) and not self.readings and not _BAD_PAYOFF.fullmatch(self.text)

    def error(self, problem: str) -> ValueError:
        return ValueError(f"line {self.line}: {self.text[:40]!r} {problem}")


Row = Sequence[_Cell]


def parse_payoffs(text: str, *, stored: bool = False) -> Payoffs:
    """Raises ValueError, naming the line and the value, where the text is no matrix or could be two."""
    if lists := _LISTS.fullmatch(text):
        text = "\n".join(",".join(re.findall(r"[^\s,[]+", row)) for row in lists[1].split("]"))
    delimiter, lines = csv_rows(_RULE.sub("", text), clue=r"\d")
    most = 2 * MAX_SIDE  # leaves room for labels, notes and empty columns
    if len(lines) > most or any(any(texts[most:]) for _, texts in lines):
        raise ValueError(_TOO_LARGE)
    table = _table([[_Cell(" ".join(t.split()), n, readings(t)) for t in texts[:most]] for n, texts in lines])
    top, left = _margins(table)
    cells = [row[left:] for row in table[top:]]
    if max(len(cells), len(cells[0])) > MAX_SIDE:
        raise ValueError(_TOO_LARGE)
    for label in table[0][-1], table[-1][0]:
        if _TOTAL.fullmatch(label.text):
            raise label.error("looks like a summary, not a strategy; delete it, or rename it")
    entries = _numbers(cells, delimiter)
    if not stored:  # a run keeps the reading that it was trained on
        _refuse_pairs([cell for row in cells for cell in row])
    rows = [left * row[0].text or f"row {n}" for n, row in enumerate(table[top:])]
    header = table[0][left if table[0][-1].text else 0 :]  # it may lack the corner cell
    return Payoffs(entries, rows, [top * header[n].text or f"column {n}" for n in range(len(cells[0]))])


def _table(rows: Sequence[Row]) -> list[Row]:
    """The rows with payoffs and their header, without titles, notes and empty columns."""
    filled = [[cell for cell in row if cell.text] for row in rows]
    if not (numeric := [n for n, row in enumerate(rows) if _has_payoffs(row)]):
        raise ValueError(f"found no numbers; {_FIX}")
    first, last = numeric[0], numeric[-1]
    wide = next((n for n in range(last) if len(filled[n]) > 2), first)
    if wide not in numeric:  # a header, so a number above it belongs to a title, as in `Season, 2024`
        first = next(n for n in numeric if n > wide)
    first = max((n for n in range(first) if len(filled[n]) >= max(len(filled[last]) - 1, 2)), default=first)
    for below, *_ in filled[last + 1 : last + 2]:  # it may be a strategy whose payoffs are missing
        last += below.line == rows[last][0].line + 1 and not _FOOTNOTE.match(below.text)
    rows = rows[first : last + 1]
    used = sorted({n for row in rows for n, cell in enumerate(row) if cell.text})
    columns = [[row[n] if n < len(row) else _Cell("", row[0].line, {}) for row in rows] for n in used]
    columns[1:] = [c for c in columns[1:] if not _NOTES.fullmatch(c[0].text) or _has_payoffs(c)]
    return list(zip(*columns, strict=True))


def _margins(table: list[Row]) -> tuple[bool, bool]:
    """Whether the first row, and the first column, are labels. Numbers are labels only by clear signs."""
    (corner, *top), side = table[0], [row[0] for row in table[1:]]
    headed, worded = not _has_payoffs(table[0]), bool(top) and all(cell.is_label for cell in side)
    full = min(len(top), len(side)) > 0 and all(cell.text for cell in top)
    titled = full and _CORNER.fullmatch(corner.text) and not _CORNER.fullmatch(side[0].text)
    named = titled or (full and not corner.text)
    doubt = "and the numbers in line with it could be labels or payoffs; label rows and columns with words"
    if headed:
        if not worded and (not _rising(side) if named else _counts(side, 3 if full else 2)):
            raise side[0].error(doubt)
        return True, worded or bool(named)
    lone_word = corner.is_label and not re.search(r"\d", corner.text) and not any(c.is_label for c in side)
    if (named or (full and lone_word)) and not corner.readings and min(len(top), len(side)) > 1:
        if _rising(top) and _rising(side):
            return True, True
    elif len(side) == len(table[0]) and _counts(table[0], 3):
        raise corner.error(doubt)
    return False, worded and corner.is_label


def _numbers(cells: list[Row], delimiter: str) -> list[list[float]]:
    # `1,5` or `0.25` shows the decimal mark of the whole file.
    shown = {mark for row in cells for cell in row if len(cell.readings) == 1 for mark in cell.readings}

    def value(cell: _Cell, column: int) -> float:
        if not cell.text:
            raise ValueError(f"line {cell.line}: payoff {column} of {len(cells[0])} is missing; {_FIX}")
        if not (values := sorted(set(cell.readings.values()), key=abs)):
            raise cell.error(f"is not a number; {_FIX}")
        if len(values) == 1 or len(shown) == 1:
            return cell.readings.get(min(shown, default=""), values[0])
        if delimiter in ", " and "," not in cell.text:
            return cell.readings["."]
        raise cell.error(f"could be {values[0]:.4f} or {values[1]:.0f}; write it as one of these")

    return [[value(cell, column) for column, cell in enumerate(row, 1)] for row in cells]


def _refuse_pairs(cells: Row) -> None:
    """`4,0` and `1,3` may be decimals, or both players' payoffs in a constant-sum game."""
    pairs = [_PAIR.fullmatch(cell.text.replace("−", "-")) for cell in cells if cell.text != "0"]
    sums = {round(float(pair[1]) + float(pair[2]), 9) for pair in pairs if pair}
    if all(pairs) and len(sums) == 1 and (len(pairs) == len(cells) or sums == {0}):
        raise next(cell for cell in cells if cell.text != "0").error(
            "could be a decimal or a pair of payoffs, since every pair has the same sum; "
            "write decimals with a point, or keep only the first of each pair"
        )


def _has_payoffs(row: Row) -> bool:
    texts = [cell.text for cell in row if cell.text and not cell.is_label]
    return texts not in ([], ["-"], ["?"], ["#"])  # alone, these are labels


def _rising(cells: Row) -> bool:
    """Whether these could be labels, as bids or row numbers would be."""
    values = [min(c.readings.values(), default=math.nan) for c in cells if _has_payoffs([c])]
    return all(low < high for low, high in pairwise([-math.inf, *values]))


def _counts(cells: Row, fewest: int) -> bool:
    texts = [cell.text for cell in cells]
    return len(texts) >= fewest and any(texts == [str(n + k) for n in range(len(texts))] for k in (0, 1))
