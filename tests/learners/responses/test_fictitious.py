import copy

import numpy as np
import pytest

from actors.players.player import normalise
from actors.players.table import Table, tabulate
from games import load_game
from games.exact.response import best_response
from games.exact.sequence_form import realisation
from learners.responses.fsp import FictitiousSelfPlay
from learners.responses.nfsp import NeuralFictitiousSelfPlay
from learners.responses.nfsp_counted import distinct_rows, flatten_counts
from tests.support.sparring import Sparring, build

BOTH = pytest.mark.parametrize("cls", [FictitiousSelfPlay, NeuralFictitiousSelfPlay])


def shown_random_responses(game, rounds, games, **settings):
    """A learner whose responses were chosen for it, and their tables."""
    learner, rng, tables = build(FictitiousSelfPlay, game, **settings), np.random.default_rng(0), []
    for index in range(rounds):
        learner.values = np.where(game.tree.legal, rng.random(game.tree.legal.shape), -1)
        tables.append(np.eye(game.actions)[learner.values.argmax(axis=1)])
        Sparring(game, games).train(learner, 1, start=index)
    return learner, tables


@pytest.mark.parametrize("recency", [0, 1, 2])
def test_the_average_plays_like_a_draw_from_the_responses(recency):
    game = load_game("kuhn_poker")
    learner, tables = shown_random_responses(game, 5, 100_000, recency=recency, average_share=0.9)
    plans = [realisation(game.sequences, table) for table in tables]
    weights = np.arange(1, 6) ** recency
    expected = np.average(plans, axis=0, weights=weights)
    found = realisation(game.sequences, tabulate(game, learner.policy()))
    np.testing.assert_allclose(found, expected, atol=0.015)
    naive = realisation(game.sequences, np.average(tables, axis=0, weights=weights))
    assert np.abs(naive - expected).max() > 0.05


def test_the_fitted_values_are_those_of_a_best_response_to_the_average():
    game = load_game("leduc_poker")
    learner, _ = shown_random_responses(game, 4, 300_000, anticipation=0, sweeps=6)
    exact = best_response(game, tabulate(game, learner.policy())).payoffs[0]
    names = game.information_state_strings(game.tree.node)
    openings = [" " not in name for name in names]  # the first seat's, one for each card
    values = np.where(game.tree.legal, learner.values, -np.inf)[openings].max(axis=1)
    assert len(values) == 6
    assert values.mean() == pytest.approx(exact, abs=0.06)


def test_the_average_network_fits_the_behaviour():
    game = load_game("kuhn_poker")
    learner = build(NeuralFictitiousSelfPlay, game, average_steps=20)
    Sparring(game, 1024).train(learner, 40)
    counted = normalise(learner.form.behaviour, game.tree.legal)
    np.testing.assert_allclose(tabulate(game, learner.policy()), counted, atol=0.05)


@BOTH
def test_the_unit_of_the_payoffs_does_not_matter(cls):
    game = load_game("kuhn_poker")
    scaled = copy.copy(game)
    scaled.tree = game.tree._replace(payoff=1024 * game.tree.payoff)
    learners = [build(cls, game), build(cls, scaled)]
    for learner in learners:
        Sparring(learner.game, 256).train(learner, 10)
    values = [learner.state()["values"] for learner in learners]
    np.testing.assert_array_equal(1024 * values[0], values[1])
    assert learners[0].policy().freeze().hash() == learners[1].policy().freeze().hash()


@BOTH
def test_actors_are_sent_tables_and_the_whole_budget(cls):
    game = load_game("kuhn_poker")
    requests = build(cls, game).requests(Sparring(game, 1001).round(0))
    assert sum(request.games for request in requests) == 1001
    assert isinstance(requests[0].opponent, Table) and requests[1].player is requests[0].opponent


@pytest.mark.parametrize(
    ("name", "budget", "reason"),
    [("2048", 0, "needs two players"), ("kuhn_poker", 0, "too large to compile")],
)
def test_refusals_say_why(name, budget, reason):
    assert reason in FictitiousSelfPlay.refusal(load_game(name, budget), FictitiousSelfPlay.Settings())


def test_observations_that_would_fill_the_memory_go_through_the_buffers(monkeypatch):
    game, cls = load_game("leduc_poker"), NeuralFictitiousSelfPlay
    monkeypatch.setattr(game, "observation_size", 100_000)
    assert cls.Settings().buffered(game)


def test_distinct_rows_rebuild_the_array():
    array = np.random.default_rng(0).integers(2, size=(200, 4)).astype(np.float32)
    firsts, which = distinct_rows(array)
    assert len(firsts) == len({tuple(row) for row in array})
    np.testing.assert_array_equal(array[firsts][which], array)


def test_flattened_counts_keep_each_row_in_proportion():
    weights = flatten_counts(np.array([[1.0, 3.0], [0.0, 0.0], [64.0, 0.0]]))
    np.testing.assert_allclose(weights, [[0.05, 0.15], [0, 0], [0.8, 0]])
