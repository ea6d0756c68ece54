"""`selfplay train` and `selfplay fork`: trains a plan, and prints its progress and what to do next."""

import shlex
from collections.abc import Iterator

import typer

from cluster.cli.options import UI_PORT
from cluster.cli.output.runs import print_standings
from cluster.cli.output.terminal import described_progress, errors, print_json, program
from cluster.driver import Observer, drive
from cluster.forking import fork
from cluster.signals import Stopped
from configs.plan import Plan
from configs.sizing import plan_run
from league.mlflow.local_store import store_uri
from league.mlflow.registry import DEFAULT_STORE
from league.rating.standings import Standings
from league.reporting.formatting import figure, quoted
from league.reporting.status import status_document
from league.reporting.tables import NASH_CONV, measure_columns
from league.storage.records import Generation, Member
from league.storage.run import Run
from league.tracking import links, server_of


def run_training(
    source: str | None, overrides: list[str], out: str | None, address: str | None, json: bool
) -> None:
    run_plan(*plan_run(source, overrides, out), address, json)


def run_fork(source: str, overrides: list[str], out: str, address: str | None, json: bool) -> None:
    run_plan(fork(source, overrides, Run(out)), out, address, json)


def run_plan(plan: Plan, out: str, address: str | None, json: bool = False) -> None:
    run, config = Run(out), plan.config
    try:
        with described_progress("training") as show:
            drive(plan, run, address, _GenerationPrinter(plan), show)
    except Stopped as stop:
        errors.print(f"stopped after generation {run.count()}; the same command carries on from there")
        raise typer.Exit(128 + stop.number) from None
    if json:
        print_json({"run": run.location, **status_document(run)})
        return
    print()
    print_standings(run, top=10)
    if config.mlflow.enabled:
        _print_mlflow(run)
    path = quoted(run.location)
    longer = (
        f"generations={2 * run.count()}"
        + " time=null" * bool(config.time)
        + " until=null" * bool(config.until)
    )
    champion = Standings(run.generations()).champion()
    search = f":simulations={champion.simulations}" if champion and champion.simulations else ""
    commands = {
        f"{program()} evaluate {quoted(run.location + search)}": "measure the champion",
        f"{program()} ui {path}": "charts and standings in MLflow",
        f"{program()} train {path} {longer}": "train on",
    }
    print("\nNext:")
    for command, purpose in commands.items():
        print(f"  {command.ljust(max(map(len, commands)))}  # {purpose}")


def _print_mlflow(run: Run) -> None:
    """Where the run was published, if it was."""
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
        found = note["uri"] == store_uri(DEFAULT_STORE)
        print(
            f"  Champion   {note['model']}"
            + f" (MLFLOW_TRACKING_URI={shlex.quote(note['uri'])})" * (not found)
        )


class _GenerationPrinter(Observer):
    """A line for each generation; with several agents, one for each of its members."""

    def __init__(self, plan: Plan) -> None:
        self._total = f"/{plan.config.generations}" if plan.config.generations else ""
        self._names = max(len(agent.name) for agent in plan.agents) if len(plan.agents) > 1 else 0

    def generation_done(self, record: Generation) -> None:
        label = f"generation {record.generation:>{max(len(self._total) - 1, 0)}}{self._total}"
        speed = [f"{record.games_per_second:>9,.0f} games/s"] if record.games else []
        for member in record.members:
            name = [member.agent.ljust(self._names)] if self._names else []
            errors.print("  ".join([label, *name, *_figures(member), *speed]).rstrip())
            label, speed = " " * len(label), []
        if (mixture := record.mixture) and mixture.exploitability is not None and self._names:
            errors.print(
                f"{label}  {'nash'.ljust(self._names)}  exploitability {figure(mixture.exploitability)}"
            )
        for each in record.replacements:
            values = ", ".join(f"{key} {value:.3g}" for key, value in each.settings.items())
            errors.print(
                f"{label}  {each.agent} goes on from {each.parent}" + f", with {values}" * bool(values)
            )


def _figures(member: Member) -> Iterator[str]:
    if member.simulations:
        yield f"with {member.simulations} simulations:"
    if member.elo is not None:
        yield f"Elo {member.elo:4.0f}"
    if member.nash_conv is not None:
        yield f"{NASH_CONV} {figure(member.nash_conv):<8}"
    if member.exploitability is not None:
        yield f"exploitability {figure(member.exploitability):<8}"
    if member.score is not None:
        yield f"score {figure(member.score):<6}"
    for title, [cell] in measure_columns([member.measures], tiles=1).items():
        yield f"{title.lower()} {cell:>5}"
    if member.lower_bound and member.exploitability is None:
        yield f"exploitability lower bound {figure(member.lower_bound.value)}"
