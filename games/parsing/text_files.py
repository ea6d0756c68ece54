"""Text and CSV files as people save them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from games.errors import UserError
from games.lazy import Deferred

chardet = Deferred("chardet")

MAX_BYTES = 8 << 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252")
_DELIMITERS = "\t;|, "  # the earlier wins a tie
_NO_DELIMITER = re.compile(r"(?<!\S)[-+−]?\d+,\d+(?!\S)|(?<=[,;|])\s+")  # a decimal comma, or padding


def read_text(path: Path, format: str = "CSV", max_bytes: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise UserError(f"{path} is too large: past the limit of {max_bytes >> 20} MB")
    return decode(data, str(path), format)


def decode(data: bytes, origin: str, format: str, among: Sequence[str] | None = _ENCODINGS) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=among, exclude_encodings=["utf-7"]
    )
    if (encoding := found["encoding"]) is None:
        raise UserError(f"{origin} is not a text file; save it as {format}")
    return re.sub(r"\r\r?\n?", "\n", data.decode(encoding, errors="replace"))


def csv_rows(text: str, clue: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """The delimiter, and the rows that hold anything, with their lines. `clue` finds lines of the table."""
    text = re.sub(r"(?m)^(# |//|```).*|[\ufeff\u200b]", "", text)
    lines = [line for line in text.split("\n") if re.search(clue, line)] or [""]
    sample = lines[len(lines) // 2][:2000].strip(" ")  # one line: titles and footnotes defeat the sniffer
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        delimiter = sniffer.sniff(_NO_DELIMITER.sub("0", sample), _DELIMITERS).delimiter
    except csv.Error:
        delimiter = ","  # a single column
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        raise ValueError(f"line {reader.line_num}: a quotation mark is open, or a cell is too long") from None
    return delimiter, [row for row in rows if any(row[1])]
