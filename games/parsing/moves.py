"""Moves as people type them."""

import re

from games.errors import UserError, format_moves
from games.game import Game


def parse_moves(text: str, game: Game) -> list[int]:
    """`3,3,4` or `3 3 4`, or `334` in a game of at most ten actions. Nothing, or `-`, is the start."""
    bare = text.strip().strip("\ufeff\"'[]()").strip()
    if bare in ("", "-"):
        return []
    if not re.fullmatch(r"[0-9]+([\s,;]+[0-9]+)*[,;]?", bare):
        raise UserError(f"{text.strip()!r} is not a list of moves; write action numbers, as in 3,3,4")
    if not bare.isdigit() or game.actions > 10:
        return [int(move) for move in re.findall(r"\d+", bare)]
    digits = [int(digit) for digit in bare]
    # However few the actions, chance may open with an outcome of several digits, such as a card.
    if len(bare) == 1 or bare not in map(str, game.moves(game.start(1)).moves.tolist()):
        return digits
    try:
        game.replay(digits)
    except UserError:
        return [int(bare)]
    raise UserError(f"{bare!r} could be one move or {len(bare)}; write '{bare},' or '{format_moves(digits)}'")
