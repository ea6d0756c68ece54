import pickle
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest

from actors.players.player import Noisy, Uniform
from actors.rollouts.jobs import Job, LocalPool, Request, split
from actors.rollouts.recorders import RecordResults
from games import load_game


@pytest.mark.parametrize(("name", "budget"), [("leduc_poker", None), ("leduc_poker", 0), ("connect_four", 0)])
def test_a_job_is_a_pure_function_of_its_seed(name, budget):
    game = load_game(name, budget)
    job = Job(Noisy(Uniform(), 0.5), Uniform(), 50, RecordResults(), (0, 1), (3, 1))
    first, reseeded, travelled = (
        one.run(game) for one in (job, replace(job, seed=(3, 2)), pickle.loads(pickle.dumps(job)))
    )
    assert np.array_equal(first.record.moves, travelled.record.moves)
    assert not np.array_equal(first.record.moves, reseeded.record.moves)
    assert (first.games, first.moves) == (50, len(first.record.moves))
    assert first.payoff == first.record.payoffs.sum()


def test_a_request_is_split_with_seats_in_turn_and_a_seed_each():
    game, player = load_game("kuhn_poker"), Noisy(Uniform(), 0.5)
    jobs = split(game, Request(player, player, 8, RecordResults()), repeat(player), 3, (5,))
    assert [(job.games, job.seed) for job in jobs] == [(3, (5, 0)), (3, (5, 1)), (2, (5, 2))]
    assert all(job.opponent is job.player for job in jobs)
    batches = LocalPool(game).submit(jobs).result()
    assert np.concatenate([batch.record.seats for batch in batches]).tolist() == [0, 1] * 4
