"""Users' code that draws from global generators repeats, and leaves its caller's alone."""

# ruff: noqa: NPY002

import logging
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import torch

import cluster
from actors.opponents.user_bot import load_bot
from actors.players.player import Uniform
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import load_game
from games.plugins.seeding import seeded
from league.storage.run import Run
from tests.support.commands import selfplay

ROOT = Path(__file__).parents[3]
FILE = ROOT / "tests/support/unruly.py"


def seed_all(seed):
    for function in (random.seed, np.random.seed, torch.manual_seed):
        function(seed)


def draws():
    return random.random(), np.random.normal(), torch.rand(()).item()


@pytest.fixture
def warnings(caplog):
    return lambda: [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


def test_draws_inside_depend_on_the_source_and_draws_outside_on_the_caller():
    inside = []
    for caller, source in ((1, 5), (2, 5), (2, 6)):
        seed_all(caller)
        undisturbed = draws(), draws()
        seed_all(caller)
        first, rng = draws(), np.random.default_rng(source)
        with seeded(rng):
            inside.append(draws())
        assert (first, draws()) == undisturbed and rng.random() == np.random.default_rng(source).random()
    assert inside[0] == inside[1] and not set(inside[1]) & set(inside[2])


def test_an_unseeded_bot_plays_a_job_alike_wherever_it_is_built(warnings):
    game, moves = load_game("tic_tac_toe"), []
    bot = load_bot(f"{FILE}:Unseeded", game)[0]
    for caller, seed in ((1, 0), (2, 0), (2, 1)):
        seed_all(caller)
        copy = pickle.loads(pickle.dumps(bot))
        moves.append(
            Job(copy, Uniform(), 40, RecordResults(), (0, 1), (seed,)).run(game).record.moves.tolist()
        )
    assert moves[0] == moves[1] != moves[2] and not warnings()


def test_seeding_leaves_a_random_bots_moves_independent():
    game = load_game(f"{FILE}:Digits")
    bot = load_bot(f"{FILE}:Unseeded", game)[0]
    moves = Job(bot, bot, 1000, RecordResults(), (0,), (0,)).run(game).record.moves
    assert len(np.unique(moves.reshape(-1, 3), axis=0)) == 4**3


@pytest.mark.parametrize("bot", ["OwnGenerator", "DrawnTable"])
def test_a_bot_that_still_does_not_repeat_is_warned_of_once(warnings, bot):
    cluster.evaluate(f"{FILE}:{bot}", "random", game="tic_tac_toe")
    [warning] = warnings()
    assert f"{bot} gave two answers" in warning


@pytest.mark.slow
def test_actors_give_the_same_score_and_pass_on_the_warning():
    def evaluate(bot, actors):
        return selfplay("evaluate", f"{FILE}:{bot}", "--game=tic_tac_toe", "--json", "--actors", actors)

    assert evaluate("Unseeded", 0).stdout == evaluate("Unseeded", 2).stdout != ""
    assert evaluate("OwnGenerator", 2).stderr.count("gave two answers") == 1


NOISY = """
import random, torch
class Drawing(RegretMatching):
    def update(self, batches, round):
        return {"noise": random.random() + np.random.rand() + torch.rand(()).item()}
"""


def test_an_unseeded_learner_repeats_across_a_resume(cli, tmp_path):
    example = (ROOT / "examples/my_learner.py").read_text()
    (tmp_path / "noisy.py").write_text(example + NOISY)
    settings = ["game=kuhn_poker", "rounds=1", "games_per_job=8", "actors=0", "mlflow.enabled=false"]
    settings.append(f"learner={tmp_path}/noisy.py:Drawing")

    def noise(out, caller, *lengths):
        for generations in lengths:
            seed_all(caller + generations)
            result = cli("train", *settings, f"generations={generations}", "--out", out)
            assert result.status == 0, result.err
        return [record.members[0].metrics["noise"] for record in Run(str(out)).generations()]

    whole = noise(tmp_path / "whole", 0, 2)
    assert whole == noise(tmp_path / "resumed", 10, 1, 2) and whole[0] != whole[1]
