"""Measuring players of a factored game.

Asking a player about millions of information states takes seconds, so it is done once, in a job for each
seat. After that, a result between two measured players takes milliseconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from actors.players.plans import has_plan, plan_of
from actors.players.player import Choice, Player, Uniform
from actors.rollouts.jobs import Computation, Pool
from games.exact import factored
from games.factorisation.form import factorisation_of
from games.game import Array, Game, States
from league.storage.records import Exploit

_ROUNDING = 1e-10  # in sums of millions of terms


@dataclass(frozen=True, eq=False)
class Measured(Player):
    """It is for `play_matches`, which knows when to use the figures and when the player."""

    player: Player
    reaches: tuple[Array, ...]  # by seat
    exploits: list[Exploit]  # likewise

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        return self.player.act(game, states, rng)


def unmeasured(player: Player) -> Player:
    return player.player if isinstance(player, Measured) else player


def measure(game: Game, players: Sequence[Player], pool: Pool) -> list[Player]:
    """The same players, as `Measured` wherever the game is factored and they allow it."""
    due = [*dict.fromkeys(filter(has_plan, players))] if factorisation_of(game) else []
    jobs = [
        Computation(p, p, partial(_measure_seat, seat), f"{id(p)}-{seat}") for p in due for seat in (0, 1)
    ]
    records = [batch.record for batch in pool.submit(jobs).result()] if jobs else []
    measured = {
        player: Measured(player, (first[0], second[0]), [first[1], second[1]])
        for player, first, second in zip(due, records[::2], records[1::2], strict=True)
    }
    return [measured.get(player, player) for player in players]


def mixture_exploits(members: Sequence[Measured], weights: Array, pool: Pool) -> list[Exploit]:
    """By seat, and without lines. `weights` [2, members] are each seat's chances of drawing each."""
    reaches = [
        sum(w * m.reaches[seat] for m, w in zip(members, weights[seat], strict=True)) for seat in (0, 1)
    ]
    nobody = Uniform()
    jobs = [
        Computation(nobody, nobody, partial(_exploit_reach, seat, np.asarray(reaches[seat])))
        for seat in (0, 1)
    ]
    return [batch.record for batch in pool.submit(jobs).result()]


def exploitability_of(exploits: Sequence[Exploit]) -> float:
    """NashConv / 2. Rounding error alone reads as 0."""
    gap = sum(exploit.payoff for exploit in exploits) / 2
    return gap if gap > _ROUNDING else 0.0


def _measure_seat(seat: int, game: Game, player: Player, _: Player) -> tuple[Array, Exploit]:
    form = factorisation_of(game)
    assert form
    plan = plan_of(form, player, seat)
    reach = factored.reach(form, seat, plan)
    response = factored.best_response(form, 1 - seat, reach)
    first, second = (response.plan, plan) if seat else (plan, response.plan)
    return reach, Exploit(response.payoff, factored.losing_line(game, form, first, second, seat))


def _exploit_reach(seat: int, reach: Array, game: Game, *_: Player) -> Exploit:
    form = factorisation_of(game)
    assert form
    return Exploit(factored.best_response(form, 1 - seat, reach).payoff)
