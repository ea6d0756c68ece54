"""`selfplay export`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.terminal import BudgetOption, GameOption, PlayerArgument, errors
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
    game: GameOption = None,
    node_budget: BudgetOption = None,
) -> None:
    """Write a player for use elsewhere, with its input encoding and test vectors."""
    import json
    import sys
    from contextlib import redirect_stdout

    from league.export.networks import onnx_file
    from league.export.tables import table_document
    from league.players import load_players
    from league.run import belongs_to_run
    from league.store import locate_file

    format = _format(format, out)
    place = None if out is None else locate_file(out)
    if place and belongs_to_run(*place):
        raise UserError(f"{out} belongs to a run; choose another --out")
    with redirect_stdout(sys.stderr):  # what a user's game prints is no part of the document
        loaded, _, [entrant] = load_players([player], game, node_budget)
        if format is Format.ONNX:
            data = onnx_file(loaded, entrant)
        else:
            data = json.dumps(table_document(loaded, entrant), allow_nan=False).encode()
    if place is None:
        return print(data.decode())
    folder, name = place
    folder.write(name, data)
    return errors.print(f"wrote {entrant.name} to {out} ({len(data):,} bytes)")


def _format(asked: Format | None, out: str | None) -> Format:
    implied = next((each for each in Format if (out or "").lower().endswith(f".{each}")), None)
    if asked and implied and asked is not implied:
        raise UserError(f"--format {asked} does not go with a file called {out}; change one of them")
    if asked is Format.ONNX and out is None:
        raise UserError("ONNX is not text, so name a file: --out player.onnx")
    return asked or implied or Format.JSON
