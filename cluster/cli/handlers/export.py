"""`selfplay export`."""

import json
import sys
from contextlib import redirect_stdout

from cluster.cli.output.terminal import errors
from games.errors import UserError
from league.export.networks import onnx_file
from league.export.tables import table_document
from league.players import load_players
from league.storage.locations import locate_file
from league.storage.run import belongs_to_run


def run_export(
    player: str, game: str | None, node_budget: int | None, out: str | None, onnx: bool, value: bool = False
) -> None:
    place = None if out is None else locate_file(out)
    if place and belongs_to_run(*place):
        raise UserError(f"{out} belongs to a run; choose another --out")
    with redirect_stdout(sys.stderr):  # what a user's game prints is no part of the document
        loaded, _, [entrant] = load_players([player], game, node_budget)
        if onnx:
            data = onnx_file(loaded, entrant, value)
        else:
            data = json.dumps(table_document(loaded, entrant), allow_nan=False).encode()
    if place is None:
        return print(data.decode())
    folder, name = place
    folder.write(name, data)
    return errors.print(f"wrote {entrant.name} to {out} ({len(data):,} bytes)")
