"""The conclusions of docs/experiments.md, from the scripts that make its tables."""

from importlib import import_module
from pathlib import Path

import pytest

from actors.rollouts.jobs import LocalPool
from league.evaluation.matches import Sampling, play_matches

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


@pytest.mark.parametrize(
    "games",
    [{"TD": 13_000, "TD-Leaf": 4000}, {"TreeStrap": 3000, "TD": 3000}],
    ids=["plain TD beats TD-Leaf in equal time", "TreeStrap beats plain TD in equal games"],
)
def test_search_costs_time_and_saves_games(example, games):
    script = example("search_bootstrapping")
    pair = tuple(script.train(method, 0, games=count)[0].player for method, count in games.items())
    [match] = play_matches(script.GAME, [pair], LocalPool(script.GAME), Sampling(games_per_job=400))
    assert match.score_interval[0] > 0.5
