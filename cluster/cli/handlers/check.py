"""`selfplay check`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml

from cluster.cli.output.terminal import errors, print_json
from configs.documents import presets
from configs.plan import is_run
from configs.sizing import plan_run
from games.builtin import CATALOGUE
from games.check import Report, check_game
from games.errors import RulesError, UserError, format_moves, unknown
from games.loading import load_rules
from league.reporting.formatting import NO_GUARANTEE, percent, seats_text


def run_check(target: str, overrides: list[str] | None, node_budget: int | None, json: bool) -> None:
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
    plan, out = plan_run(source, overrides)
    config = plan.manifest().config
    if json:
        print_json({"out": out, "config": config})
    else:
        errors.print(f"no mistakes; it trains into {out}, with these settings:", style="dim")
        print(yaml.safe_dump(config, sort_keys=False), end="")


def _check_game(name: str, node_budget: int | None, json: bool) -> None:
    report = check_game(name, node_budget)
    if json:
        print_json(
            {**vars(report), "problems": _as_json(report.problems), "warnings": _as_json(report.warnings)}
        )
    else:
        for found in report.problems:
            print(f"- {found.problem}\n  {_moves(name, found.moves)}\n")
        if not report.problems:
            _print_report(report)
        for found in report.warnings:
            print(f"Warning: {found.problem}" + (f"\n  {_moves(name, found.moves)}" if found.moves else ""))
    if report.problems:
        raise UserError(
            f"{report.name} has {len(report.problems)} kind{'s' * (len(report.problems) > 1)} of bug"
        )


def _as_json(findings: list[RulesError]) -> list[dict[str, Any]]:
    return [{"problem": found.problem, "moves": list(found.moves)} for found in findings]


def _moves(game: str, moves: Sequence[int]) -> str:
    return f"Moves: {format_moves(moves)}{_by_name(game, moves)}"


def _by_name(game: str, moves: Sequence[int]) -> str:
    """Rules with bugs may be unable to name them."""
    with suppress(UserError):
        if (names := load_rules(game).format_line(moves)) != format_moves(moves):
            return f" ({names})"
    return ""


def _coverage(report: Report) -> str:
    if report.unexamined:
        return f"Random games ran without an error. Nothing else was checked, because {report.unexamined}."
    if report.exhaustive:
        return "No bugs in any position."
    if not report.examined_positions:
        return "No bugs in random games; the rest was not examined."
    return (
        f"No bugs in {report.examined_positions:,} positions, from the opening and {report.examined_games:,} "
        "whole games; the rest was not examined."
    )


def _print_report(report: Report) -> None:
    print(f"{report.summary}\n{_coverage(report)}")
    if report.verified:
        print(f"Its spec held in random games: {', '.join(report.verified)}")
    for claim in report.unverified:
        print(f"Not tested: {claim}.")
    print(f"Speed: {report.games_per_second:,.0f} random games/s on one core")
    (_print_sides if report.teams else _print_first_seat)(report)


def _print_sides(report: Report) -> None:
    assert report.teams and report.random_payoffs
    capped = (
        "" if report.random_capped is None else f" ({percent(report.random_capped)} reach the move limit)"
    )
    print(f"Mean payoffs in {_sample(report)}{capped}:")
    for team in report.teams:
        margin = _margin(report.random_margins[team[0]] if report.random_margins else None)
        side = f"{seats_text(team)} {'seats, a team' if len(team) > 1 else 'seat'}"
        print(f"  {side}: {report.random_payoffs[team[0]]:+.4g}{margin}")
    if report.random_nash_conv is not None:
        print(f"NashConv of random play: {report.random_nash_conv:.6g}. {NO_GUARANTEE}")


def _margin(margin: float | None) -> str:
    return "" if margin is None else f" ± {float(f'{margin:.2g}'):g}"


def _sample(report: Report) -> str:
    return f"{report.random_games:,} random games" if report.random_games else "random play"


def _print_first_seat(report: Report) -> None:
    margin = _margin(report.random_margin)
    shares = zip(("wins", "draws", "loses"), report.random_outcomes or (), strict=False)
    outcomes = ", ".join(f"{verb} {percent(share)}" for verb, share in shares)
    if report.random_capped is not None:
        outcomes += "; " * bool(outcomes) + f"{percent(report.random_capped)} reach the move limit"
    payoff = _payoff(report, report.random_payoff or 0, margin)
    print(f"{payoff} in {_sample(report)}" + (outcomes and f" ({outcomes})"))
    if report.perfect_payoff is not None:
        print(f"{_payoff(report, report.perfect_payoff)} in perfect play")


def _payoff(report: Report, payoff: float, margin: str = "") -> str:
    payoff = round(payoff, 11) + 0.0
    if report.payoff_sum:
        return f"The first player gets {payoff:.6g}{margin} of the {report.payoff_sum:g}"
    return f"{'First-player advantage' if report.players == 2 else 'Mean score'}: {payoff:+.4g}{margin}"
