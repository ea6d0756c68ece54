"""`selfplay status` and `selfplay standings`, which read only a run's records."""

from cluster.cli.output.runs import print_standings, print_status
from cluster.cli.output.terminal import print_json
from league.rating.standings import Standings
from league.reporting.status import status_document
from league.reporting.tables import standings_document
from league.storage.run import Run


def run_status(run: str, json: bool) -> None:
    document = status_document(Run(run))
    if json:
        print_json(document)
    else:
        print_status(run, document)


def run_standings(run: str, top: int | None, html: str | None, levels: int | None, json: bool) -> None:
    opened = Run(run)
    opened.manifest()
    if html is not None:
        from cluster.cli.handlers.report import write_report

        write_report(opened, html)
    if levels:
        from cluster.cli.handlers.levels import print_levels

        print_levels(run, levels, json)
    elif json:
        document = standings_document(Standings(opened.generations()))
        print_json({**document, "members": document["members"][:top]})
    else:
        print_standings(opened, top)
