"""Best responses and exploitability."""

from typing import NamedTuple

import numpy as np

from games.compilation.compiled import Compiled
from games.compilation.tables import check_table
from games.exact import markov, sequence_form
from games.game import Array


class BestResponse(NamedTuple):
    payoffs: tuple[float, float]  # what the responder wins in each seat
    choice: Array  # [information states] its action
    exploitability: float  # NashConv / 2, in the game's payoff units; rounding error alone reads as 0

    def table(self, actions: int) -> Array:
        return np.asarray(self.choice[:, None] == np.arange(actions), np.float64)


def best_response(game: Compiled, table: Array) -> BestResponse:
    """The pure strategy that wins most against the table, in either seat."""
    check_table(game.tree, table)
    choice = np.zeros(len(table), np.int32)
    if game.hidden:
        plan = sequence_form.realisation(game.sequences, table)
        first, second = (sequence_form.respond(game.sequences, plan, seat, choice) for seat in (0, 1))
    else:
        first, second = ((1 - 2 * seat) * markov.respond(game.tree, table, seat, choice) for seat in (0, 1))
    gap, rounding = (first + second) / 2, 1e-14 * np.abs(game.payoffs).max()
    return BestResponse((first + 0.0, second + 0.0), choice, gap if gap > rounding else 0.0)


def exploitability(game: Compiled, table: Array) -> float:
    return best_response(game, table).exploitability
