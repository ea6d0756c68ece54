"""Random games with every state kept, for checks to look through."""

from typing import NamedTuple

import numpy as np

from games.game import Array, Game, States
from games.rules import TERMINAL


class Played(NamedTuple):
    states: States  # [moves + 1] from the start to the end
    moves: Array


def random_games(game: Game, count: int) -> list[Played]:
    """The same ones every time."""
    rng, states, live, plies = np.random.default_rng(0), game.start(count), np.arange(count), []
    while len(live):
        going, moves = game.turn(states) != TERMINAL, np.full(len(live), -1)
        moves[going] = game.random_moves(states[going], rng)
        plies.append((live, states, moves))
        states, live = game.step(states[going], moves[going]), live[going]
    owners, states, moves = map(np.concatenate, zip(*plies, strict=True))
    return [Played(states[owners == index], moves[owners == index][:-1]) for index in range(count)]
