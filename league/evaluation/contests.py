"""Results between equals, for ratings: one player's score is what the other's leaves of 1.

At a table of three or more, A's score among copies of B is not 1 less B's among copies of A. So a contest
between them takes in both kinds of table.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from actors.players.player import Player
from actors.rollouts.jobs import Pool
from games.game import Game
from league.evaluation.matches import Sampling, opening_moves, play_matches
from league.evaluation.results import Match, independent_openings
from league.rating.contests import contest_evidence, contest_score


def play_contests(
    game: Game, pairs: Sequence[tuple[Player, Player]], pool: Pool, sampling: Sampling, baselines: int = 0
) -> list[Match]:
    """As `play_matches`, with half of the games each way. All but the score is the first one's, alone.

    The first few pairs may be against `baselines`, which are only ever the table, as in `evaluate`.
    """
    if game.side_count <= 2:
        return play_matches(game, pairs, pool, sampling)
    halved = replace(
        sampling,
        games=-(-sampling.games // 2),
        opening_moves=opening_moves(game, sampling),
        seed=(*sampling.seed, len(pairs)),  # past those that the baselines' matches take
    )
    both = [way for pair in pairs[baselines:] for way in (pair, pair[::-1])]
    ways = play_matches(game, both, pool, halved)
    pooled = map(partial(_pooled, game), ways[::2], ways[1::2])
    return [*play_matches(game, pairs[:baselines], pool, sampling), *pooled]


def _pooled(game: Game, there: Match, back: Match) -> Match:
    assert there.outcomes and back.outcomes
    margins = np.concatenate([there.outcomes[0], -back.outcomes[0]])
    score = contest_score(margins, np.concatenate([there.outcomes[1], back.outcomes[1]]), game.graded)
    if not (there.sample and back.sample):
        return replace(there, score=score)
    independent = min(independent_openings(game, sample) for sample in (there.sample, back.sample))
    contests, interval = contest_evidence(margins, independent, score, game.graded, scalar=False)
    return replace(there, score=score, score_interval=interval, contests=contests, swapped=back.sample)
