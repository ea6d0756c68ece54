import numpy as np
import pytest

from actors.players.player import Uniform
from actors.rollouts.decisions import RecordDecisions, merge
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordTrajectories
from games import load_game
from tests.support.sparring import read_only


def records(game, recorder):
    player = Uniform()
    jobs = [Job(player, player, games, recorder, (0, 1), (games,)) for games in (150, 1, 80)]
    return [read_only(job.run(game).record) for job in jobs]


@pytest.mark.parametrize("observations", [False, True])
@pytest.mark.parametrize("name", ["leduc_poker", "connect_four", "soccer"])
def test_merged_decisions_are_the_trajectories_with_each_situation_once(name, observations):
    game = load_game(name)
    seen = merge(records(game, RecordDecisions(observations)))
    plain = records(game, RecordTrajectories(observations=True))

    def column(field):
        return np.concatenate([getattr(record, field) for record in plain])

    for field in ("actions", "behaviour_probs", "rewards", "last"):
        np.testing.assert_array_equal(getattr(seen, field), column(field))
    told_by = "observations" if observations else "keys"
    for field in ("legal", told_by):
        np.testing.assert_array_equal(getattr(seen, field)[seen.situations], column(field))
    assert len(seen.keys) == len(np.unique(np.column_stack([column(told_by), column("legal")]), axis=0))


def test_sums_by_situation_and_by_action():
    seen = merge(records(load_game("leduc_poker"), RecordDecisions(True)))
    expected = np.zeros(seen.legal.shape)
    np.add.at(expected, (seen.situations, seen.actions), seen.rewards)
    np.testing.assert_array_equal(seen.by_action(seen.rewards), expected)
    np.testing.assert_array_equal(seen.by_situation(seen.rewards), expected.sum(axis=1))
    assert seen.by_action().sum() == seen.by_situation().sum() == len(seen.actions)
