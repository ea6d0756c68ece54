"""`selfplay list` and `selfplay check`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.options import BudgetOption, Json
from cluster.cli.output.terminal import print_json, print_table
from games.builtin import CATALOGUE


class Kind(StrEnum):
    PRESETS = "presets"
    GAMES = "games"
    LEARNERS = "learners"
    BASELINES = "baselines"


def list_(
    kind: Annotated[Kind | None, typer.Argument(show_default=False)] = None, json: Json = False
) -> None:
    """The presets, games, learners and baselines."""
    from actors.opponents.baselines import BASELINES
    from configs.documents import presets
    from learners.catalogue import LEARNERS

    everything = {
        Kind.PRESETS: presets(),
        Kind.GAMES: {name: entry.summary for name, entry in CATALOGUE.items()},
        Kind.LEARNERS: {name: entry.summary for name, entry in LEARNERS.items()},
        Kind.BASELINES: {name: entry.summary for name, entry in BASELINES.items()}
        | {"gtp:COMMAND": "an outside engine that speaks the Go Text Protocol"},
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
        if title is Kind.GAMES:
            print("Other games are named openspiel:GAME, pettingzoo:ENVIRONMENT or FILE.py:Class.")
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
    from cluster.cli.handlers.check import run_check

    run_check(target, overrides, node_budget, json)
