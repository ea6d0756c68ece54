"""The `selfplay` command. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable

import typer

from cluster.cli import catalogue, export, jobs, matches, positions, runs, studies, training
from cluster.cli.terminal import errors, show_log
from games.errors import UserError

app = typer.Typer(
    name="selfplay",
    help="Train a league by self-play on Ray, follow it in MLflow, and measure it against minimax.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Train": (training.train, jobs.submit, jobs.logs, jobs.stop, studies.sweep),
    "Inspect": (runs.status, runs.standings, studies.compare, runs.ui, runs.sync),
    "Measure": (matches.evaluate, matches.arena, positions.solve, positions.analyze, positions.play),
    "Other": (export.export, catalogue.check, catalogue.list_),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)


def main() -> None:
    as_command(lambda: app(prog_name="selfplay"))


def as_command(work: Callable[[], object]) -> None:
    """With our log on standard error, and a user's mistake as one message and exit status 2."""
    # Parallelism comes from actors; and sums must not depend on how many threads a machine offers.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # MLflow's thread may hold the interpreter for this long each time that a kernel or Ray lets it go.
    sys.setswitchinterval(0.0002)
    atexit.register(gc.freeze)  # spares a second of collecting MLflow's and torch's objects on the way out
    show_log()
    try:
        work()
    except Exception as error:
        from league.secrets import redact

        if not isinstance(error, UserError):
            sys.exit(redact(traceback.format_exc().rstrip()))
        errors.print(f"error: {redact(str(error))}", style="red")
        sys.exit(2)
