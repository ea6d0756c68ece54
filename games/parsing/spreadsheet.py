"""Reads a matrix of payoffs as people type it and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from games.parsing.numerals import readings

MAX_SIDE = 500

_DELIMITERS = "\t;|, "  # the earlier wins a tie
_MISSING = re.compile(r"(?i)[-+]?(nan|inf(inity)?|∞)|#?n/?a|null|#\S*[!?]|#+|[-?]|=.+")
_RULE = re.compile(r"[-:=+]{3,}|```\w*")
_LISTS = re.compile(r"\s*+\[\s*+(\[[^][]*+\][\s,]*+)++\]\s*+")  # as JSON, Python and numpy print one
_PAIR = re.compile(r"\(?[-+\u2212]?[\d.]+ ?[,;] ?[-+\u2212]?[\d.]+\)?")
_NOTE = re.compile(r"#|//|.*:|\S+ \S+ \S")
_CORNER = re.compile(
    r"(?i).*(\\|/|\bvs\b).*|(strateg(y|ies)|action|bid|move|payoff|row|name|label|index|id)s?"
)
_REMARKS = re.compile(r"(?i)(note|comment|remark|description)s?")
_TOTAL = re.compile(r"(?i)((grand|row|column) )?(totals?|sum|summe|average|avg|mean):?")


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
        return bool(self.text) and not self.readings and not _MISSING.fullmatch(self.text)

    def __str__(self) -> str:
        return f"line {self.line}: {self.text[:40]!r}"


Row = list[_Cell]


def parse_payoffs(text: str) -> Payoffs:
    """Raises ValueError, naming the line and the value, where the text is no matrix or could be two."""
    if "\0" in text:
        raise ValueError("this is not a text file; save the sheet as CSV")
    if _LISTS.fullmatch(text):
        lists = re.findall(r"\[([^][]*)\]", text)
        text = "\n".join(",".join(row.replace(",", " ").split()) for row in lists)
    declared = re.match(r'"?sep=(.)"?\n', text)
    delimiter = declared[1] if declared else _delimiter(text)
    header, body = _find_table(_rows(text[declared.end() - 1 :] if declared else text, delimiter))
    header, margin, body = _find_labels(*_labels_first(header, body))
    cells = [row[margin:] for row in body]
    if max(len(cells), len(cells[0])) > MAX_SIDE:
        raise _too_large()
    for label in (*header[-1:], *body[-1][:margin]):
        if _TOTAL.fullmatch(label.text):
            raise ValueError(f"{label} looks like a summary, not a strategy; delete it, or rename it")
    rows = [row[margin - 1].text if margin else "" for row in body]
    columns = [cell.text for cell in header[margin:]] or [""] * len(cells[0])
    return Payoffs(_numbers(cells, delimiter), _named(rows, "row"), _named(columns, "column"))


def _delimiter(text: str) -> str:
    """The one that leaves most digits inside numbers."""

    def digits(delimiter: str) -> int:
        try:
            rows = [row for row in islice(_reader(text[:20_000], delimiter), 50) if len(row) > 1]
        except csv.Error:
            return 0
        return sum(sum(map(str.isnumeric, cell)) for row in rows for cell in row if readings(cell))

    best = max(_DELIMITERS, key=digits)
    return best if digits(best) else ","


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _rows(text: str, delimiter: str) -> list[Row]:
    """The rows that hold anything, made equally long."""
    reader, line = _reader(re.sub("[\ufeff\u200b]", "", text), delimiter), 1
    rows: list[Row] = []
    try:
        for fields in reader:
            while fields and not fields[-1].strip():
                fields.pop()
            if len(fields) > 2 * MAX_SIDE or len(rows) > 2 * MAX_SIDE:
                raise _too_large()
            if not all(_RULE.fullmatch(field.strip()) for field in fields if field.strip()):
                if fields[0].startswith(("# ", "//")):
                    fields = [delimiter.join(fields)]  # a comment, whatever numbers it mentions
                rows.append([_Cell(" ".join(field.split()), line, readings(field)) for field in fields])
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line}: a quotation mark is never closed, or a cell is too long") from None
    width = max(map(len, rows), default=0)
    return [row + [_Cell("", row[0].line, {})] * (width - len(row)) for row in rows]


def _find_table(rows: list[Row]) -> tuple[Row, list[Row]]:
    """A header of text, if there is one, and the rows with numbers; no titles, notes or empty columns."""
    rows = [row for row in rows if not row[0].text.startswith(("# ", "//"))]
    numeric = [n for n, row in enumerate(rows) if _has_values(row)]
    if not numeric:
        raise ValueError("found no numbers; each cell holds one, the payoff of the player who picks the row")
    start, end = numeric[0], numeric[-1] + 1
    for n in range(start, end):  # a title block may hold numbers, as in `Season, 2024`, if a header follows
        if n not in numeric and len(_filled(rows[n])) > 1:
            if all(len(_filled(row)) <= 2 < len(_filled(rows[end - 1])) for row in rows[:n]):
                start = next(later for later in numeric if later > n)
            break
    body, notes = rows[start:end], rows[end:]
    if notes and notes[0][0].line == body[-1][0].line + 1 and not _NOTE.match(_filled(notes[0])[0].text):
        body.append(notes[0])  # more likely a strategy whose payoffs are missing, so it is reported
    header = next((row for row in reversed(rows[:start]) if len(_filled(row)) > 1), [])
    used = [n for n in range(len(body[0])) if any(row[n].text for row in body)]
    if not header or not all(header[n].text for n in used[1:-1]):
        return [], [[row[n] for n in used] for row in body]
    if all(header[n].text for n in used[1:]):
        used = [n for n in range(used[0], len(header)) if n in used or header[n].text]
        body = [row for row in rows[:start] if row[0].line > header[0].line] + body
    return [header[n] for n in used], [[row[n] for n in used] for row in body]


def _labels_first(header: Row, body: list[Row]) -> tuple[Row, list[Row]]:
    """Without a column of notes, and with the rows' labels in front if they stood elsewhere."""
    columns = list(zip(*body, strict=True))
    order = [
        n
        for n in range(len(columns))
        if not (n and header and _REMARKS.fullmatch(header[n].text) and _are_labels(columns[n]))
    ]
    words = [n for n in order if len({cell.text for cell in columns[n] if cell.is_label}) == len(body) > 1]
    if len(words) == 1 and header and not _are_labels(columns[0]):
        title = header[words[0]].text
        if not title or _CORNER.fullmatch(title):
            order.sort(key=lambda n: n != words[0])
    return [header[n] for n in order if header], [[row[n] for n in order] for row in body]


def _find_labels(header: Row, body: list[Row]) -> tuple[Row, int, list[Row]]:
    """The header, how many columns label the rows, and the rows. Numbers are labels only by clear signs."""
    top, side = body[0], [row[0] for row in body]
    margin = int(_are_labels(side) and len(top) > 1)
    if margin and len(top) > 2 and not all(cell.text for cell in side[1:]):
        margin += _are_labels([row[1] for row in body])  # beside a merged cell that names the player
    if len(top) < 2 or len(body) < 2:
        return header, margin, body
    if header:
        if margin and header[0].text and not header[-1].text:
            header = header[-1:] + header[:-1]  # written without a corner cell
        if margin or not all(cell.text for cell in header[1:]):
            return header, margin, body
        if not header[0].text or _CORNER.fullmatch(header[0].text):
            if not _rising(side):
                raise _undecided(
                    side[0], "the first column", "label the rows with words, or delete the header"
                )
            return header, 1, body
        if len(body) > 2 and _counts(side):
            raise _undecided(
                side[0], "the first column", f"delete {header[0].text!r} if they are labels, else the header"
            )
        return header, 0, body
    corner = top[max(margin - 1, 0)]
    named = _CORNER.fullmatch(corner.text) and not _CORNER.fullmatch(side[1].text)
    wordy = not margin and not re.search(r"\d", corner.text)  # with digits, it is a mistyped payoff
    if not corner.readings and (not corner.text or named or wordy):
        numbered = top[max(margin, 1) :]
        if min(len(numbered), len(side[1:])) > 1 and _rising(numbered) and _rising(side[1:]):
            return top, max(margin, 1), body[1:]
        if margin and not corner.text:
            raise _undecided(top[margin], "this line", "label this row, or label the columns with words")
    elif not margin and len(body) == len(top) + 1 > 3 and _counts(top):
        raise _undecided(top[0], "this line", "delete it if they are labels, else add a header of words")
    return [], margin, body


def _numbers(cells: list[Row], delimiter: str) -> list[list[float]]:
    for row in cells:
        for column, cell in enumerate(row, 1):
            if not cell.text:
                raise ValueError(
                    f"line {cell.line}: payoff {column} of {len(row)} is missing; write 0 for none"
                )
            if not cell.readings:
                fix = "; of a pair of payoffs, keep the first" if _PAIR.fullmatch(cell.text) else ""
                raise ValueError(f"{cell} is not a number{fix}")
    # `1,5` or `0.25` shows the decimal mark of the whole file.
    shown = {mark for row in cells for cell in row if len(cell.readings) == 1 for mark in cell.readings}

    def value(cell: _Cell) -> float:
        values = set(cell.readings.values())
        if len(values) == 1:
            return values.pop()
        if len(shown) == 1:
            return cell.readings[min(shown)]
        if delimiter in ", " and "," not in cell.text:
            return cell.readings["."]
        small, large = sorted(values, key=abs)
        raise ValueError(f"{cell} could be {small:.4f} or {large:.0f}; write it as one of these")

    return [[value(cell) for cell in row] for row in cells]


def _filled(row: Sequence[_Cell]) -> Row:
    return [cell for cell in row if cell.text]


def _has_values(row: Row) -> bool:
    values = [cell for cell in _filled(row) if not cell.is_label]
    return len(values) > 1 or any(cell.readings for cell in values)


def _are_labels(column: Sequence[_Cell]) -> bool:
    return 2 * sum(cell.is_label for cell in column) > len(_filled(column))


def _rising(cells: Row) -> bool:
    """Whether the numbers among these could be labels, as bids or row numbers would be."""
    values = [min(cell.readings.values()) for cell in cells if cell.readings]
    return all(low < high for low, high in pairwise(values))


def _counts(cells: Row) -> bool:
    texts = [cell.text for cell in cells]
    return any(texts == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _named(labels: list[str], noun: str) -> list[str]:
    return [label or f"{noun} {number}" for number, label in enumerate(labels)]


def _undecided(cell: _Cell, where: str, fix: str) -> ValueError:
    return ValueError(f"{cell} and the other numbers in {where} could be labels or payoffs; {fix}")


def _too_large() -> ValueError:
    return ValueError(f"the matrix is past the limit of {MAX_SIDE} rows and {MAX_SIDE} columns")
