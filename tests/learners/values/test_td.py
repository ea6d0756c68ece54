from pathlib import Path

import numpy as np
import pytest

from actors.opponents.minimax import action_values
from actors.players.player import Uniform
from actors.players.table import Table
from actors.rollouts.jobs import Job
from actors.values.afterstates import RecordAfterstates
from actors.values.functions import TableValues
from actors.values.rewards import Rewards
from games import UserError, load_game
from learners.values import approximators
from learners.values.approximators import Steps
from learners.values.bootstrap import Bootstrap
from learners.values.td import TemporalDifference
from tests.support.sparring import Sparring, build

GAMES = Path(__file__).parents[2] / "support/search_games.py"
THREE = np.array([1, 2, 3], np.uint64)


def learned(lambda_, skipped=(False, False, False), **settings):
    """A table's values after one game of three afterstates, which pays 1, 2 and 4."""
    game = load_game("tic_tac_toe")
    values = build(TemporalDifference, game, coherence=False, **settings).values
    last, rewards = np.array([False, False, True]), np.array([1.0, 2, 4])
    steps = Steps(THREE, np.array([1, -1, 1], np.int8), np.zeros(3), rewards, last, np.array(skipped))
    values.learn(steps, lambda_, Sparring(game, 1).round(0))
    return values.function()(THREE).tolist()


@pytest.mark.parametrize("at_once", [1, 2, 100])
def test_a_game_teaches_the_lambda_returns_worked_by_hand(at_once, monkeypatch):
    monkeypatch.setattr(approximators, "_STEPS_AT_ONCE", at_once)
    assert learned(1.0) == [7 / 2, -6 / 2, 4 / 2]
    assert learned(0.0) == [(1 + 2) / 2, -(2 + 2) / 2, 4 / 2]
    assert learned(0.5) == [(1 + (5 + 2.5) / 2) / 2, -(2 + (4 + 2) / 2) / 2, 4 / 2]
    assert learned(1.0, discount=0.5, step_size=1) == [3, -4, 4]
    assert learned(1.0, skipped=(False, True, False)) == [1 / 2, 0, 4 / 2]


def test_lambda_follows_its_schedule_and_a_constant_is_stored_as_a_number():
    game, falling = load_game("tic_tac_toe"), {"start": 1, "end": 0, "games": 200}
    sparring, hashes = Sparring(game, 100), []
    for td_lambda in (falling, 0.5, 1):
        learner = build(TemporalDifference, game, td_lambda=td_lambda)
        sparring.train(learner, 1, start=1)
        hashes.append(learner.policy().freeze().hash())
    assert hashes[0] == hashes[1] != hashes[2]
    assert TemporalDifference.Settings(td_lambda=0.25).model_dump(mode="json")["td_lambda"] == 0.25


def test_coherence_shrinks_steps_when_errors_disagree():
    game = load_game("tic_tac_toe")
    values = build(TemporalDifference, game, step_size=1).values
    # Learned from the end: errors of 3 and -2 take whole steps, and the next takes |3 - 2| / (3 + 2).
    values.learn(Steps.towards(THREE[[0, 0, 0]], np.array([6.0, 1, 3])), 0.0, Sparring(game, 1).round(0))
    assert values.function()(THREE[:1]) == pytest.approx(1 + 5 / 5)


@pytest.mark.parametrize(
    ("cls", "options", "settings", "error"),
    [
        (TemporalDifference, "players=1,luck=true", {"off_policy": True, "td_lambda": 0}, 0.05),
        (Bootstrap, "graded=true", {"step_size": 1, "coherence": False}, 1e-6),
        (Bootstrap, "luck=true", {"step_size": 1, "coherence": False}, 1e-6),
    ],
)
def test_values_reach_the_exact_ones_with_chance_and_extra_turns(cls, options, settings, error):
    game = load_game(f"{GAMES}:Tangle:{options}")
    learner = build(cls, game, exploration=0.8, **settings)
    Sparring(game, 4000).train(learner, 25)
    states = game.tree.node[np.argsort(game.tree.node)[:30]]
    legal = game.legal(states)
    found = learner.policy().with_options(game, depth=1).action_values(game, states)
    assert np.abs(found - action_values(game, states))[legal].mean() < error


@pytest.mark.parametrize("function", ["table", "network"])
def test_monte_carlo_learns_what_random_play_is_worth_to_whoever_moves(function):
    game = load_game(f"{GAMES}:Tangle:luck=true")
    rates = {"start": 0.02, "end": 0.001, "games": 30_000}
    settings = {"function": function, "td_lambda": 1, "exploration": 1, "step_size": 0.2}
    learner = build(TemporalDifference, game, **settings, learning_rate=rates, network={"hidden": []})
    Sparring(game, 2000).train(learner, 15)
    states = game.tree.node[np.argsort(game.tree.node)[:12]]
    rows, actions = np.nonzero(game.legal(states))
    after = np.repeat(game.step(states[rows], actions), 4000)
    played = game.playouts(after, np.random.default_rng(0)).reshape(-1, 4000).mean(axis=1)
    expected = played * (1 - 2 * game.turn(states[rows]))
    assert set(game.turn(states)) == {0, 1} and np.abs(expected).mean() > 0.08
    assert np.abs(learner.policy().action_values(game, states)[rows, actions] - expected).mean() < 0.04


@pytest.mark.parametrize(
    ("name", "rewards"),
    [
        ("tic_tac_toe", {"win": 20, "draw": 10, "loss": 0, "step": -2}),
        (f"{GAMES}:Tangle:graded=true", {"loss": -3, "log2": True}),
        ("2048", {"log2": True, "step": -1}),
    ],
)
def test_a_player_weighs_what_a_move_pays_at_once_as_its_learner_does(name, rewards):
    game, player = load_game(name), Uniform()
    after = Job(player, player, 50, RecordAfterstates(TableValues), (0, 1), (0,)).run(game).record
    over = after.signs == 0
    paid = over if game.players == 2 else ~over
    known = Rewards(**rewards).known(after.gained, over)
    shaped = Rewards(**rewards).shape(after.seen.rewards, after.seen.last)
    assert paid.any() and known[paid].tolist() == shaped[paid].tolist()


def test_one_seat_learns_only_its_own_afterstates():
    game = load_game("tic_tac_toe")
    learner = build(TemporalDifference, game, seats="second")
    Sparring(game, 200).train(learner, 2)
    known = np.isin(game.tree.keys, learner.policy().function.keys)
    assert set(game.turn(game.tree.node[known])) == {0}


def test_n_tuples_learn_2048():
    game = load_game("2048")
    learner, sparring = build(TemporalDifference, game, exploration=0), Sparring(game, 100)
    sparring.train(learner, 5)
    batch = sparring.play(learner.requests(sparring.round(5)), 5)[0][0]
    assert batch.payoff / batch.games > 8000  # random play scores about 1,100, and the greediest slide 3,000


@pytest.mark.parametrize("function", ["table", "ntuples", "network"])
def test_either_learner_starts_from_a_member_of_the_other(function):
    game = load_game("mnk")
    learner = build(TemporalDifference, game, function=function)
    Sparring(game, 50).train(learner, 2)
    member = learner.policy().freeze()
    heir = build(Bootstrap, game, seed=1, function=function, depth=1)
    assert heir.policy().freeze().hash() != member.hash()
    heir.start_from(member.to_player())
    assert heir.policy().freeze().hash() == member.hash()
    Sparring(game, 50).train(heir, 1)
    assert heir.policy().freeze().hash() != member.hash() == learner.policy().freeze().hash()


@pytest.mark.parametrize(
    ("theirs", "ours", "message"),
    [
        ({}, {"function": "ntuples"}, "function=table, not ntuples"),
        ({"tuples": [[0, 1]]}, {"function": "ntuples"}, "other tuples"),
        ({"tuples": [[0]], "cell_kinds": 2}, {"tuples": [[0]]}, "cell_kinds"),
        ({"function": "ntuples"}, {"function": "ntuples", "rewards": {"win": 5}}, "shaped rewards"),
        ({"function": "network"}, {"function": "network", "network": {"hidden": 8}}, r"hidden \[64, 64\]"),
        (None, {}, "afterstate values.*is a table"),
    ],
)
def test_a_member_that_does_not_fit_is_named(theirs, ours, message):
    game = load_game("mnk")
    member = (
        Table(THREE, np.ones((3, 9)))
        if theirs is None
        else build(TemporalDifference, game, **theirs).policy()
    )
    with pytest.raises(UserError, match=message):
        build(TemporalDifference, game, **ours).start_from(member)


@pytest.mark.parametrize(
    ("cls", "name", "settings", "message"),
    [
        (TemporalDifference, "kuhn_poker", {}, "hidden information"),
        (TemporalDifference, "rock_paper_scissors", {}, "simultaneous moves"),
        (TemporalDifference, f"{GAMES}:Gamble", {"function": "ntuples"}, "need the board"),
        (TemporalDifference, "tic_tac_toe", {"step_size": 2}, "between 0 and 1"),
        (TemporalDifference, "mnk", {"function": "table", "tuples": [[0]]}, "function=ntuples"),
        (TemporalDifference, "2048", {"tuples": [[0, 16]]}, "cells from 0 to 15"),
        (TemporalDifference, "2048", {"tuples": [[1, 1]]}, "distinct"),
        (TemporalDifference, "2048", {"cell_kinds": 17}, "of 16 kinds"),
        (TemporalDifference, "mnk", {"cell_kinds": 2}, "function=ntuples"),
        (TemporalDifference, "2048", {"tuples": []}, "from 1 to"),
        (TemporalDifference, "2048", {"tuples": [list(range(7))]}, "fewer or shorter"),
        (TemporalDifference, "2048", {"rewards": {"win": 1}}, "one player"),
        (Bootstrap, "connect_four", {"rewards": {"win": 2}}, "own payoffs"),
        (Bootstrap, "connect_four", {"member_depth": 30}, "member_depth=30 would run for hours"),
        (Bootstrap, "2048", {"targets": "td_leaf"}, "use targets=treestrap"),
    ],
)
def test_refusals_name_the_cause(cls, name, settings, message):
    assert message in cls.refusal(load_game(name), cls.Settings(**settings))
