"""`selfplay export`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.options import BudgetOption, GameOption, PlayerArgument
from games.errors import UserError


class Format(StrEnum):
    JSON = "json"
    ONNX = "onnx"


def export(
    player: PlayerArgument,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    format: Annotated[
        Format | None, typer.Option(help="json for a table, onnx for a network. Default: the file's suffix.")
    ] = None,
    value: Annotated[
        bool,
        typer.Option("--value", help="Give ONNX an AlphaZero member's logits and value without search too."),
    ] = False,
    game: GameOption = None,
    node_budget: BudgetOption = None,
) -> None:
    """Write a player for use elsewhere, with its input encoding and test vectors."""
    from cluster.cli.handlers.export import run_export

    onnx = _format(format, out) is Format.ONNX
    if value and not onnx:
        raise UserError("--value adds outputs to an ONNX file, so name one: --out player.onnx")
    run_export(player, game, node_budget, out, onnx, value)


def _format(asked: Format | None, out: str | None) -> Format:
    implied = next((each for each in Format if (out or "").lower().endswith(f".{each}")), None)
    if asked and implied and asked is not implied:
        raise UserError(f"--format {asked} does not go with a file called {out}; change one of them")
    if asked is Format.ONNX and out is None:
        raise UserError("ONNX is not text, so name a file: --out player.onnx")
    return asked or implied or Format.JSON
