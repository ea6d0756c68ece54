"""The start with its board turned or flipped, which play may never reach.

It is made by moving the cells within the start's text form, or else within the state itself. That is only
safe where one place stands for each cell and nothing else depends on the position, as random games show.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from games.backends.describe import describe
from games.errors import UserError
from games.game import Array, Game, States
from games.spec import across_planes, grid_symmetries
from games.validation.random_games import Played, random_games

_GAMES = 32


def turned_starts(game: Game) -> Iterator[tuple[States, Array]]:
    """States [1] in which the first mover is to move, each with its observation."""
    if not game.board_shape:
        return
    games, start = random_games(game, _GAMES), game.start(1)
    forms = [(game.spec.to_text, game.from_text)] if game.spec.to_text else []
    for write, read in (*forms, (lambda state: state, game.state_from)):
        places = _places_of_cells(game, games, write)
        planes, rest = divmod(len(places), math.prod(game.board_shape[1:]))
        if rest or not planes:
            continue
        [whole] = game.map_states(write, start)
        for cells in across_planes(grid_symmetries(*game.board_shape[1:]), planes):
            leaves = _leaves(whole)
            order = np.arange(len(leaves))
            order[places] = places[cells]
            with suppress(UserError):  # it was no position
                turned = read(_rebuilt(whole, (leaves[place] for place in order)))
                if game.turn(turned)[0] == game.turn(start)[0]:
                    yield turned, game.observe(turned)[0]


def _places_of_cells(game: Game, games: list[Played], write: Callable[[Any], Any]) -> Array:
    """The leaves that differ between games after as many moves, with the same player to move."""
    peers = defaultdict(list)
    for played in games:
        written = game.map_states(
            lambda state: list(map(describe, _leaves(write(state)))), played.states[:-1]
        )
        for ply, (turn, leaves) in enumerate(zip(game.turn(played.states).tolist(), written, strict=False)):
            peers[ply, turn].append(leaves)
    if len({len(leaves) for group in peers.values() for leaves in group}) != 1:
        return np.zeros(0, int)
    return np.flatnonzero(
        np.any([(np.array(group) != group[0]).any(axis=0) for group in peers.values()], axis=0)
    )


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    if isinstance(value, tuple | list):
        return [leaf for part in value for leaf in _leaves(part)]
    return list(value) if isinstance(value, str) else [value]


def _rebuilt(like: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(like, np.ndarray):
        return np.fromiter(leaves, like.dtype, like.size).reshape(like.shape)
    if isinstance(like, tuple | list):
        return getattr(like, "_make", type(like))([_rebuilt(part, leaves) for part in like])
    return "".join(str(next(leaves)) for _ in like) if isinstance(like, str) else next(leaves)
