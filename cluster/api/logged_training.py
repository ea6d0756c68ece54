"""Training that reports its progress to the log, in the process behind `cluster.train`."""

import logging

from cluster.driver import Observer, drive
from configs.plan import read_plan, run_location
from league.storage.records import Generation
from league.storage.run import Run

log = logging.getLogger("selfplay")


class _LogObserver(Observer):
    def generation_done(self, record: Generation) -> None:
        log.info("generation %d: %s games in %.1f s", record.generation, f"{record.games:,}", record.seconds)


def train(source: str | None, overrides: list[str], out: str | None, address: str | None) -> str:
    plan = read_plan(source, overrides)
    run = Run(out or run_location(source, plan))
    drive(plan, run, address, _LogObserver())
    return run.location
