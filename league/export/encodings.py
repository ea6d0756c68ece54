"""How a game's positions and actions are written down, in words that are enough to write an encoder from."""

import ast
import inspect
from typing import Any, NamedTuple

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.backends.native import Native
from games.backends.openspiel.rules import PerfectRecallWrapper
from games.builtin.mnk import MnkGame
from games.builtin.twenty_forty_eight import EXPONENTS
from games.compilation.compiled import Compiled, source_of
from games.game import Game
from games.plugins.user_code import UserCode

_CELLS = "Cells are numbered row by row from the top left."
_POKER = "Chance deals the first seat's card, then the second's"

_WRITTEN = (  # what `games.backends.describe` does
    "a string as it is, and anything else in Python's notation, but with a list or an array as a tuple, "
    "(1, 'a'); a named tuple without its fields' names, Board(3, 0); a dataclass or other object with its "
    "fields in alphabetical order, State(board=(0, 1), turn=0); an enum as its name; and the items of a set "
    "or a dict sorted as text, {10, 9}"
)


class Encoding(NamedTuple):
    """Everything counts from 0, and the mover is the player who is to move."""

    actions: str
    key: str
    inputs: list[tuple[int, str]]  # runs of a network's input, in order: how many numbers, and what they are
    words: str = ""  # what the hash of a native game is taken of


def describe_actions(game: Game) -> str:
    return _encoding(game).actions


def describe_key(game: Game) -> dict[str, Any]:
    return {"key": _encoding(game).key, "source": _method(game, "information") or _method(game, "describe")}


def describe_hash(game: Game) -> str:
    if not isinstance(source_of(game), Native):
        return (
            "BLAKE2b, with a digest of 8 bytes, of the UTF-8 text SEAT|KEY, read as a little-endian number. "
            "Write it as 16 hexadecimal digits."
        )
    return (
        f"Take these 64-bit words: {_encoding(game).words}. Start with h = 0, and for each word, "
        "modulo 2^64: h = (h xor word) + 0x9E3779B97F4A7C15; h = (h xor h >> 30) * 0xBF58476D1CE4E5B9; "
        "h = (h xor h >> 27) * 0x94D049BB133111EB; h = h xor h >> 31. Write h as 16 hexadecimal digits."
    )


def describe_observation(game: Game) -> dict[str, Any]:
    if isinstance(game, Compiled) and not game.source.observation_size:
        nodes = game.tree.node
        states = [
            list(pair)
            for pair in zip(game.turn(nodes).tolist(), game.information_state_strings(nodes), strict=True)
        ]
        meaning = "1 at the place that the mover's [seat, key] has in `states`"
        fields = [{"start": 0, "size": len(states), "meaning": meaning}]
        return {"size": len(states), "fields": fields, "states": states, **describe_key(game)}
    fields, start = [], 0
    for size, meaning in _encoding(game).inputs:
        fields.append({"start": start, "size": size, "meaning": meaning})
        start += size
    return {"size": game.observation_size, "fields": fields, "source": _method(game, "observe")}


def _encoding(game: Game) -> Encoding:
    source = source_of(game)
    if isinstance(source, MnkGame):
        return _lines(source)
    if isinstance(source, Fast):
        return _fast(source)
    if UserCode.is_reference(game.name):
        return _users(game)
    rules = source.rules if isinstance(source, Interpreted) else source
    return _FAMILIES[game.name.partition(":")[0]](rules, game)


def _method(game: Game, name: str) -> str | None:
    """The source of one method of a user's game; the rest of their file stays their own."""
    text = game.identity.source
    if text is None or not UserCode.is_reference(game.name):
        return None
    code = UserCode.read(game.name, text)
    found = [
        ast.unparse(method)
        for cls in ast.walk(ast.parse(code.class_source()))
        if isinstance(cls, ast.ClassDef) and cls.name == code.name
        for method in cls.body
        if isinstance(method, ast.FunctionDef) and method.name == name
    ]
    return "\n\n".join(found) or None


def _users(game: Game) -> Encoding:
    source = source_of(game)
    rules = source.rules if isinstance(source, Interpreted) else source
    told = "information(state, seat)" if hasattr(rules, "information") else "the state"
    key = f"{told}: {_WRITTEN}"
    if not hasattr(rules, "information") and hasattr(rules, "describe"):
        key = "describe(state)"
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
    seen = " ".join(str(inspect.getdoc(rules)).split()) if ours else "what the rules' observe() gives"
    return Encoding(
        listed or f"as the rules of {game.name} number them",
        key + ", then the number of moves so far in brackets" * bool(limited and not game.hidden),
        [(game.observation_size, seen)],
        f"{array} as little-endian {np.dtype(rules.dtype)}, padded with zeros to whole words; "
        f"then 0; then {status}",
    )


def _stones(cells: int) -> list[tuple[int, str]]:
    return [
        (cells, f"for each cell, 1 if it holds a stone of {whose}. {_CELLS}")
        for whose in ("the mover's", "the opponent's")
    ]


def _lines(game: MnkGame) -> Encoding:
    board = f"The board has {game.rows} rows and {game.columns} columns."
    drop = (
        "action n drops a stone into column n, counted from the left, where it falls towards the bottom row"
    )
    return Encoding(
        f"{drop}. {board}" if game.gravity else f"action n takes cell n. {_CELLS} {board}",
        "the rows from the top, joined by /, with x for the first seat, o for the second and . where empty",
        _stones(game.rows * game.columns),
        f"{-(-game.rows * game.columns // 64)} for the first seat's stones, as many for the second's, then "
        "the mover's seat. Cell c, counted row by row from the top left, is bit c % 64 of word c // 64",
    )


def _tic_tac_toe(rules: Any, game: Game) -> Encoding:
    key = "the nine cells in order, with x for the first seat, o for the second and . where empty"
    return Encoding(f"action n takes cell n. {_CELLS}", key, _stones(9))


def _twenty_forty_eight(rules: Any, game: Game) -> Encoding:
    tiles = ["is empty", *(f"holds a {1 << exponent}" for exponent in range(1, EXPONENTS))]
    return Encoding(
        "0 up, 1 right, 2 down, 3 left. The chance outcome 2c puts a 2 in cell c, and 2c + 1 a 4",
        "the rows from the top, joined by /, each as its tiles joined by spaces, with . where empty",
        [(16, f"for each cell, 1 if it {tile}. {_CELLS}") for tile in tiles],
        "two, little-endian, from a byte for each cell, row by row: log2 of its tile, or 0 where empty",
    )


def _kuhn(rules: Any, game: Game) -> Encoding:
    return Encoding(
        f"0 pass (p), 1 bet (b). {_POKER}: 0 J, 1 Q, 2 K",
        "the mover's card and, after a space, any actions so far, as in `Q pb`",
        [(3, "1 for the mover's card: J, Q, K"), (4, "1 for the actions so far: none, p, b, pb")],
    )


def _leduc(rules: Any, game: Game) -> Encoding:
    unfinished = "none, c, r, cr, rr, crr"
    return Encoding(
        f"0 fold (f), 1 call (c), 2 raise (r). {_POKER}, and later the public one: "
        "0 to 5 are Js, Jh, Qs, Qh, Ks, Kh",
        "the mover's card, any public card and any actions, joined by spaces, with / where the first round "
        "ended, as in `Js Kh rc/r`",
        [
            (3, "1 for the rank of the mover's card: J, Q, K"),
            (3, "1 for the rank of the public card, once there is one: J, Q, K"),
            (1, "1 if the two ranks are equal"),
            (11, f"1 for the first round's actions: {unfinished}, cc, rc, crc, rrc, crrc"),
            (6, f"1 for the second round's actions, once it has begun: {unfinished}"),
        ],
    )


def _liars_dice(rules: Any, game: Game) -> Encoding:
    dice, sides, bids = rules.dice, rules.sides, rules.liar
    return Encoding(
        f"(quantity - 1) * {sides} + face - 1 bids, and {bids} calls liar. Chance rolls face - 1 for each of "
        f"the first seat's {dice} dice, then for the second's",
        "the mover's faces, ascending and joined by +, then each bid as QUANTITYxFACE, joined by spaces",
        [
            (sides * dice, f"at (face - 1) * {dice} + n, 1 if the mover has more than n dice of that face"),
            (bids, "for each bid's action, 1 if the mover has made it"),
            (bids, "for each bid's action, 1 if the opponent has made it"),
            (bids, "1 for the action of the latest bid, if there is one"),
        ],
    )


def _goofspiel(rules: Any, game: Game) -> Encoding:
    cards = rules.cards
    rounds = [
        field
        for number in range(cards - 2)
        for field in (
            (cards, f"1 for the mover's action in round {number}, once that round is over"),
            (3, f"1 for the mover's result in round {number}, once that round is over: lost, tied, won"),
        )
    ]
    return Encoding(
        f"action n bids the card n + 1. Round r is for a prize of {cards} - r",
        "`start`, or for each round the mover's card and + (won), - (lost) or = (tied), joined by spaces",
        [
            (cards, "for each action, 1 if the mover still holds its card"),
            (1, f"the mover's prizes less the opponent's, divided by {cards}"),
            *rounds,
        ],
    )


def _oshi_zumo(rules: Any, game: Game) -> Encoding:
    return Encoding(
        "action n bids n coins",
        "the first seat's coins, the second's, and the first's pushes less the second's, as in `4 3 +0`",
        [
            (rules.coins, "at n, 1 if the mover has more than n coins"),
            (rules.coins, "at n, 1 if the opponent has more than n coins"),
            (2 * rules.size, f"at n, 1 if the mover's pushes less the opponent's exceed n - {rules.size}"),
        ],
    )


def _soccer(rules: Any, game: Game) -> Encoding:
    places = [
        (size, f"1 for the {whose} {axis}")
        for whose in ("mover's", "opponent's")
        for size, axis in ((4, "row, from the top"), (5, "column, from the left"))
    ]
    return Encoding(
        "0 up, 1 down, 2 left, 3 right, 4 stand. The first seat attacks the left goal",
        "the first seat as aROW,COLUMN and the second as bROW,COLUMN, with a capital for the one who has the "
        "ball, as in `A1,3 b2,1`",
        [*places, (1, "1 if the mover has the ball"), (1, "the mover's seat")],
    )


def _matrix(rules: Any, game: Game) -> Encoding:
    rows, columns = (", ".join(f"{n} {label}" for n, label in enumerate(side)) for side in rules.labels)
    return Encoding(f"first seat: {rows}; second seat: {columns}", "`start`", [(2, "1 for the mover's seat")])


def _openspiel(rules: Any, game: Game) -> Encoding:
    kind = "information-state tensor, or else its observation tensor" if game.hidden else "observation tensor"
    key = "OpenSpiel's information-state string, where the game has one"
    if isinstance(rules, PerfectRecallWrapper):
        key = "OpenSpiel's observation string, then a hash of the mover's actions and observations so far"
    return Encoding(
        "as OpenSpiel numbers them",
        f"{key}. The tests have examples",
        [(game.observation_size - 1, f"OpenSpiel's {kind}, for the mover"), (1, "the mover's seat")],
    )


_FAMILIES = {
    "tic_tac_toe": _tic_tac_toe,
    "2048": _twenty_forty_eight,
    "kuhn_poker": _kuhn,
    "leduc_poker": _leduc,
    "liars_dice": _liars_dice,
    "goofspiel": _goofspiel,
    "oshi_zumo": _oshi_zumo,
    "soccer": _soccer,
    "rock_paper_scissors": _matrix,
    "matrix": _matrix,
    "openspiel": _openspiel,
}
