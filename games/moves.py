"""Moves as people type them."""

import re

from games.errors import UserError
from games.game import Game


def parse_moves(text: str, game: Game) -> list[int]:
    """`3,3,4` or `3 3 4`, or `334` in a game of at most ten actions. Nothing, or `-`, is the start."""
    bare = text.strip().strip("\ufeff\"'[]()").strip()
    if bare in ("", "-"):
        return []
    if not re.fullmatch(r"[0-9]+([\s,;]+[0-9]+)*[,;]?", bare):
        raise UserError(f"{text.strip()!r} is not a list of moves; write action numbers, as in 3,3,4")
    return [
        int(move) for move in (bare if bare.isdigit() and game.actions <= 10 else re.findall(r"\d+", bare))
    ]
