"""Runs that differ only in their seed make a group, which is labelled by what sets it apart."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from games.common.hashing import digest
from league.reporting.comparison.trials import Trial
from league.storage.records import Manifest

Setup = dict[str, Any]

# Their defaults follow other settings, so labels avoid them.
_DERIVED = ("lower_bound.games", "lower_bound.scoring_games", ".timeout")


@dataclass(frozen=True)
class Group:
    label: str
    settings: Setup  # those on which the groups disagree
    trials: list[Trial]  # by seed, one of each
    repeats: list[Trial]  # of a seed that is there already: the same members again, and so no new sample


def setup(manifest: Manifest) -> Setup:
    """By dotted key: all that decides a run's members, but for the seed."""
    settings = {key: value for key, value in manifest.fixed_settings().items() if key != "seed"}
    files = {f"{name} (contents)": digest({}, text)[:8] for name, text in manifest.sources.items()}
    return {**settings, "game": str(manifest.game), **files}


def differing(setups: Sequence[Setup]) -> list[str]:
    keys = dict.fromkeys(key for each in setups for key in each)
    return [key for key in keys if any(each.get(key) != setups[0].get(key) for each in setups)]


def by_game(trials: Iterable[Trial]) -> list[list[Trial]]:
    games: list[list[Trial]] = []
    for trial in trials:
        if same := next((g for g in games if g[0].manifest.game.same_rules(trial.manifest.game)), None):
            same.append(trial)
        else:
            games.append([trial])
    return games


def group(trials: Iterable[Trial], timed: bool) -> list[Group]:
    """The trials of one game. Where they are `timed`, actors and devices tell groups apart too."""
    alike: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        own = setup(trial.manifest) | (_hardware(trial.manifest) if timed else {})
        alike[json.dumps(own, sort_keys=True)].append(trial)
    setups: list[Setup] = [json.loads(key) for key in alike]
    labels, keys = _labels([same[0].manifest.name for same in alike.values()], setups), differing(setups)
    return [
        Group(label, {key: own[key] for key in keys if key in own}, *_one_of_each_seed(same))
        for label, own, same in zip(labels, setups, alike.values(), strict=True)
    ]


def _hardware(manifest: Manifest) -> Setup:
    settings = manifest.changeable_settings()
    return {key: value for key, value in settings.items() if key == "actors" or key.endswith(".device")}


def _one_of_each_seed(trials: list[Trial]) -> tuple[list[Trial], list[Trial]]:
    kept: dict[int, Trial] = {}
    for trial in sorted(
        trials, key=lambda trial: (trial.seed, trial.state != "finished", -len(trial.history))
    ):
        kept.setdefault(trial.seed, trial)
    return list(kept.values()), [trial for trial in trials if kept[trial.seed] is not trial]


def _labels(names: list[str], setups: list[Setup]) -> list[str]:
    """A preset's name stands for its settings, as does a learner's. What else differs is spelt out."""
    brief = [{key: value for key, value in own.items() if not key.endswith(_DERIVED)} for own in setups]
    if all(brief.count(own) == 1 for own in brief):
        setups = brief
    labels = []
    for name, own in zip(names, setups, strict=True):
        same_name = [other for called, other in zip(names, setups, strict=True) if called == name]
        learners = [key for key in differing(same_name) if key.endswith("learner.name")]
        peers = [other for other in same_name if all(other.get(key) == own.get(key) for key in learners)]
        outside = [key for key in differing(same_name) if "learner." not in key]
        keys = dict.fromkeys(learners + outside + differing(peers))
        words = [f"{key.removesuffix('.name')}={_text(own[key])}" for key in keys if key in own]
        labels.append(" ".join([name] * (len(same_name) < len(names) or not words) + words))
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} ({n})" for n, label in enumerate(labels, 1)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":")).removesuffix(".0")
