"""`selfplay train`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.runs import print_standings
from cluster.cli.terminal import AddressOption, Json, errors, print_json, program, progress, quoted
from games.errors import UserError

if TYPE_CHECKING:
    from configs.plan import Plan
    from league.records import Generation

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PRESET | FILE | RUN] [KEY=VALUE]...",
        help="Default: tic-tac-toe. Keys include game, seed, actors, generations, time and learner.*",
        show_default=False,
    ),
]


def split_arguments(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """The preset, file or run, if one is named, and the overrides."""
    from pathlib import Path

    first, *rest = arguments or [""]
    if first and ("=" not in first or Path(first).exists()):
        return first, rest
    return None, arguments or []


def train(
    arguments: Arguments = None,
    out: Annotated[str | None, typer.Option(metavar="RUN", help="Default: runs/PRESET-HASH.")] = None,
    address: AddressOption = None,
    json: Json = False,
) -> None:
    """Train a league. The same command again resumes it."""
    from configs.plan import is_run, read_plan

    if out is not None and not out.strip():  # as a shell variable that is not set leaves it
        raise UserError("--out is empty; name a run directory, or drop the option")
    source, overrides = split_arguments(arguments)
    plan = read_plan(source, overrides)
    run_plan(plan, out or (source if source and is_run(source) else plan.default_out()), address, json)


def run_plan(plan: "Plan", out: str, address: str | None, json: bool = False) -> None:
    from cluster.driver import drive
    from cluster.signals import Stopped
    from league.reports import status
    from league.run import Run

    run, config = Run(out), plan.config
    rounds = config.generations and config.generations * config.rounds
    try:
        with progress("training", rounds, run.count() * config.rounds) as advance:
            drive(plan, run, address, _Lines(config.generations, advance))
    except Stopped as stop:
        errors.print(f"stopped after generation {run.count()}; the same command carries on from there")
        raise typer.Exit(128 + stop.number) from None
    if json:
        print_json({"run": run.location, **status(run)})
        return
    print()
    print_standings(run, top=10)
    path = quoted(run.location)
    longer = f"generations={2 * run.count()}" + " time=null" * bool(config.time)
    commands = {
        f"{program()} evaluate {path}": "measure the champion",
        f"{program()} ui {path}": "charts and standings in MLflow",
        f"{program()} train {path} {longer}": "train on",
    }
    print("\nNext:")
    for command, purpose in commands.items():
        print(f"  {command.ljust(max(map(len, commands)))}  # {purpose}")


class _Lines:
    def __init__(self, generations: int | None, advance: Callable[[float], None]) -> None:
        self._generations, self._advance = generations, advance

    def round_done(self) -> None:
        self._advance(1)

    def generation_done(self, record: "Generation") -> None:
        from league.reports import figure

        total = f"/{self._generations}" if self._generations else ""
        parts = [f"generation {record.generation:>{max(len(total) - 1, 0)}}{total}"]
        for member in record.members:
            parts += [f"Elo {member.elo:4.0f}"] if member.elo is not None else []
            parts += (
                [f"exploitability {figure(member.exploitability):<8}"]
                if member.exploitability is not None
                else []
            )
            parts += [f"score {figure(member.score):<6}"] if member.score is not None else []
        parts += [f"{record.games_per_second:>9,.0f} games/s"] if record.games else []
        errors.print("  ".join(parts).rstrip())
