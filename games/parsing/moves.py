"""Moves as people type them."""

import operator
import re
from collections.abc import Iterable, Mapping

import numpy as np

from games.errors import UserError, format_moves
from games.game import Game, States
from games.notation import WRAPPERS

_SEPARATORS = " ,;"
_WORD = re.compile(rf"[^{_SEPARATORS}{re.escape(WRAPPERS)}]+")
_INSIDE_A_WORD = re.compile(r"\d\d|[^\W\d]{2}")  # so `f5d6` is two moves, but `a10` is never `a1` and 0


def parse_moves(text: str, game: Game, start: States | None = None) -> list[int]:
    """`3,3,4` or `3 3 4`, or `334` in a game of at most ten actions. Nothing, or `-`, is the start.

    Names may stand for any of the numbers, as in `f5,d6` or `f5d6`.
    """
    bare, first = text.strip().strip(WRAPPERS).strip(), game.start(1) if start is None else start
    if bare in ("", "-"):
        return []
    if not re.fullmatch(r"[0-9]+([\s,;]+[0-9]+)*[,;]?", bare):
        if game.spec.action_names or game.spec.move_name:
            return _by_name(" ".join(text.split()), game, first)
        raise UserError(f"{text.strip()!r} is not a list of moves; write action numbers, as in 3,3,4")
    if not bare.isdigit() or game.actions > 10:
        return [int(move) for move in re.findall(r"\d+", bare)]
    digits = [int(digit) for digit in bare]
    # However few the actions, chance may open with an outcome of several digits, such as a card.
    if len(bare) == 1 or bare not in map(str, game.moves(first).moves.tolist()):
        return digits
    try:
        game.replay(digits, first)
    except UserError:
        return [int(bare)]
    raise UserError(f"{bare!r} could be one move or {len(bare)}; write '{bare},' or '{format_moves(digits)}'")


def read_moves(moves: Iterable[int | str] | str, game: Game, start: States | None = None) -> list[int]:
    """Text, or a list of numbers and names."""
    if isinstance(moves, str):
        return parse_moves(moves, game, start)
    try:
        listed = [move if isinstance(move, str) else operator.index(move) for move in moves]
    except TypeError:
        raise UserError(
            f"moves are a list of action numbers or names, as in [3, 3, 4], not {moves!r}"
        ) from None
    state, line = game.start(1) if start is None else start, list[int]()
    if not any(isinstance(move, str) for move in listed):
        return list(map(int, listed))
    for typed in map(str, listed):
        if (move := parse_move(typed, game.legal_names(state))) is None:
            raise game.illegal(typed, line, start)
        line.append(move)
        state = game.step(state, np.array([move]))
    return line


def parse_move(text: str, legal: Mapping[int, str]) -> int | None:
    """The one of `Game.legal_names` that is typed, by name or by number."""
    typed = " ".join(text.split())
    move, length = _leading_move(typed, legal)
    return move if move in legal and length == len(typed) else None


def _by_name(text: str, game: Game, start: States) -> list[int]:
    """A name may hold anything, even commas, so each is looked for among those of its own position."""
    state, moves = start, list[int]()
    while text := text.lstrip(_SEPARATORS):
        legal = game.legal_names(state)
        illegal_too = dict(enumerate(game.spec.action_names or ())) if game.turn(state)[0] >= 0 else {}
        move, length = _leading_move(text, illegal_too | legal)
        if move is None and text[0] in WRAPPERS:
            text = text[1:]
            continue
        if move is None or move not in legal:
            raise game.illegal(text[:length] or _WORD.findall(text)[0], moves, start)
        moves.append(move)
        state, text = game.step(state, np.array([move])), text[length:]
    return moves


def _leading_move(text: str, names: Mapping[int, str]) -> tuple[int | None, int]:
    """The move with the longest name that begins the text, or else the number that does, and its length.

    Case matters only where it tells names apart, as in chess's `bxc3` and `Bxc3`.
    """
    found = {
        move: name
        for move, name in names.items()
        if text[: len(name)].casefold() == name.casefold()
        and not (name.isdecimal() or _INSIDE_A_WORD.match(text, len(name) - 1))
    }
    length = max(map(len, found.values()), default=0)
    longest = [move for move, name in found.items() if len(name) == length]
    if len(longest) > 1:
        longest = [move for move in longest if text.startswith(found[move])]
    if longest:
        return longest[0], length
    word = _WORD.match(text)
    if word and re.fullmatch(r"[0-9]{1,18}", word[0]):
        return int(word[0]), word.end()
    return None, length
