"""Policy-space response oracles (Lanctot et al. 2017), with the Nash equilibrium as the meta-solver.

Each seat has a population, founded by a random pure strategy. An iteration adds each seat's response to
the other's equilibrium mixture, fills in its payoffs, and solves the meta-game again. With exact responses
this is the double oracle algorithm (McMahan et al. 2003), and takes one round. With learned ones it takes
two: games against the mixture to learn the responses, then games against those to estimate their payoffs.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from actors.players.frozen import Storable
from actors.players.mixture import Mixture, pure_strategies
from actors.players.player import normalise
from actors.rollouts.jobs import Batch, Request
from actors.rollouts.recorders import RecordCounts
from games.game import Array, Game
from games.matrix_games import solve_matrices
from learners.common.state import nest, part
from learners.footprint import Footprint
from learners.learner import Round, Settings
from learners.responses import exact_oracle, sampled_oracle
from learners.responses.averaging import Averaging
from learners.responses.strategies import StrategySet, initial_strategies, mix
from learners.responses.transitions import Transitions

_ROUNDING = 1e-12  # a share that the simplex leaves to a strategy outside the equilibrium


class PsroSettings(Settings):
    response: Literal["exact", "learned"] = "exact"
    memory: float = Field(0.6, ge=0, lt=1)  # the weight that a response leaves to the games of the last


class Psro(Averaging):
    Settings = PsroSettings
    measured = "the meta-game's Nash mixture"

    def __init__(self, game: Game, settings: PsroSettings, rng: np.random.Generator) -> None:
        super().__init__(game, settings, rng)
        self.exact = settings.response == "exact"
        self.populations = initial_strategies(self.history_game, rng)
        # The meta-game [first seat's strategies, second's]: the first seat's payoffs, each the mean of
        # its estimates, since a strategy that is found again is estimated again.
        self.totals, self.estimates = np.zeros((1, 1)), np.zeros((1, 1), np.int32)
        self.shares = [np.ones(1), np.ones(1)]  # each seat's side of its equilibrium
        self.waiting = [0, 0]  # each seat's latest strategy until its payoffs are in; then empty
        self.replay = Transitions(*self.history_game.tree.legal.shape)
        if self.exact:
            self._enter(self._exact_gains())

    @classmethod
    def footprint(cls, game: Game, settings: PsroSettings) -> Footprint:
        return Footprint(plays=settings.response == "learned")

    def requests(self, round: Round) -> list[Request]:
        if self.exact:
            return []
        if not self.waiting:
            return [Request(self.explorer, self.policy(), max(round.games, 2), RecordCounts())]
        latest = self.player(Mixture.of(self.history_game, self._latest(), np.ones(2)))
        games = max(round.games // 2, 1)
        return [Request(self.explorer, latest, games, RecordCounts(), (seat,)) for seat in (0, 1)]

    def update(self, batches: list[list[Batch]], round: Round) -> dict[str, float]:
        if self.exact:
            self._add(exact_oracle.response(self.history_game, self._mixture()))
            self._enter(self._exact_gains())
        elif not self.waiting:
            self.replay.add((batch.record for batch in batches[0]), self.settings.memory)
            self._add(sampled_oracle.response(self.history_game, self.replay, round.rng))
        else:
            self._enter([sampled_oracle.gains(self.history_game, explored) for explored in batches])
        support = sum(int(np.count_nonzero(shares)) for shares in self.shares)
        return {"strategies": sum(map(len, self.populations)), "support": support}

    def policy(self) -> Storable:
        return self.player(self._mixture())

    def state(self) -> dict[str, Array]:
        first, second = (
            population.state() | {"shares": shares}
            for population, shares in zip(self.populations, self.shares, strict=True)
        )
        meta: dict[str, Array] = {
            "totals": self.totals,
            "estimates": self.estimates,
            "waiting": np.array(self.waiting, np.int64),
        }
        return meta | nest(first=first, second=second, replay=self.replay.state())

    def restore(self, state: dict[str, Array]) -> None:
        seats = part(state, "first"), part(state, "second")
        self.populations = [StrategySet.restored(seat) for seat in seats]
        self.shares = [seat["shares"].copy() for seat in seats]
        self.totals, self.estimates = state["totals"].copy(), state["estimates"].copy()
        self.waiting = state["waiting"].tolist()
        self.replay.restore(part(state, "replay"))

    def _mixture(self) -> Mixture:
        return mix(self.history_game, self.populations, self.shares)

    def _latest(self) -> list[Array]:
        return [self.populations[seat].strategies[number] for seat, number in enumerate(self.waiting)]

    def _exact_gains(self) -> list[Array]:
        return [exact_oracle.gains(self.history_game, seat, self._latest()[1 - seat]) for seat in (0, 1)]

    def _add(self, choice: Array) -> None:
        """Take in both seats' responses [information states]. They have no share until `_enter`."""
        self.waiting = list(
            map(StrategySet.add, self.populations, pure_strategies(self.history_game, choice))
        )
        growth = [(0, len(self.populations[seat]) - self.totals.shape[seat]) for seat in (0, 1)]
        self.totals, self.estimates = np.pad(self.totals, growth), np.pad(self.estimates, growth)
        self.shares = list(map(np.pad, self.shares, growth))

    def _enter(self, gains: list[Array]) -> None:
        """Solve the meta-game again, given each seat's gains [sequences] against the other's latest."""
        (row, column), self.waiting = self.waiting, []
        self.totals[:, column] += self.populations[0].payoffs(gains[0])
        self.totals[row] -= self.populations[1].payoffs(gains[1])
        self.estimates[:, column] += 1
        self.estimates[row] += 1
        rows, columns = (shares > 0 for shares in self.shares)
        self.shares = _equilibrium(self.totals / self.estimates, rows, columns)


def _equilibrium(payoffs: Array, rows: Array, columns: Array) -> list[Array]:
    """Both sides' shares. It starts from these rows and columns, and adds any that would do better."""
    slack = _ROUNDING * np.abs(payoffs).max()
    while True:
        [value], [first], [second] = solve_matrices(payoffs[None], rows[None], columns[None])
        new_rows = ~rows & (payoffs @ second > value + slack)
        new_columns = ~columns & (first @ payoffs < value - slack)
        if not (new_rows.any() or new_columns.any()):
            return [normalise(side[None] * (side > _ROUNDING))[0] for side in (first, second)]
        rows, columns = rows | new_rows, columns | new_columns
