"""PSRO's responses and payoffs, read from the game's tree."""

import numpy as np

from actors.players.player import Noisy, Policy
from actors.players.table import tabulate
from games.compilation.compiled import Compiled
from games.exact import sequence_form
from games.exact.response import best_response
from games.game import Array

_TREMBLE = 1e-9


def response(game: Compiled, opponent: Policy) -> Array:
    """[information states]: the action of a best response.

    Ties are broken as if the opponent could slip, so the response also plays sensibly on lines that the
    opponent has not yet learned to take. It gives up a share of about `_TREMBLE` of the payoffs per move.
    """
    return best_response(game, tabulate(game, Noisy(opponent, _TREMBLE))).choice


def gains(game: Compiled, seat: int, opponent: Array) -> Array:
    """[sequences]: what `seat` wins on each of its sequences against a pure strategy; the empty one last."""
    plan = np.zeros(game.tree.legal.size + 1)
    plan[opponent] = plan[-1] = 1
    return sequence_form.gains(game.sequences, plan, seat)
