"""Says when more actors cannot help, and what would."""

import logging
from collections import Counter

from league.storage.records import BOTTLENECKS, Generation

log = logging.getLogger("selfplay")

_EVIDENCE = 5.0  # seconds of training behind each verdict
_IDLE = 0.3  # actors that are busy for less than this share of the time are too many


class Advisor:
    """Warns once."""

    def __init__(self) -> None:
        self._records: list[Generation] = []
        self._pool: tuple[int, int] | None = None
        self._warned = False

    def consider(self, record: Generation) -> None:
        # A generation in which actors started or jobs were lost says nothing of the others.
        pool = record.actors, record.redone_jobs
        steady, self._pool = pool == self._pool, pool
        self._records = [*self._records, record] if steady and record.bottleneck and not self._warned else []
        seconds = [sum(each.split.values()) for each in self._records]
        if sum(seconds) < _EVIDENCE:
            return
        records, self._records = self._records, []
        busy = sum(each.busy["actors"] * own for each, own in zip(records, seconds, strict=True)) / sum(
            seconds
        )
        [(name, _)] = Counter(str(each.bottleneck) for each in records).most_common(1)
        if busy < _IDLE:
            self._warned = True
            log.warning(
                "more actors cannot help: with %d, each is busy %.0f%% of the time. "
                "The bottleneck is the %s: %s",
                *(record.actors, 100 * busy, name, BOTTLENECKS[name]),
            )
