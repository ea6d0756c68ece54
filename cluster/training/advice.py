"""Says when more actors cannot help, and what would."""

import logging
from collections import Counter
from collections.abc import Mapping

from cluster.training.context import ActorLoad
from league.storage.records import Generation

log = logging.getLogger("selfplay")

_EVIDENCE = 5.0  # seconds of training behind each verdict
_IDLE = 0.3  # actors that are busy for less than this share of the time are too many


def diagnose(split: Mapping[str, float], load: ActorLoad, actors: int) -> str | None:
    """Why the actors were mostly idle during `split`, the driver's seconds; None if they were not."""
    seconds = sum(split.values())
    busy = load.seconds / (actors * seconds)
    if busy >= _IDLE or not load.jobs:
        return None
    if load.at_once < actors:
        cause = f"at most {load.at_once} jobs are under way at once; raise `jobs`"
    elif split["playing"] < seconds / 2:
        part = max(split.keys() - {"playing"}, key=split.__getitem__)
        cause = f"the driver spends {split[part] / seconds:.0%} of it {part}"
    else:
        cause = f"a job takes only {1000 * load.seconds / load.jobs:.2g} ms; raise `games_per_job`"
    return f"more actors cannot help: with {actors}, each is busy {busy:.0%} of the time, since {cause}"


class Advisor:
    """Warns once."""

    def __init__(self, load: ActorLoad) -> None:
        self._load = load
        self._split: Counter[str] = Counter()
        self._pool: tuple[int, int] | None = None
        self._warned = False

    def consider(self, record: Generation) -> None:
        # A generation in which actors started or jobs were lost says nothing of the others.
        pool = record.actors, record.redone_jobs
        steady, self._pool = pool == self._pool and record.actors, pool
        self._split.update(record.split)
        if self._warned or (steady and self._split.total() < _EVIDENCE):
            return
        if steady and (verdict := diagnose(self._split, self._load, record.actors)):
            log.warning("%s", verdict)
            self._warned = True
        self._split.clear()
        self._load.clear()
