"""`selfplay train`."""

import shlex
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.runs import UI_PORT, print_standings
from cluster.cli.terminal import AddressOption, Json, errors, print_json, program, progress, quoted
from games.errors import UserError

if TYPE_CHECKING:
    from configs.plan import Plan
    from league.records import Generation, Member
    from league.run import Run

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
            drive(plan, run, address, _Lines(plan, advance))
    except Stopped as stop:
        errors.print(f"stopped after generation {run.count()}; the same command carries on from there")
        raise typer.Exit(128 + stop.number) from None
    if json:
        print_json({"run": run.location, **status(run)})
        return
    print()
    print_standings(run, top=10)
    if config.mlflow.enabled:
        _print_mlflow(run)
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


def _print_mlflow(run: "Run") -> None:
    """Where the run was published, if it was."""
    from league.tracking import SQLITE, links, server_of
    from league.tracking.registry import DEFAULT_STORE

    note = run.note("mlflow")
    if "run_id" not in note:
        return
    server = server_of(note["uri"])
    pages = links(server or f"http://127.0.0.1:{UI_PORT}", note["experiment_id"], note["run_id"])
    print(
        "\nIn MLflow:" if server else f"\nIn MLflow, while `{program()} ui {quoted(run.location)}` serves it:"
    )
    for title in ("Standings", "Report"):
        print(f"  {title:<9}  {pages[title]}")
    if note.get("model"):
        found = note["uri"] == f"{SQLITE}{DEFAULT_STORE.resolve()}"
        print(
            f"  Champion   {note['model']}"
            + f" (MLFLOW_TRACKING_URI={shlex.quote(note['uri'])})" * (not found)
        )


class _Lines:
    """A line for each generation; with several agents, one for each of its members."""

    def __init__(self, plan: "Plan", advance: Callable[[float], None]) -> None:
        self._total = f"/{plan.config.generations}" if plan.config.generations else ""
        self._names = max(len(agent.name) for agent in plan.agents) if len(plan.agents) > 1 else 0
        self._advance = advance

    def round_done(self) -> None:
        self._advance(1)

    def generation_done(self, record: "Generation") -> None:
        label = f"generation {record.generation:>{max(len(self._total) - 1, 0)}}{self._total}"
        speed = [f"{record.games_per_second:>9,.0f} games/s"] if record.games else []
        for member in record.members:
            name = [member.agent.ljust(self._names)] if self._names else []
            errors.print("  ".join([label, *name, *_merits(member), *speed]).rstrip())
            label, speed = " " * len(label), []


def _merits(member: "Member") -> Iterator[str]:
    from league.reports import figure, measure_columns

    if member.elo is not None:
        yield f"Elo {member.elo:4.0f}"
    if member.exploitability is not None:
        yield f"exploitability {figure(member.exploitability):<8}"
    if member.score is not None:
        yield f"score {figure(member.score):<6}"
    for title, [cell] in measure_columns([member.measures], tiles=1).items():
        yield f"{title.lower()} {cell:>5}"
    if member.lower_bound and member.exploitability is None:
        yield f"exploitability lower bound {figure(member.lower_bound.value)}"
