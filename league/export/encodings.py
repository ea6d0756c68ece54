"""How a game's positions and actions are written down, in words that are enough to write an encoder from."""

import inspect
from collections import Counter
from typing import Any

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.backends.native import Native
from games.backends.openspiel.rules import OpenSpiel, PerfectRecallWrapper
from games.compilation.compiled import Compiled, source_of
from games.encoding import Encoding
from games.errors import UserError
from games.game import Game
from games.plugins.user_code import UserCode
from league.export.quoting import quote

_WRITTEN = (  # what `games.backends.describe` does
    "a string as it is, and anything else in Python's notation, but with a list or an array as a tuple, "
    "(1, 'a'); a named tuple without its fields' names, Board(3, 0); a dataclass or other object with its "
    "fields in alphabetical order, State(board=(0, 1), turn=0); an enum as its name; and the items of a set "
    "or a dict sorted as text, {10, 9}"
)
_CLOCK = ", then a space and the number of moves so far in brackets"  # under a move limit


def describe_actions(game: Game) -> str:
    return _encoding(game).actions


def describe_key(game: Game) -> dict[str, Any]:
    return {"key": _encoding(game).key, **quote(game, "information", "describe")}


def describe_hash(game: Game) -> str:
    if not (isinstance(source_of(game), Native) or game.forward_only):
        return (
            "BLAKE2b, with a digest of 8 bytes, of the UTF-8 text SEAT|KEY, read as a little-endian number. "
            "Write it as 16 hexadecimal digits."
        )
    return (
        f"Take these 64-bit words: {_encoding(game).words}. Start with h = 0, and for each word, "
        "modulo 2^64: h = (h xor word) + 0x9E3779B97F4A7C15; h = (h xor h >> 30) * 0xBF58476D1CE4E5B9; "
        "h = (h xor h >> 27) * 0x94D049BB133111EB; h = h xor h >> 31. Write h as 16 hexadecimal digits."
    )


def seats_and_keys(game: Compiled) -> list[tuple[int, str]]:
    """Of each information state. A text form may leave out too much to tell them apart."""
    nodes = game.tree.node
    pairs = list(zip(game.turn(nodes).tolist(), game.information_state_strings(nodes), strict=True))
    for (_, key), count in Counter(pairs).most_common(1):
        if count > 1:
            raise UserError(
                f"{count} different positions of {game.name} are all written {key!r}, so an export could not "
                "tell them apart; make `to_text` write the whole state, or leave it out of the spec"
            )
    return pairs


def describe_observation(game: Game) -> dict[str, Any]:
    if isinstance(game, Compiled) and not game.source.observation_size:
        states = list(map(list, seats_and_keys(game)))
        meaning = "1 at the place that the mover's [seat, key] has in `states`"
        fields = [{"start": 0, "size": len(states), "meaning": meaning}]
        return {"size": len(states), "fields": fields, "states": states, **describe_key(game)}
    fields, start = [], 0
    for size, meaning in _encoding(game).inputs:
        fields.append({"start": start, "size": size, "meaning": meaning})
        start += size
    return {"size": game.observation_size, "fields": fields, **quote(game, "observe")}


def _encoding(game: Game) -> Encoding:
    source = source_of(game)
    if isinstance(source, Fast):
        return _fast(source)
    if UserCode.is_reference(game.name) and not game.forward_only:
        return _users(game)
    rules: Any = source.rules if isinstance(source, Interpreted) else source
    return _openspiel(rules, game) if isinstance(rules, OpenSpiel) else rules.encoding()


def _users(game: Game) -> Encoding:
    source = source_of(game)
    rules = source.rules if isinstance(source, Interpreted) else source
    told = "information(state, seat)" if hasattr(rules, "information") else "the state"
    key = f"{told}: {_WRITTEN}"
    if not hasattr(rules, "information") and hasattr(rules, "describe"):
        key = "describe(state)"
    if not hasattr(rules, "information") and game.spec.max_moves:
        key += _CLOCK
    return Encoding(
        f"as the rules of {game.name} number them",
        f"{key}. The tests have examples",
        [(game.observation_size, "what the rules' observe(state, seat) gives, flattened row by row")],
    )


def _fast(game: Fast) -> Encoding:
    rules, names, limited = game.rules, game.spec.action_names, game.spec.max_moves
    listed = ", ".join(f"{action} {name}" for action, name in enumerate(names or ()))
    array = "what information() gives" if game.hidden else "the state"
    key = (
        "the position's text form" if game.spec.to_text and not game.hidden else f"{array}, joined by spaces"
    )
    status = (
        "the mover's seat"
        if game.hidden
        else "3 + the mover's seat" + " + 65536 * moves so far" * bool(limited)
    )
    ours = not UserCode.is_reference(game.name)  # and so its docstring describes its observation
    told = inspect.getdoc(type(rules))  # the class's, which may be inherited
    seen = " ".join(str(told).split()) if ours else "It is what the rules' observe() gives."
    if board := game.spec.board:
        seen = f"{board[0]} planes of {board[1]}×{board[2]} cells come first, each row by row. {seen}"
    return Encoding(
        listed or f"as the rules of {game.name} number them",
        f"{key}{_CLOCK * bool(limited and not game.hidden)}. The tests have examples",
        [(game.observation_size, seen)],
        f"{array} as little-endian {np.dtype(rules.dtype)}, padded with zeros to whole words; "
        f"then 0; then {status}",
    )


def _openspiel(rules: OpenSpiel, game: Game) -> Encoding:
    recall = rules.observer and rules.observer.recall
    kind, flags = "information-state tensor" if recall else "observation tensor", game.players - 1
    seat = "the mover's seat" if flags == 1 else "for each seat but the first, 1 if it is the mover's"
    key = "OpenSpiel's information-state string, where the game has one"
    if isinstance(rules, PerfectRecallWrapper):
        key = "OpenSpiel's observation string, then a hash of the mover's actions and observations so far"
    return Encoding(
        "as OpenSpiel numbers them",
        f"{key}. The tests have examples",
        [
            (game.observation_size - flags, f"OpenSpiel's {kind}, for the mover"),
            *[(flags, seat)] * bool(flags),
        ],
    )
