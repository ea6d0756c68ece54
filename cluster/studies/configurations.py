"""From what a user types to the configurations of a sweep, with all mistakes reported together."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from pathlib import Path

from configs.documents import DEFAULT_PRESET
from configs.plan import Plan, read_plan
from games.common.hashing import digest
from games.errors import UserError
from league.secrets import redact

MAX_RUNS = 1000
_LONGEST_NAME = 120
_NOT_VARIED = {
    "seed": "give seeds with --seeds",
    "generations": "train to the largest, and read earlier results with `selfplay compare --at`",
    "time": "train to the largest, and read earlier results with `selfplay compare --at`",
}


def parse_seeds(text: str) -> list[int]:
    """`3`, `0-4`, `0..4` or `0,2,5-7`. A range includes both ends."""
    seeds: set[int] = set()
    for part in re.split(r"[,\s]+", re.sub(r"\s*(?:[-–]|\.\.)\s*", "-", text).strip(", ")):
        ends = re.fullmatch(r"(\d{1,10})(?:-(\d{1,10}))?", part)
        first, last = (int(ends[1]), int(ends[2] or ends[1])) if ends else (1, 0)
        if not first <= last < 2**32:
            raise UserError(f"--seeds takes seeds below 2^32, as in 0-4, 0,2,5 or 3; not {text!r}")
        seeds.update(range(first, last + 1)[: MAX_RUNS + 1])
        if len(seeds) > MAX_RUNS:
            raise UserError(f"a sweep has at most {MAX_RUNS:,} runs; give fewer --seeds")
    return sorted(seeds)


def read_configurations(arguments: Sequence[str], varied: Sequence[str], seeds: int) -> dict[str, Plan]:
    """By name: each preset or file with the shared settings, and with each combination of the varied ones."""
    shared = [argument for argument in arguments if "=" in argument and not Path(argument).exists()]
    sources = list(dict.fromkeys(each for each in arguments if each not in shared)) or [DEFAULT_PRESET]
    if any(setting.partition("=")[0].strip() == "seed" for setting in shared):
        raise UserError(f"seed: {_NOT_VARIED['seed']}")
    axes = [_choices(text) for text in varied]
    if (runs := len(sources) * prod(map(len, axes)) * seeds) > MAX_RUNS:
        raise UserError(f"a sweep has at most {MAX_RUNS:,} runs, and this would have {runs:,}; split it")
    found: list[tuple[str, tuple[str, ...], Plan]] = []
    problems: dict[str, list[str]] = {}  # a shared mistake is told once
    for source, choice in product(sources, product(*axes)):
        try:
            found.append((source, choice, read_plan(source, [*shared, *choice])))
        except UserError as error:
            problems.setdefault(str(error), []).append(" ".join([source, *choice]))
    if problems:
        lines = (f"{', '.join(names)}: {problem}" for problem, names in problems.items())
        raise UserError("nothing was started.\n" + "\n".join(lines))
    uses = Counter(name for _, name in {(source, plan.name) for source, _, plan in found})
    return {
        _folder_name(plan.name if uses[plan.name] == 1 else source, choice): plan
        for source, choice, plan in found
    }


def _choices(text: str) -> list[str]:
    """The assignments in `KEY=A,B,C`."""
    key, _, values = (part.strip() for part in text.partition("="))
    if key in _NOT_VARIED:
        raise UserError(f"--vary {key}: {_NOT_VARIED[key]}")
    choices = list(dict.fromkeys(_values(values)))
    if not (key and all(choices)):
        raise UserError(f"--vary takes KEY=A,B,..., as in learner.anticipation=4,16; not {text!r}")
    return [f"{key}={choice}" for choice in choices]


def _values(text: str) -> Iterator[str]:
    """Commas part values, except in brackets and before an option: `mnk:rows=4,k=3,soccer` is two."""
    depth, start = 0, 0
    for place, character in enumerate(text):
        depth += (character in "[{(") - (character in "]})")
        if character == "," and not depth and not re.match(r"\s*\w+\s*=", text[place + 1 :]):
            yield text[start:place].strip()
            start = place + 1
    yield text[start:].strip()


def _folder_name(name: str, choice: Sequence[str]) -> str:
    """Safe in a shell and in a player's name. Whatever had to go is made up for by a hash."""
    whole = redact("-".join([name, *choice]))
    safe = re.sub(r"[^\w.=+-]+", "_", whole, flags=re.ASCII).lstrip("._-")[:_LONGEST_NAME]
    return safe if safe == whole else f"{safe}-{digest({}, whole)[:6]}"
