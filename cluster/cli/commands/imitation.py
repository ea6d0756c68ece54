"""`selfplay imitate`."""

from pathlib import Path
from typing import Annotated

import typer

from cluster.cli.options import AddressOption, Arguments, Json, split_arguments
from games.errors import UserError

_GAMES = 10_000


def imitate(
    out: Annotated[str, typer.Option(metavar="FILE.safetensors", help="For `train start=FILE`.")],
    arguments: Arguments = None,
    teacher: Annotated[str | None, typer.Option(metavar="PLAYER", help="Imitate this player.")] = None,
    games: Annotated[
        int | None, typer.Option(min=2, max=1_000_000, help=f"That the teacher plays. Default: {_GAMES:,}.")
    ] = None,
    opening_moves: Annotated[
        int | None, typer.Option(min=0, help="The most random moves that start one. Default: half a game.")
    ] = None,
    records: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Imitate these recorded games.")
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Whose recorded moves. Repeatable. Default: all.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Passes over the moves. Default: 8, or more if few.")
    ] = None,
    learning_rate: Annotated[float, typer.Option(help="At the first step; it falls to 0.")] = 4e-3,
    symmetries: Annotated[bool, typer.Option(help="Also learn from turned and flipped boards.")] = True,
    address: AddressOption = None,
    json: Json = False,
) -> None:
    """Train a learner's network to imitate a player or recorded games, as a start for `train`."""
    if (teacher is None) == (records is None):
        raise UserError("name one thing to imitate: --teacher PLAYER or --records FILE")
    if records and (games or opening_moves is not None or address):
        raise UserError(
            "--records plays no games, so it does not go with --games, --opening-moves or --address"
        )
    if player and not records:
        raise UserError("--player picks whose moves to learn from --records; a --teacher plays every seat")
    if not out.lower().endswith(".safetensors"):
        raise UserError(f"--out names a member's file, which ends in .safetensors, and {out!r} does not")
    if not 0 < learning_rate <= 1:
        raise UserError(f"--learning-rate is above 0 and at most 1, such as 0.004, not {learning_rate:g}")

    from cluster.cli.handlers.imitation import Records, Teacher, run_imitation
    from cluster.imitation import FitSettings

    model = (
        Records(records, player or [])
        if records
        else Teacher(str(teacher), games or _GAMES, opening_moves, address)
    )
    run_imitation(
        *split_arguments(arguments), model, FitSettings(epochs, learning_rate, symmetries), out, json
    )
