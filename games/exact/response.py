"""Best responses and exploitability."""

from typing import NamedTuple

import numpy as np

from games.compilation.compiled import Compiled
from games.compilation.tables import check_table
from games.exact import markov, sequence_form
from games.exact.outcomes import expected_returns
from games.game import Array


class BestResponse(NamedTuple):
    payoffs: tuple[float, ...]  # what the responder wins in each seat
    choice: Array  # [information states] its action
    exploitability: float  # NashConv over the seats, in the game's payoffs; rounding error alone reads as 0

    def table(self, actions: int) -> Array:
        return np.asarray(self.choice[:, None] == np.arange(actions), np.float64)


def best_response(game: Compiled, table: Array) -> BestResponse:
    """The pure strategy that wins most in each seat, while the table plays all the others."""
    check_table(game.tree, table)
    choice, seats = np.zeros(len(table), np.int32), range(max(game.players, 2))
    if game.hidden:
        plan = sequence_form.realisation(game.sequences, table)
        payoffs = [sequence_form.respond(game.sequences, plan, seat, choice) for seat in seats]
    else:
        payoffs = [markov.respond(game.tree, _payoffs(game, seat), table, seat, choice) for seat in seats]
    own = 0.0 if game.scalar else float(expected_returns(game, table).sum())
    gap, rounding = (sum(payoffs) - own) / len(seats), 1e-14 * np.abs(game.payoffs).max()
    return BestResponse(tuple(payoff + 0.0 for payoff in payoffs), choice, gap if gap > rounding else 0.0)


def _payoffs(game: Compiled, seat: int) -> Array:
    """[nodes], in a new array."""
    return (1 - 2 * seat) * game.tree.payoff if game.scalar else game.tree.returns[:, seat].copy()


def exploitability(game: Compiled, table: Array) -> float:
    return best_response(game, table).exploitability
