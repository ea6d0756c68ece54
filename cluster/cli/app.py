"""The commands, as `selfplay --help` groups them."""

from collections.abc import Callable

import typer

from cluster.cli.commands import (
    catalogue,
    engine,
    export,
    imitation,
    jobs,
    matches,
    positions,
    runs,
    serve,
    studies,
    training,
)

app = typer.Typer(
    name="selfplay",
    help="Train a league by self-play on Ray, follow it in MLflow, and measure its strength.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Train": (
        training.train,
        training.fork,
        training.plan,
        imitation.imitate,
        jobs.submit,
        jobs.logs,
        jobs.stop,
        studies.sweep,
    ),
    "Inspect": (runs.status, runs.standings, studies.compare, runs.ui, runs.sync),
    "Measure": (matches.evaluate, matches.arena, positions.solve, positions.analyze, positions.play),
    "Other": (export.export, serve.serve, engine.gtp, catalogue.check, catalogue.list_),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)
