"""Default labels for groups of runs: short, and made of what sets each apart."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

Setup = dict[str, Any]

LONGEST = 40  # characters, before any number that tells two labels apart
OMITTED = "…"

# Their defaults follow other settings, so labels avoid them.
_DERIVED = ("lower_bound.games", "lower_bound.scoring_games", ".timeout")


def differing(setups: Sequence[Setup]) -> list[str]:
    keys = dict.fromkeys(key for each in setups for key in each)
    return [key for key in keys if any(each.get(key) != setups[0].get(key) for each in setups)]


def default_labels(names: list[str], setups: list[Setup]) -> list[str]:
    """A preset's name stands for its settings, as does a learner's. What else differs is spelt out."""
    brief = [{key: value for key, value in own.items() if not key.endswith(_DERIVED)} for own in setups]
    if all(brief.count(own) == 1 for own in brief):
        setups = brief
    found = {}
    for name in set(names):
        family = [own for called, own in zip(names, setups, strict=True) if called == name]
        found[name] = iter(_family_labels(name, family, named=len(family) < len(names)))
    labels = [next(found[name]) for name in names]
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} ({n})" for n, label in enumerate(labels, 1)]


def _family_labels(name: str, family: list[Setup], named: bool) -> list[str]:
    """For the groups of one name. If all that differs is too long, only enough to tell them apart is kept."""

    def label(words: list[str]) -> str:
        return " ".join([name] * (named or not words) + words)

    whole = [_keys(own, family) for own in family]
    labels = [label([_word(key, own) for key in keys]) for own, keys in zip(family, whole, strict=True)]
    if max(map(len, labels)) <= LONGEST:
        return labels
    telling, labels = _telling(family), []
    for own, keys in zip(family, whole, strict=True):
        kept = [key for key in telling if key in keys]
        text = label([_word(key, own, _ending(key, telling)) for key in kept])
        labels.append(_cut(text + f" {OMITTED}" * (len(kept) < len(keys))))
    return labels


def _keys(own: Setup, family: list[Setup]) -> list[str]:
    """Its settings that differ. A learner's own count only among the groups that have that learner."""
    learners = [key for key in differing(family) if key.endswith("learner.name")]
    peers = [other for other in family if all(other.get(key) == own.get(key) for key in learners)]
    outside = [key for key in differing(family) if "learner." not in key]
    return [key for key in dict.fromkeys(learners + outside + differing(peers)) if key in own]


def _telling(family: list[Setup]) -> list[str]:
    """Few keys that tell all the groups apart: the learner's name, then greedily, and the shorter first."""

    def kinds(keys: list[str]) -> int:
        return len({json.dumps([own.get(key) for key in keys]) for own in family})

    def width(key: str) -> int:
        return max(len(_word(key, own)) for own in family if key in own)

    keys = differing(family)
    chosen = [key for key in keys if key == "learner.name"]
    while kinds(chosen) < kinds(keys):
        chosen.append(max(keys, key=lambda key: (kinds([*chosen, key]), -width(key))))
    return chosen


def _ending(key: str, among: list[str]) -> str:
    """The key without `learner.`, or an agent's `agents.`, unless that would be another key."""
    short = key.removeprefix("agents.").replace("learner.", "")
    return key if key.endswith(".name") or short in among else short


def _word(key: str, own: Setup, shown: str | None = None) -> str:
    value = own[key]
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":")).removesuffix(".0")
    return f"{(shown or key).removesuffix('.name')}={text}"


def _cut(text: str) -> str:
    """From the middle, since a value at the end may be all that differs."""
    half = (LONGEST - 1) // 2
    return text if len(text) <= LONGEST else f"{text[:half]}{OMITTED}{text[-half:]}"
