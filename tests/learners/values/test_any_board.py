"""What was once only for 2048 and k in a row, in Othello and in users' games."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from actors.opponents.baselines import load_baseline
from actors.players.player import Uniform
from actors.rollouts.episodes import play
from actors.rollouts.jobs import LocalPool
from actors.search.afterstate_players import ValuePlayer
from actors.values.ntuples import NTuples
from games import GameSpec, UserError, load_game
from games.spec import spec_of
from league.evaluation.matches import Sampling
from league.evaluation.measures import MemberEvaluator
from league.storage.records import Member
from learners.values.td import TemporalDifference
from tests.support.board_games import DropThree, PickADie
from tests.support.sparring import Sparring, build

GAMES = Path(__file__).parents[2] / "support/board_games.py"


def games_between(game, player, opponent, count):
    seats = np.resize(np.int8([0, 1]), count)
    return play(game, player, opponent, game.start(count), seats, np.random.default_rng(0))


def test_a_tuple_is_read_in_all_eight_symmetries_of_othello():
    game = load_game("othello:size=6", 0)
    blank = NTuples.blank(game, [(0, 1, 7)], squash=False)
    function = replace(blank, weights=np.random.default_rng(0).random(len(blank.weights), np.float32))
    states = games_between(game, Uniform(), Uniform(), 2).states
    values = function(function.features(game, states))
    for planes, seat, value in zip(game.observe(states), game.turn(states).tolist(), values, strict=True):
        own, other, playable, theirs = planes.reshape(4, 6, 6).astype(int)
        board = own + 2 * other + 3 * playable + 4 * theirs * (1 - playable)
        images = [np.rot90(side, turns) for side in (board, board.T) for turns in range(4)]
        picked = [image[0, 0] + 5 * image[0, 1] + 25 * image[1, 1] + 125 * seat for image in images]
        assert value == pytest.approx(function.weights[picked].sum(dtype=float))


@pytest.mark.parametrize(
    ("name", "games"),
    [("othello:size=6", 400), pytest.param(f"{GAMES}:DropThree", 100, marks=pytest.mark.slow)],
)
def test_n_tuples_learn_to_beat_random_play(name, games):
    game = load_game(name, 0)
    learner = build(TemporalDifference, game, function="ntuples")

    def lead():
        played = games_between(game, learner.policy(), Uniform(), 300)
        return (game.payoff(played.finals) * (1 - 2 * played.seats)).mean()

    assert lead() < 0.6  # it already takes a win in one
    Sparring(game, games).train(learner, 6)
    assert lead() > 0.8


def test_values_go_through_tanh_only_where_the_stake_is_one():
    learners = [
        build(TemporalDifference, load_game(f"{GAMES}:{name}", 0), function="ntuples")
        for name in ("DropThree", "HighStakes", "PickADie")
    ]
    assert [learner.policy().function.squash for learner in learners] == [True, False, False]


def test_n_tuples_are_the_default_only_where_the_spec_names_some():
    kinds = [
        TemporalDifference.Settings().kind(load_game(name, 0))
        for name in (f"{GAMES}:PickADie", f"{GAMES}:DropThree", "tic_tac_toe")
    ]
    assert kinds == ["ntuples", "network", "network"]


@pytest.mark.parametrize(
    ("name", "budget"),
    [("PickADie", 0), ("PickADie", 100), pytest.param("FastPickADie", 0, marks=pytest.mark.slow)],
)
def test_afterstates_are_valued_before_the_die_is_rolled(name, budget):
    game = load_game(f"{GAMES}:{name}", budget)
    learner = build(TemporalDifference, game, function="ntuples", exploration=1, step_size=0.2)
    Sparring(game, 500).train(learner, 3)
    function, picked = learner.policy().function, game.step(game.start(3), np.arange(3))
    assert function(function.features(game, picked)) == pytest.approx([1.5, 2.5, 3.5], abs=0.3)
    assert learner.policy().probabilities(game, game.start(1)).tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(("budget", "error"), [(0, 0.1), (100, 1e-9)])
def test_a_member_gets_the_games_own_measures(budget, error):
    game = load_game(f"{GAMES}:PickADie", budget)
    blank = NTuples.blank(game, None, squash=False)
    player = ValuePlayer(replace(blank, weights=np.arange(8, dtype=np.float32)))  # which picks six faces
    member = MemberEvaluator(game).measure(
        Member("a-1", "a", "", None, None, None), player, LocalPool(game), Sampling(8000, 0, (0,))
    )
    expected = {"ones": 1 / 6, "ones_random": (1 / 2 + 1 / 4 + 1 / 6) / 3, "score_random": 2.5}
    assert member.measures == pytest.approx(expected, rel=0.1)
    assert member.score == pytest.approx(3.5, abs=error)


@pytest.mark.parametrize("figures", [3, {"score": 1}, {"a b": 1}, {"ones": "1"}, {"ones": np.nan}])
def test_bad_measures_are_named(figures, monkeypatch):
    game = load_game(f"{GAMES}:PickADie", 0)
    monkeypatch.setattr(game, "spec", GameSpec(measures=lambda state: figures))
    with pytest.raises(UserError, match="dict of finite numbers"):
        game.measures(game.replay([0, 0]))


def test_the_spoiler_blocks_a_users_line_as_it_does_the_built_in_games():
    policies = []
    for name in (f"{GAMES}:DropThree", "connect_four:rows=3,columns=4,k=3"):
        game = load_game(name, 0)
        states = games_between(game, Uniform(), Uniform(), 30).states
        policies.append(load_baseline("spoiler", game)[0].probabilities(game, states).tolist())
    assert policies[0] == policies[1] and [0, 1, 0, 0] in policies[0]


@pytest.mark.parametrize(
    ("base", "claims", "message"),
    [
        (DropThree, {"in_a_row": 5}, "from 1 to 4"),
        (DropThree, {"board": (2, 4, 3)}, "each cell or column"),
        (DropThree, {"tuples": [(0, 12)]}, "cells from 0 to 11"),
        (DropThree, {"tuples": [0, 1]}, "a tuple names distinct cells"),
        (DropThree, {"afterstates": True}, "one player"),
        (PickADie, {"board": None}, "need a `board`"),
    ],
)
def test_a_claim_that_cannot_hold_is_refused(base, claims, message):
    rules = base()
    rules.spec = replace(base.spec, **claims)
    with pytest.raises(UserError, match=message):
        spec_of(rules)
