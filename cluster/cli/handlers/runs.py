"""`selfplay status` and `selfplay standings`, which read only a run's records."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from cluster.cli.output.runs import print_standings, print_status
from cluster.cli.output.terminal import print_json
from league.rating.standings import Standings
from league.reporting.status import status_document
from league.reporting.tables import standings_document
from league.reporting.verdict import verdict
from league.storage.run import Run


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A long run's records are a million objects with no cycle, which the collector would search in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_garbage_collection()
def run_status(run: str, json: bool) -> None:
    document = status_document(Run(run))
    if json:
        print_json(document)
    else:
        print_status(run, document)


def run_standings(
    run: str, top: int | None, html: str | None, levels: int | None, simulations: int | None, json: bool
) -> None:
    opened = Run(run)
    opened.manifest()
    if html is not None:
        from cluster.cli.handlers.report import write_report

        write_report(opened, html)
    if levels:
        from cluster.cli.handlers.levels import print_levels

        print_levels(run, levels, json, simulations)
    else:
        _print_table(opened, top, json)


@_without_garbage_collection()
def _print_table(run: Run, top: int | None, json: bool) -> None:
    if json:
        standings = Standings(run.generations(), run.manifest())
        document, found = standings_document(standings), verdict(standings)
        print_json({"verdict": found and asdict(found), **document, "members": document["members"][:top]})
    else:
        print_standings(run, top)
