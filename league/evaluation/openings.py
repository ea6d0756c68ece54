"""The random moves that start sampled games, without which greedy players would repeat one game."""

from functools import lru_cache

import numpy as np

from actors.players.transcripts import Line as Line
from actors.search.cost import chance_branches, typical_moves
from games.errors import UserError
from games.game import Game, States
from games.rules import TERMINAL

SHORTEST = 2  # moves, where a game has an opening at all
_DISTINCT = 0.95  # the share of a match's openings that should differ
_FEWEST, _MOST = 200, 5000  # openings that the length is chosen for


@lru_cache(maxsize=32)
def default_length(game: Game, games: int) -> int:
    """The fewest moves that give nearly every pair of games its own position, up to a third of a game.

    Smaller samples than the usual get the same length, so that they estimate the same score.
    """
    if game.side_count == 1 or game.hidden or game.simultaneous or typical_moves(game) <= SHORTEST:
        return 0  # hidden moves give variety already; and games that end in their opening make all equal
    count, longest = int(np.clip(games // 2, _FEWEST, _MOST)), max(SHORTEST, typical_moves(game) // 3)
    if chance_branches(game) * (1 - _DISTINCT) >= count:
        return SHORTEST  # luck alone makes nearly all games differ
    for length in range(SHORTEST, longest):
        states, _ = random_openings(game, count, length, np.random.default_rng(0))
        if len(np.unique(game.state_hashes(states))) >= _DISTINCT * count:
            return length
    return longest


def random_openings(
    game: Game, count: int, length: int, rng: np.random.Generator
) -> tuple[States, list[Line]]:
    """Positions after `length` of the players' moves, and all the moves that lead to them."""
    states, left = game.start(count), np.full(count, length)
    lines: list[Line] = [()] * count
    while len(rows := np.flatnonzero((left > 0) & (game.turn(states) != TERMINAL))):
        moves = game.random_moves(states[rows], rng)
        left[rows] -= game.turn(states[rows]) >= 0
        states[rows] = game.step(states[rows], moves)
        for row, move in zip(rows, moves.tolist(), strict=True):
            lines[row] += (move,)
    return states, lines


def check_length(game: Game, length: int, setting: str) -> None:
    """Games that end in their opening would make any two players look equal."""
    if length and length >= typical_moves(game):
        raise UserError(
            f"random games of {game.name} last about {typical_moves(game)} moves, so {setting} "
            "would leave the players little to play; use fewer"
        )
