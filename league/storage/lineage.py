"""How much training a run inherits from the members that its learners start from."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from games.errors import UserError
from league.storage.records import Inherited, Manifest
from league.storage.run import Run


def starts(config: Mapping[str, Any], sources: Mapping[str, str]) -> dict[str, str]:
    """By name: the hash of each member of another run that a learner starts from."""
    names: list[Any] = [agent.get("start") for agent in (config, *config.get("agents", {}).values())]
    return {name: sources[name] for name in names if name in sources}


def inherited(manifest: Manifest) -> Inherited | None:
    """The total, or None if it is not known."""
    if (by_run := _ancestors(manifest)) is None:
        return None
    return Inherited(sum(own.games for own in by_run.values()), sum(own.seconds for own in by_run.values()))


def trace(members: Mapping[str, str]) -> dict[str, Inherited] | None:
    """By run: the training behind these members. None if some member's run is out of reach."""
    by_run: dict[str, Inherited] = {}
    for name, hash in members.items():
        if (found := _behind(name, hash)) is None:
            return None
        for run, spent in found.items():  # an ancestor that they share counts once
            by_run[run] = max(spent, by_run.get(run, spent), key=lambda each: each.seconds)
    return by_run


def _ancestors(manifest: Manifest) -> dict[str, Inherited] | None:
    """0.1.0 kept no account, so its runs' are traced now."""
    known = manifest.inherited
    return trace(starts(manifest.config, manifest.sources)) if known is None else known


def _behind(name: str, hash: str) -> dict[str, Inherited] | None:
    """By run: the training up to this member. A lone file does not say."""
    location, _, member = name.rpartition("@")
    number = member.rpartition("-")[2]
    if not (location and number.isdecimal()) or location.startswith("models:"):
        return None
    with suppress(UserError, OSError):
        run = Run(location)
        manifest, [record] = run.manifest(), run.generations(int(number), int(number))
        # A run that was replaced by its own descendant would be traced for ever.
        same = any(each.hash == hash for each in record.members) and name not in manifest.sources
        if same and (before := _ancestors(manifest)) is not None:
            return before | {manifest.id: Inherited(record.games, record.seconds)}
    return None
