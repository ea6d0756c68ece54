"""Recovers a matrix that 0.1.0 stored as text in a form that is now refused, such as `1½` or labels last.

Guessing is safe here, because the stored fingerprint tells which guess is right.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product


def clean_readings(text: str) -> Iterator[str]:
    """Each block of numbers that the text may mean, as plain CSV."""
    text = unicodedata.normalize("NFKC", re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)).replace("⁄", "/")
    for delimiter, mark in product("\t;|, ", ".,"):
        cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [[n for cell in row if (n := _number(cell, mark)) is not None] for row in cells]
        rows = [row for row in rows if row]
        for width in dict.fromkeys(map(len, rows)):
            block = [row for row in rows if len(row) == width]
            for top, left in product(range(min(len(block), 3)), range(min(width, 2))):  # numbers as labels
                lines = [",".join(["", *(f"column {n}" for n in range(width - left))])]
                lines += [f"row {n},{str(row[left:])[1:-1]}" for n, row in enumerate(block[top:])]
                yield "\n".join(lines)


def _number(cell: str, mark: str) -> float | None:
    parts = re.fullmatch(r"(\W*)(\d+ +(?=\d+ ?/))?([\d.,/'’ ]*\d[.]?(?:[eE][-+]?\d+)?)(\W*)", cell.strip())
    if parts:
        before, whole, digits, after = parts.groups("")
        digits = re.sub(rf"[^-+\deE/{mark}]", "", before[-1:] * (before[-1:] == mark) + digits)
        with suppress(ValueError, ZeroDivisionError):
            size = int(whole or 0) + float(Fraction(digits) if "/" in digits else digits.replace(mark, "."))
            return (-size if re.search("[-−–—‐‑(]", before + after) else size) / (100 if "%" in after else 1)
    return None
