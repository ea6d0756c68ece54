"""Names for moves that a person can type back. A number always means the move of that number."""

import re
from collections import Counter
from collections.abc import Mapping

WRAPPERS = "\ufeff\"'[]()"  # around a list of moves that was pasted

_NUMBERS = re.compile(rf"[-\s,;{re.escape(WRAPPERS)}]*|[\d\s,;{re.escape(WRAPPERS)}]*")


def reads_as_numbers(name: str) -> bool:
    """Whether it would be taken for a list of numbers, which may be empty."""
    return _NUMBERS.fullmatch(name) is not None


def typeable(names: Mapping[int, str]) -> dict[int, str]:
    """One position's names by move, each on one line and like no other. A repeated one gets `#number`."""
    lines = {move: " ".join(name.split()).strip(" ,;") for move, name in names.items()}
    uses = Counter(lines.values())
    return {
        move: str(move) if reads_as_numbers(name) else name if uses[name] == 1 else f"{name}#{move}"
        for move, name in lines.items()
    }
