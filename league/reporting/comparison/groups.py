"""Runs that differ only in their seed make a group, which is labelled by what sets it apart."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from games.common.hashing import digest
from games.errors import UserError
from league.reporting.comparison.labels import OMITTED, Setup, default_labels
from league.reporting.comparison.labels import differing as differing
from league.reporting.comparison.trials import Trial, resolved
from league.storage.records import Manifest


@dataclass(frozen=True)
class Group:
    label: str
    settings: Setup  # those on which the groups disagree
    trials: list[Trial]  # by seed, one of each
    repeats: list[Trial]  # of a seed that is there already: the same members again, and so no new sample
    mixture: bool = False  # its curves are of its runs' Nash mixtures


def setup(manifest: Manifest) -> Setup:
    """By dotted key: all that decides a run's members, but for the seed."""
    settings = {key: value for key, value in manifest.fixed_settings().items() if key != "seed"}
    files = {f"{name} (contents)": digest({}, text)[:8] for name, text in manifest.sources.items()}
    earlier = {
        f"{key} to generation {fork.generation}": old
        for fork in manifest.forks
        for key, (old, _) in fork.changes.items()
        if key != "seed"
    }
    return {**settings, **earlier, "game": str(manifest.game), **files}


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
    labels = default_labels([same[0].manifest.name for same in alike.values()], setups)
    keys = differing(setups)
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


def relabel(games: list[list[Group]], given: Sequence[str]) -> list[list[Group]]:
    """Each game's groups, with the labels `given` as NAME=RUNS or NAME=LABEL."""
    chosen: dict[int, str] = {}  # by the group's id
    for text in given:
        name, named = _named(text, games)
        for each in named:
            if chosen.setdefault(id(each), name) != name:
                raise UserError(f"--label calls one group both {chosen[id(each)]!r} and {name!r}")
    games = [[replace(each, label=chosen.get(id(each), each.label)) for each in groups] for groups in games]
    for groups in games:
        [(label, count)] = Counter(each.label for each in groups).most_common(1)
        if count > 1:
            raise UserError(f"--label would leave {count} groups called {label!r}; give each its own name")
    return games


def with_mixtures(games: list[list[Group]], given: Sequence[str]) -> list[list[Group]]:
    """Each game's groups, of which those `given` by a label or a run are drawn by their Nash mixtures."""
    chosen: set[int] = set()
    for which in given:
        if not (found := [*chain(*_matching(which, games))]):
            raise UserError(
                f"--mixture {which!r} fits no group. Name a run, or one of {_listed(chain(*games))}"
            )
        for manifest in (each.trials[0].manifest for each in found):
            if manifest.teams:
                raise UserError(
                    f"--mixture {which!r}: {manifest.game.name} has no Nash mixture, "
                    "which needs two players whose payoffs have a constant sum"
                )
        chosen.update(map(id, found))
    return [
        [
            replace(g, label=f"{g.label} (Nash mixture)", mixture=True) if id(g) in chosen else g
            for g in groups
        ]
        for groups in games
    ]


def _named(text: str, games: list[list[Group]]) -> tuple[str, list[Group]]:
    """The name, and at most one group of each game. Names, folders and labels may all contain `=`."""
    for sign in re.finditer("=", text):
        name, which = " ".join(text[: sign.start()].split()), text[sign.end() :].strip()
        if not (name and which):
            continue
        found = _matching(which, games)
        if len(several := max(found, key=len)) > 1:
            raise UserError(
                f"--label {text!r} fits several groups; name one run of one of {_listed(several)}"
            )
        if any(found):
            return name, list(chain(*found))
    raise UserError(
        f"--label {text!r} fits no group. Write NAME=RUN with any run of the group, or NAME=LABEL with one "
        f"of {_listed(chain(*games))}"
    )


def _matching(which: str, games: list[list[Group]]) -> list[list[Group]]:
    """By game: the groups with this label or, if there are none, with a run in this place."""
    found = [
        [each for each in groups if which in (each.label, each.label.removesuffix(f" {OMITTED}"))]
        for groups in games
    ]
    return (
        found if any(found) else [[each for each in groups if _has_run_in(each, which)] for groups in games]
    )


def _has_run_in(group: Group, location: str) -> bool:
    folder = f"{resolved(location).rstrip('/')}/"
    return any(f"{resolved(t.location)}/".startswith(folder) for t in (*group.trials, *group.repeats))


def _listed(groups: Iterable[Group]) -> str:
    return ", ".join(dict.fromkeys(repr(each.label) for each in groups))
