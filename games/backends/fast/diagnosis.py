"""Turns numba's errors, which run to pages, into the user's line and what to change there."""

import linecache
import re
from collections.abc import Collection
from pathlib import Path

_PLACE = re.compile(r'File "(.+?)", line (\d+)')
_ADVICE = {  # by what numba says
    r"Untyped global name|Cannot determine Numba type|Unknown attribute '\w+' of type Module": (
        "Fast rules can read numbers, tuples, arrays and even-sided lists, and call functions and methods of "
        "their own. Replace a dict, a set or another object by an array"
    ),
    r"Cannot resolve setattr|STORE_GLOBAL": "Keep all that changes in the state, not in self or a global",
    r"readonly": "A constant array cannot be changed. Use the state, or make a local array",
    r"Cannot unify|Can't unify|cannot be converted|Optional|none": (
        "A variable or a result must have one type on every path. Look for a missing `return`, or a None"
    ),
    r"(get|set)item\(array\(.*\), [^,)]*float": (
        "An index must be a whole number. Use // in place of /, and do not mix uint64 with signed integers"
    ),
    r"re-entrant": "A method cannot call itself. Write a loop, or a plain function, which can",
    r"yield|generator": "Write a plain loop in place of a generator, as in any(...) or sum(...)",
    r"too many|not enough|missing|arguments": "Check the number of parameters against the manual",
}
_OTHERWISE = "Write this line with loops, numbers, arrays and the numpy functions that numba supports"
_BOILERPLATE = re.compile(r"Failed in \w+ mode|^During|^Pass |^\s*$|^\s*\^|^\s*File |^raised from")


def explain_failure(error: Exception, files: Collection[str]) -> str:
    """`files` are those of the user's functions."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    reason = " ".join(_reason(text))
    advice = next((advice for sign, advice in _ADVICE.items() if re.search(sign, reason)), _OTHERWISE)
    by_path = {Path(file).resolve(): file for file in files}  # numba shows them as relative
    places = ((by_path.get(Path(file).resolve()), int(line)) for file, line in _PLACE.findall(text))
    file, line = next((place for place in places if place[0]), (None, 0))
    where = f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}' if file else ""
    return f"numba cannot compile the rules:{where}\n{advice}. numba says: {reason}"


def _reason(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if not _BOILERPLATE.search(line)] or [""]
    return lines[:2] if lines[0].endswith(":") else lines[:1]
