"""Numbers as spreadsheets and people write them."""

import math
import re
import unicodedata

_PLAIN = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("\xa0\u202f\u2009", " ")
    | {glyph: " " + unicodedata.normalize("NFKC", glyph).replace("⁄", "/") for glyph in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
    | {chr(code + 0xFEE0): chr(code) for code in range(33, 127)}  # full-width forms
    | {"⁄": "/", "’": "'"}
)
_SIGNED = re.compile(r"(?P<before>[-+]?) *(?P<digits>.*?) *(?P<percent>%?)(?P<after>-?)")
_FRACTION = re.compile(r"(?:(\d+) +)?(\d+) ?/ ?([1-9]\d*)")
_INDIAN = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_NOTATIONS = {  # by decimal mark
    ".": re.compile(rf"(?:(?:\d+|[1-9]\d?\d?(?:[, ']\d\d\d)+|{_INDIAN})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"(?:(?:\d+|[1-9]\d?\d?(?:[. ']\d\d\d)+)(?:,\d+)?|,\d+)(?:[eE][-+]?\d+)?"),
}


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that gives one: `1,5` has one reading, `1,500` two that differ."""
    text = text.translate(_PLAIN).strip().removeprefix("'")
    text = re.sub(r"[$€£¥₹]", "", re.sub(r'^="(.*)"$', r"\1", text), count=1).strip()
    if text.startswith("(") and text.endswith(")") and not re.search(r",(?!\d{3}\b)", text):
        text = "-" + text[1:-1]  # an accountant's loss; but (1,2) may be both players' payoffs
    parts = _SIGNED.fullmatch(text)
    if parts is None or len(text) > 100 or (parts["before"] and parts["after"]):
        return {}
    digits, sign = parts["digits"], -1 if "-" in (parts["before"], parts["after"]) else 1
    if fraction := _FRACTION.fullmatch(digits):
        whole, above, below = (int(part or 0) for part in fraction.groups())
        values = dict.fromkeys(_NOTATIONS, whole + above / below)
    else:
        values = {
            mark: float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(mark, "."))
            for mark, notation in _NOTATIONS.items()
            if notation.fullmatch(digits)
        }
    scale = 100 if parts["percent"] else 1
    return {mark: sign * value / scale + 0.0 for mark, value in values.items() if math.isfinite(value)}
