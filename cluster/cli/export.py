"""`selfplay export`."""

from enum import StrEnum
from typing import Annotated

import typer

from cluster.cli.terminal import BudgetOption, GameOption, PlayerArgument, errors, print_json
from games.errors import UserError


class Format(StrEnum):
    JSON = "json"


def export(
    player: PlayerArgument,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    format: Format = Format.JSON,
    game: GameOption = None,
    node_budget: BudgetOption = None,
) -> None:
    """Write a player's policy for use elsewhere."""
    import json

    from league.export import policy_document
    from league.players import load_players
    from league.run import belongs_to_run
    from league.store import locate_file

    field = load_players([player], game, node_budget)
    document = policy_document(field.game, field.entrants[0])
    if out is None:
        return print_json(document)
    folder, name = locate_file(out)
    if belongs_to_run(folder, name):
        raise UserError(f"{out} belongs to a run; choose another --out")
    folder.write(name, json.dumps(document).encode())
    errors.print(f"wrote {sum(map(len, document['policy'])):,} information states to {out}")
    return None
