"""Players of a factored game as realisation plans, which stand in for a compiled game's tables."""

from dataclasses import dataclass

import numpy as np

from actors.players.member_mixture import Members
from actors.players.player import Player, Policy, normalise
from actors.progress import Played, report
from games.common.jit import kernel
from games.exact.treeplex import realise
from games.factorisation.form import Factorisation, Treeplex, factorisation_of
from games.game import Array, Game, States

_ROWS_AT_ONCE = 1 << 12  # a small network's activations then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class PlanPolicy(Policy):
    """It plays uniformly where its plan never goes."""

    plans: tuple[Array, ...]  # by seat

    def probabilities(self, game: Game, states: States) -> Array:
        form, seats, legal = factorisation_of(game), game.turn(states), game.legal(states)
        assert form
        weights = np.zeros(legal.shape)
        for seat in np.unique(seats).tolist():
            own = np.flatnonzero(seats == seat)
            first = form.seat(seat).treeplex.first[form.locate(seat, game, states[own])]
            rows, actions = np.nonzero(legal[own])
            ranks = legal[own].cumsum(axis=1)[rows, actions] - 1
            weights[own[rows], actions] = self.plans[seat][first[rows] + ranks]
        return normalise(weights, legal)


def has_plan(player: Player) -> bool:
    """Whether `plan_of` can be had in reasonable time."""
    return isinstance(player, Policy | Members) and not player.costly


def plan_of(form: Factorisation, player: Player, seat: int) -> Array:
    """float64 [sequences]: the probability that the player's own choices play each of that seat's."""
    if isinstance(player, PlanPolicy):
        return player.plans[seat]
    if isinstance(player, Members):
        drawn = zip(player.members, player.weights[seat], strict=True)
        return np.asarray(sum(weight * plan_of(form, member, seat) for member, weight in drawn if weight))
    assert isinstance(player, Policy)
    treeplex = form.seat(seat).treeplex
    plan, choices = np.ones(len(treeplex.actions)), np.flatnonzero(np.diff(treeplex.first) > 1)
    for start in range(0, len(choices), _ROWS_AT_ONCE):
        infos = choices[start : start + _ROWS_AT_ONCE]
        game, states = form.states(seat, infos)
        table = np.asarray(player.probabilities(game, states), np.float64)
        if table.shape != (len(infos), game.actions):
            raise ValueError(f"a policy's probabilities have the shape {table.shape}, not (states, actions)")
        if (row := _write_shares(treeplex, infos, table, plan)) >= 0:  # NaN would never be exploited
            [name] = game.information_state_strings(states[row : row + 1])
            raise ValueError(
                f"a policy gives {table[row].tolist()} in the information state {name!r}, which is no "
                "distribution over the legal actions"
            )
        report(Played(0, measured=start / len(choices)))
    realise(treeplex, plan, plan)
    return plan


@kernel
def _write_shares(seat: Treeplex, infos: Array, table: Array, shares: Array) -> int:
    """Returns the first row that is no distribution over the legal actions, or -1."""
    for row, info in enumerate(infos):
        inside = everywhere = 0.0
        for sequence in range(seat.first[info], seat.first[info + 1]):
            shares[sequence] = max(table[row, seat.actions[sequence]], 0)
            inside += shares[sequence]
        for action in range(table.shape[1]):
            everywhere += abs(table[row, action])
        if not (abs(inside - 1) < 1e-5 and everywhere - inside < 1e-9):
            return row
    return -1
