"""A small game's first generation is played before Ray starts."""

from contextlib import contextmanager

import pytest

from actors.rollouts.jobs import LocalPool
from cluster import driver
from league.storage.run import Run
from tests.support.small_runs import train

LEAGUE = ("game=kuhn_poker", "agents.hunter={role: main_exploiter, timeout: 400}")


@pytest.fixture
def committed_at_start(monkeypatch, tmp_path):
    """How many generations the run had whenever its actors were started."""
    counts = []

    @contextmanager
    def open_pool(game, *_):
        counts.append(Run(tmp_path / "run").count())
        yield LocalPool(game, actors=2)

    monkeypatch.setattr(driver, "open_pool", open_pool)
    return counts


def test_the_actors_take_over_after_one_generation_and_give_the_same_members(
    committed_at_start, tmp_path, monkeypatch
):
    records = train(tmp_path / "run", *LEAGUE, "actors=2").generations()
    assert committed_at_start == [1] and [record.actors for record in records] == [0, 2, 2]
    monkeypatch.setattr(driver, "_LOCAL_GAMES", 0)
    without = train(tmp_path / "without", *LEAGUE, "actors=2").generations()
    assert [record.actors for record in without] == [2, 2, 2]
    assert [record.members for record in records] == [record.members for record in without]


def test_no_actors_start_if_the_time_is_up_by_then(committed_at_start, tmp_path):
    run = train(tmp_path / "run", *LEAGUE, "actors=2", "time=1e-6")
    assert (run.count(), run.state(), committed_at_start) == (1, "finished", [])
