"""Roughly what a position of some rules costs, so that a check can fit its work to a few seconds.

The estimate counts lines of Python and sizes, never time, so every run examines the same positions.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from games.backends.describe import describe
from games.backends.interpreted import Interpreted
from games.errors import RulesError
from games.game import Game
from games.validation.random_games import random_games

_POSITIONS = 16
_CHEAPEST = 6e-5  # seconds for a position of trivial rules
_PER_LINE, _PER_NUMBER, _PER_CHARACTER = 3.5e-8, 5e-8, 1e-7


class Effort(NamedTuple):
    share: float = 1.0  # of the work that trivial rules would get
    length: int = 1  # of one random game, in moves

    def of(self, work: int, least: int = 1) -> int:
        return max(round(self.share * work), least)

    def games(self, moves: int, least: int, most: int) -> int:
        """How many games have this share of so many moves."""
        return int(np.clip(self.of(moves) // self.length, least, most))


def estimate_effort(game: Game) -> Effort:
    """Give it rules of their own, since a bug may spoil them. Bugs are left for the audit to explain."""
    assert isinstance(game, Interpreted)
    try:
        [played] = random_games(game, 1)
        if not (length := len(played.moves)):
            return Effort()
        rows = np.linspace(0, length - 1, _POSITIONS).astype(int)
        states = played.states[rows]
        observed = states[(game.turn(states) >= 0) & hasattr(game.rules, "observe")]
        lines = _count_lines(
            lambda: (game.moves(states), game.step(states, played.moves[rows]), game.observe(observed))
        )
        characters = sum(map(len, game.map_states(describe, states)))
    except RulesError:
        return Effort()
    seconds = (_PER_LINE * lines + _PER_CHARACTER * characters) / _POSITIONS
    return Effort(_CHEAPEST / (_CHEAPEST + seconds + _PER_NUMBER * game.observation_size), length)


def _count_lines(work: Callable[[], object]) -> int:
    count, previous = 0, sys.gettrace()

    def trace(*_: object) -> Any:
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(previous)
    return count
