import shutil

import numpy as np
import pytest

from actors.players.player import Policy, Uniform
from actors.rollouts.jobs import LocalPool
from configs.plan import read_plan
from games import UserError, load_game
from league.evaluation.matches import Sampling, play_matches, too_few_distinct
from tests.support.commands import document, hashes, selfplay
from tests.support.small_runs import history, quick, train

environments = pytest.importorskip("tests.support.environments")

SMALL = "games_per_job=30", "league.rating_games=12"


class FirstLegal(Policy):
    def probabilities(self, game, states):
        return np.eye(game.actions)[game.legal(states).argmax(axis=1)]


def test_a_run_repeats(tmp_path):
    settings = f"game={environments.__file__}:Dice:generator=numpy", "generations=2", *SMALL
    assert history(train(tmp_path / "one", *settings)) == history(train(tmp_path / "other", *settings))


def test_a_search_is_refused_and_a_run_is_named_after_its_environment():
    game = "game=pettingzoo:classic.rps_v2:max_cycles=2"
    assert read_plan(None, [game]).default_out().startswith("runs/rps-v2-")
    with pytest.raises(UserError, match="cannot copy a state"):
        read_plan(None, [game, "league.baselines=[mcts]"])


@pytest.mark.slow
def test_actors_and_a_resumed_run_give_the_same_members_without_the_file(tmp_path):
    file = shutil.copy(environments.__file__, tmp_path / "mine.py")
    settings = f"game={file}:env:generator=python", "learner=ppo", *SMALL
    train(tmp_path / "whole", *settings)
    train(tmp_path / "resumed", *quick(*settings, "generations=1"))
    file.unlink()
    resumed = selfplay("train", tmp_path / "resumed", "generations=3", "actors=2")
    assert resumed.returncode == 0, resumed.stderr
    assert hashes(tmp_path / "resumed") == hashes(tmp_path / "whole")


@pytest.mark.slow
def test_a_parallel_environment_is_learned(tmp_path):
    game = f"game={environments.__file__}:Targets:teams=0+1+2"
    train(tmp_path / "run", game, "learner=q_learning", "games_per_job=300")
    assert document("status", tmp_path / "run")["generations"][-1]["score"] > 3.9  # of 4


@pytest.mark.parametrize(("opening", "distinct"), [(0, 2), (1, 2 * 9)])
def test_games_that_differ_only_in_an_unused_seed_are_repeats(opening, distinct):
    game, first = load_game("pettingzoo:classic.tictactoe_v3"), FirstLegal()
    [match] = play_matches(game, [(first, first)], LocalPool(game), Sampling(400, opening))
    assert (match.games, match.distinct_games) == (400, distinct)
    assert match.contests <= distinct and "distinct" in too_few_distinct(game, [match])


def test_a_tie_at_truncation_is_a_draw():
    game = load_game("pettingzoo:classic.rps_v2:max_cycles=1")
    [match] = play_matches(game, [(Uniform(), Uniform())], LocalPool(game), Sampling(1000))
    assert match.tally[:3] == pytest.approx([1 / 3] * 3, abs=0.05) and match.capped == pytest.approx((1, 1))
