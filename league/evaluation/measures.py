"""What is measured of every member: its exploitability or score, and the figures that its game has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from actors.players.member_mixture import mixture_player
from actors.players.player import Player, Uniform
from actors.rollouts.jobs import Computation, Job, LocalPool, Pool
from actors.rollouts.recorders import RecordFinals
from games.capabilities import solver_of
from games.compilation.compiled import Compiled
from games.exact.response import exploitability
from games.game import Array, Game, States
from league.evaluation.factored import Measured, exploitability_of, mixture_exploits
from league.evaluation.matches import Sampling, measurable, play_matches, table_of
from league.evaluation.wrong_moves import wrong_move_share
from league.storage.records import Member


@dataclass(frozen=True)
class MemberEvaluator:
    game: Game

    def measure(
        self, member: Member, player: Player, pool: Pool, sampling: Sampling, due: bool = True
    ) -> Member:
        """Unless it is `due`, its exploitability is skipped."""
        game = self.game
        member = replace(member, has_partners=game.side_count < game.players)
        if game.spec.measures:
            jobs = [
                Job(player, player, len(part), RecordFinals(), (0,), (*sampling.seed, number))
                for number, part in enumerate(_parts(sampling))
            ]
            figures = _means(game, np.concatenate([batch.record for batch in pool.submit(jobs).result()]))
            member = replace(member, score=figures.pop("score"), measures=figures | self._random_play)
            if not isinstance(game, Compiled):  # where the score can be exact
                return member
        if game.side_count == 1:
            member = replace(member, score=play_matches(game, [(player, player)], pool, sampling)[0].score)
        if game.players == 1:
            return member
        if measurable(game, player) and not due:
            return replace(member, skipped=True)
        if isinstance(player, Measured):
            return replace(
                member, exploitability=exploitability_of(player.exploits), exploits=player.exploits
            )
        if measurable(game, player) or not solver_of(game):
            found = self.exploitability(player, pool, sampling)
            return replace(member, exploitability=found, nash_conv=nash_conv(game, found))
        wrong_moves = self._compute(partial(_wrong_moves, sampling.seed), player, pool, sampling)
        return replace(member, measures={"wrong_moves": wrong_moves})

    def mixture_exploitability(
        self, members: Sequence[Player], weights: Array, pool: Pool, sampling: Sampling
    ) -> float | None:
        """In a factored game, its members must be `Measured`."""
        if measured := [member for member in members if isinstance(member, Measured)]:
            return exploitability_of(mixture_exploits(measured, weights, pool))
        return self.exploitability(mixture_player(self.game, members, weights), pool, sampling)

    def exploitability(self, player: Player, pool: Pool, sampling: Sampling) -> float | None:
        """None where it cannot be exact."""
        return (
            self._compute(_exploitability, player, pool, sampling) if measurable(self.game, player) else None
        )

    def _compute(
        self, function: Callable[[Game, Player, Player], Any], player: Player, pool: Pool, sampling: Sampling
    ) -> Any:
        place = pool if sampling.on_actors else LocalPool(self.game)
        return place.submit([Computation(player, player, function)]).result()[0].record

    @cached_property
    def _random_play(self) -> dict[str, float]:
        player = Uniform()
        finals = Job(player, player, 2000, RecordFinals(), (0,), (0,)).run(self.game).record
        return {f"{name}_random": value for name, value in _means(self.game, finals).items()}


def nash_conv(game: Game, exploitability: float | None) -> float | None:
    """Only where the game is not scalar. Elsewhere exploitability is the usual figure, and says it all."""
    return None if game.scalar or exploitability is None else exploitability * game.players


def _exploitability(game: Game, player: Player, _: Player) -> float:
    return exploitability(*table_of(game, player))


def _wrong_moves(seed: tuple[int, ...], game: Game, player: Player, _: Player) -> float | None:
    return wrong_move_share(game, player, np.random.default_rng(seed))


def _parts(sampling: Sampling) -> list[Array]:
    return np.array_split(np.arange(sampling.games), -(-sampling.games // sampling.games_per_job))


def _means(game: Game, finals: States) -> dict[str, float]:
    """Of the payoff, and of each of the game's own measures."""
    own = {name: float(values.mean()) for name, values in game.measures(finals).items()}
    return {"score": float(game.payoff(finals).mean()), **own}
