"""What is measured of every member: its exploitability or score, and the figures that its game has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from actors.players.player import Player, Uniform
from actors.rollouts.jobs import Job, Pool
from actors.rollouts.recorders import RecordFinals
from games.builtin.twenty_forty_eight import TwentyFortyEight
from games.exact.response import exploitability
from games.game import Array, Game, States
from league.evaluation.matches import Sampling, measurable, play_matches, table_of
from league.evaluation.wrong_moves import wrong_move_share
from league.storage.records import Member

TILES = (128, 256, 512, 1024, 2048, 4096, 8192)


@dataclass(frozen=True)
class MemberEvaluator:
    game: Game

    def measure(self, member: Member, player: Player, pool: Pool, sampling: Sampling) -> Member:
        game = self.game
        if isinstance(game, TwentyFortyEight):
            jobs = [
                Job(player, player, len(part), RecordFinals(), (0,), (*sampling.seed, number))
                for number, part in enumerate(_parts(sampling))
            ]
            figures = _tiles(game, [batch.record for batch in pool.submit(jobs).result()])
            return replace(member, score=figures.pop("score"), measures=figures | self._random_play)
        if game.players == 1:
            return replace(member, score=play_matches(game, [(player, player)], pool, sampling)[0].score)
        if measurable(game, player):
            return replace(member, exploitability=exploitability(*table_of(game, player)))
        wrong = wrong_move_share(game, player, np.random.default_rng(sampling.seed))
        return member if wrong is None else replace(member, measures={"wrong_moves": wrong})

    @cached_property
    def _random_play(self) -> dict[str, float]:
        assert isinstance(self.game, TwentyFortyEight)
        player = Uniform()
        finals = Job(player, player, 2000, RecordFinals(), (0,), (0,)).run(self.game).record
        return {f"{name}_random": value for name, value in _tiles(self.game, [finals]).items()}


def _parts(sampling: Sampling) -> list[Array]:
    return np.array_split(np.arange(sampling.games), -(-sampling.games // sampling.games_per_job))


def _tiles(game: TwentyFortyEight, finals: list[States]) -> dict[str, float]:
    """The mean score, and for each of `TILES` the share of games that made it."""
    states = np.concatenate(finals)
    largest = 1 << game.tiles(states).max(axis=1).astype(np.int64)
    shares = {f"tile_{tile}": float((largest >= tile).mean()) for tile in TILES}
    return {"score": float(game.payoff(states).mean()), **shares}
