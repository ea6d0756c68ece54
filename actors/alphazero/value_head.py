"""Which of a network's last outputs is whose value.

An observation speaks for the mover, and need not say which seat that is. So the very last output is always
the mover's own value. Unless the game is scalar, the one before it is the next side's, and so on around the
table. Partners share an output, since they share a payoff.
"""

from functools import lru_cache

import numpy as np

from games.game import Array, Game


def value_count(game: Game) -> int:
    return 1 if game.scalar else game.side_count


def by_seat(game: Game, outputs: Array, movers: Array) -> Array:
    """[batch, players]: the values among a network's `outputs` [batch, any]."""
    return np.take_along_axis(outputs, _columns(game)[movers], axis=1)


def as_outputs(game: Game, values: Array, movers: Array) -> Array:
    """[batch, sides]: the reverse, for `values` [batch, players]."""
    outputs = np.empty((len(values), game.side_count), values.dtype)
    np.put_along_axis(outputs, _columns(game)[movers], values, axis=1)
    return outputs


@lru_cache(maxsize=8)
def _columns(game: Game) -> Array:
    """[mover, seat]: the seat's output, counted from the end."""
    sides = np.empty(game.players, np.int64)
    for side, team in enumerate(game.teams):
        sides[list(team)] = side
    return -1 - (sides - sides[:, None]) % game.side_count
