"""The conclusions of docs/afterstates.md, from the scripts that make its tables."""

from importlib import import_module
from pathlib import Path

import pytest

from actors.jobs import LocalPool
from league.matches import Sampling, play_matches

pytestmark = pytest.mark.slow


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return import_module


def test_a_perfect_teacher_shows_fewer_positions_and_leaves_its_pupil_exploitable(example, tmp_path):
    train = example("trainer").train
    _, seen, to_random, to_minimax, exploitability = train("minimax", 0, tmp_path / "perfect", [])[-1]
    _, noisy_seen, *noisy_losses = train("minimax:noise=0.1", 0, tmp_path / "noisy", [])[-1]
    assert seen < 0.95 * noisy_seen
    assert to_minimax == 0 and to_random > 1 and exploitability > 0.5
    assert noisy_losses == pytest.approx([0, 0, 0])


def test_plain_td_beats_td_leaf_with_the_games_that_each_plays_in_equal_time(example):
    script = example("search_bootstrapping")
    td, leaf = (script.train(name, 0, games=n)[0].player for name, n in (("TD", 13_000), ("TD-Leaf", 4000)))
    [match] = play_matches(script.GAME, [(td, leaf)], LocalPool(script.GAME), Sampling(games_per_job=400))
    assert match.score_interval[0] > 0.5
