"""The terminal. Results go to standard output, all else to standard error."""

import json
import logging
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

import typer
from rich.console import Console

_documents: ContextVar[TextIO | None] = ContextVar("documents", default=None)


def reserve_output(context: typer.Context, wanted: bool) -> bool:
    """Keep standard output for the document: what a user's game or bot prints goes to standard error."""
    if wanted:
        token = _documents.set(sys.stdout)
        context.call_on_close(lambda: _documents.reset(token))
        context.with_resource(redirect_stdout(sys.stderr))
    return wanted


# Without markup, so that a user's text stays text.
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        errors.print("warning: " * warning + record.getMessage(), style="yellow" if warning else "dim")


def show_log() -> None:
    log = logging.getLogger("selfplay")
    log.handlers, log.propagate = [_LogLines()], False
    log.setLevel(logging.INFO)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False), file=_documents.get())


def print_table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> None:
    """A header and its rows, never wrapped or cut, whatever the terminal's width. `left` aligns columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    line = "  ".join(f"{{:{'<' if n in left else '>'}{width}}}" for n, width in enumerate(widths))
    for header in rows[:1]:
        typer.secho(line.format(*header).rstrip(), bold=True)
    typer.echo("".join(line.format(*row).rstrip() + "\n" for row in rows[1:]), nl=False)


def program() -> str:
    """What to type for this command. After `make train`, its environment is not on the PATH."""
    invoked = sys.argv[0]
    if Path(invoked).name != "selfplay" or shutil.which("selfplay"):
        return "selfplay"
    return shlex.quote(invoked)


@contextmanager
def progress(what: str, total: float | None, completed: float = 0) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances a bar or, away from a terminal, prints a line now and then."""
    if sys.stderr.isatty():
        from rich import progress as bars

        columns = (
            bars.TextColumn(what, markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
        )
        with bars.Progress(*columns, console=errors, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(what, total=total, completed=int(completed))
            yield lambda amount: bar.advance(task, amount)
        return
    said = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal completed, said
        completed += amount
        if total and completed < total and time.monotonic() > said + 10:
            errors.print(f"{what}: {completed / total:.0%}")
            said = time.monotonic()

    yield advance


@contextmanager
def described_progress(what: str) -> Iterator[Callable[[float, str], None]]:
    """As `progress`, for work that describes itself. The function takes the share done, and the words."""
    if sys.stderr.isatty():
        from rich import progress as bars

        text = bars.TextColumn("{task.description}", markup=False)
        columns = bars.BarColumn(bar_width=10), text
        with bars.Progress(*columns, console=errors, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(what, total=None)
            yield lambda share, description: bar.update(
                task, total=1, completed=share, description=description
            )
        return
    due = 0.0

    def show(share: float, description: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            errors.print(f"{what}: {description}")
            due = time.monotonic() + 10

    yield show
