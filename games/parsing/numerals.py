"""Numbers as spreadsheets and people write them."""

import math
import re

_PLAIN = str.maketrans("−–\xa0\u202f\u2009’", "--   '")
_CURRENCY = re.compile(r"^([-+(]?)[$€£¥₹] *| ?[$€£¥₹]$")
_LOSS = re.compile(r"^\(((?:[\d.]|,\d{3}\b)+)\)$")  # as accountants write one; but (1,2) is a pair
_NOTATIONS = {  # by decimal mark
    ".": re.compile(r"[-+]? ?((\d+|[1-9]\d?\d?([, ']\d\d\d)+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]? ?((\d+|[1-9]\d?\d?([. ']\d\d\d)+)(,\d+)?|,\d+)([eE][-+]?\d+)?"),
}


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that gives one: `1,5` has one reading, `1,500` two that differ."""
    if not 0 < len(text) <= 100:
        return {}
    text = _LOSS.sub(r"-\1", _CURRENCY.sub(r"\1", text.translate(_PLAIN).strip()))
    divisor = 100.0 if text.endswith("%") else 1.0
    if fraction := re.fullmatch(r"([-+]?\d+) ?/ ?([1-9]\d*)", text):
        text, divisor = fraction[1], float(fraction[2])
    values = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, ".")) / divisor + 0.0
        for mark, notation in _NOTATIONS.items()
        if notation.fullmatch(text.removesuffix("%").rstrip())
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}
