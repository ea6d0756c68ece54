"""`selfplay standings RUN --html FILE`."""

from cluster.cli.output.terminal import errors
from games.errors import UserError
from league.rating.standings import Standings
from league.reporting.html.report import report
from league.storage.locations import locate_file
from league.storage.run import Run, belongs_to_run


def write_report(run: Run, path: str) -> None:
    if not path.strip():
        raise UserError("--html is empty; name a file")
    folder, name = locate_file(path)
    if belongs_to_run(folder, name):
        raise UserError(f"{path} belongs to a run; choose another file for --html")
    if not (records := run.generations()):
        raise UserError(f"{run.location} has no members yet, so there is nothing to report")
    folder.write(name, report(run, records, Standings(records, run.manifest())).encode())
    errors.print(f"wrote {path}")
