"""Training that reports its progress to the log, in the process behind `cluster.train`."""

import logging
import time

from cluster.driver import Observer, drive
from configs.sizing import plan_run
from league.storage.records import Generation
from league.storage.run import Run

log = logging.getLogger("selfplay")


class _LogObserver(Observer):
    _due = 0.0

    def show(self, share: float, description: str) -> None:
        if time.monotonic() > self._due:
            log.info("training: %s", description)
            self._due = time.monotonic() + 10

    def generation_done(self, record: Generation) -> None:
        log.info("generation %d: %s games in %.1f s", record.generation, f"{record.games:,}", record.seconds)


def train(source: str | None, overrides: list[str], out: str | None, address: str | None) -> str:
    plan, location = plan_run(source, overrides, out)
    run = Run(location)
    observer = _LogObserver()
    drive(plan, run, address, observer, observer.show)
    return run.location
