"""`selfplay list` and `selfplay check`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cluster.cli.terminal import BudgetOption, Json, errors, print_json, print_table
from games.errors import UserError, format_moves, unknown

if TYPE_CHECKING:
    from games.check import Report


class Kind(StrEnum):
    PRESETS = "presets"
    GAMES = "games"
    LEARNERS = "learners"
    BASELINES = "baselines"


def list_(
    kind: Annotated[Kind | None, typer.Argument(show_default=False)] = None, json: Json = False
) -> None:
    """The presets, games, learners and baselines."""
    from actors.baselines import BASELINES
    from configs.documents import presets
    from games.builtin import CATALOGUE
    from learners.catalogue import LEARNERS

    everything = {
        Kind.PRESETS: presets(),
        Kind.GAMES: {name: entry.summary for name, entry in CATALOGUE.items()},
        Kind.LEARNERS: {name: entry.summary for name, entry in LEARNERS.items()},
        Kind.BASELINES: {name: entry.summary for name, entry in BASELINES.items()},
    }
    shown = {kind: everything[kind]} if kind else everything
    if json:
        return print_json(
            {kind: [{"name": n, "summary": s} for n, s in found.items()] for kind, found in shown.items()}
        )
    for number, (title, found) in enumerate(shown.items()):
        print(end="\n" * bool(number))
        print_table(
            [[title.title(), ""], *([f"  {name}", summary] for name, summary in found.items())], left=(0, 1)
        )
    return None


def check(
    target: Annotated[str, typer.Argument(metavar="GAME | PRESET | FILE", show_default=False)],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", show_default=False)
    ] = None,
    node_budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Look for bugs in a game's rules, or for mistakes in a configuration."""
    from configs.documents import presets
    from configs.plan import is_run
    from games.builtin import CATALOGUE

    if target.startswith("game=") and not overrides:
        target = target.removeprefix("game=")
    if "=" in target.partition(":")[0]:
        _check_configuration(None, [target, *(overrides or [])], json)
    elif target in presets() or target.lower().endswith((".yaml", ".yml", ".json")) or is_run(target):
        _check_configuration(target, overrides or [], json)
    elif target.replace("-", "_").isidentifier() and target not in CATALOGUE:
        raise UserError(unknown("game or preset", target, [*CATALOGUE, *presets()]))
    elif overrides:
        raise UserError(
            f"a game's options follow a colon, as in {target.partition(':')[0]}:{','.join(overrides)}"
        )
    else:
        _check_game(target, node_budget, json)


def _check_configuration(source: str | None, overrides: list[str], json: bool) -> None:
    import yaml

    from configs.plan import read_plan

    plan = read_plan(source, overrides)
    config = plan.manifest().config
    if json:
        print_json({"out": plan.default_out(), "config": config})
    else:
        errors.print(f"no mistakes; it trains into {plan.default_out()}, with these settings:", style="dim")
        print(yaml.safe_dump(config, sort_keys=False), end="")


def _check_game(name: str, node_budget: int | None, json: bool) -> None:
    from games.check import check_game

    report = check_game(name, node_budget)
    if json:
        problems = [{"problem": found.problem, "moves": list(found.moves)} for found in report.problems]
        print_json({**vars(report), "problems": problems})
    elif report.problems:
        for found in report.problems:
            print(f"- {found.problem}\n  Moves: {format_moves(found.moves)}\n")
    else:
        _print_report(report)
    if report.problems:
        raise UserError(
            f"{report.name} has {len(report.problems)} kind{'s' * (len(report.problems) > 1)} of bug"
        )


def _print_report(report: "Report") -> None:
    from league.reports import percent

    looked = (
        "any position" if report.exhaustive else "the opening and in random games; the rest was not examined"
    )
    print(f"{report.summary}\nNo bugs in {looked}.")
    print(f"Speed: {report.games_per_second:,.0f} random games/s on one core")
    title = "First-player advantage" if report.players == 2 else "Mean score"
    margin = "" if report.random_margin is None else f" ± {report.random_margin:.2g}"
    shares = zip(("wins", "draws", "loses"), report.random_outcomes or (), strict=False)
    outcomes = ", ".join(f"{verb} {percent(share)}" for verb, share in shares)
    print(
        f"{title}: {round(report.random_payoff or 0, 11) + 0.0:+.4g}{margin} in random play"
        + (outcomes and f" ({outcomes})")
    )
    if report.perfect_payoff is not None:
        print(f"{title}: {round(report.perfect_payoff, 11) + 0.0:+.4g} in perfect play")
