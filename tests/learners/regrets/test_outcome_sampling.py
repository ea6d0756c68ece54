"""Sampled regrets and returns, against a plain walk of Kuhn poker's tree."""

import numpy as np
import pytest

from actors.players.player import Noisy, normalise
from actors.players.table import Table
from actors.rollouts.histories import RecordHistories, merge_histories
from actors.rollouts.jobs import Job
from games import CHANCE, TERMINAL, load_game
from learners.gradients.rnad import regularised_returns
from learners.regrets.deep_cfr import DeepCfr, _paired
from learners.regrets.outcome_sampling import estimate
from tests.support.sparring import Sparring, build

GAMES = 200_000


@pytest.fixture(scope="module")
def kuhn():
    game = load_game("kuhn_poker")
    table = normalise(np.random.default_rng(0).random(game.tree.legal.shape) + 0.1)
    current = Table(game.tree.keys, table)
    jobs = [
        Job(Noisy(current, 0.6), current, GAMES // 2, RecordHistories(False), (0, 1), (n,)) for n in (0, 1)
    ]
    seen = merge_histories([job.run(game).record for job in jobs])
    return game.tree, table, seen, np.searchsorted(game.tree.keys, seen.decisions.keys)


def walk(tree, table, strays):
    """By information state: each action's counterfactual value after it is taken, and the others' reach."""
    values, reaches = np.zeros(table.shape), np.zeros(len(table))

    def visit(node, reach):
        if (turn := tree.turn[node]) == TERMINAL:
            return tree.payoff[node]
        edges, info, sign = range(tree.first[node], tree.first[node + 1]), tree.info[node], 1 - 2 * turn
        if turn == CHANCE:
            return sum(tree.chance[e] * visit(tree.child[e], reach * tree.chance[e]) for e in edges)
        after = [
            visit(tree.child[e], reach * np.where([turn, 1 - turn], table[info, tree.move[e]], 1))
            for e in edges
        ]
        values[info] += reach[turn] * sign * np.array(after)
        reaches[info] += reach[turn]
        return table[info] @ (after - sign * strays[info])

    visit(0, np.ones(2))
    return values, reaches


@pytest.mark.parametrize("size", [0, 1])
def test_regrets_are_unbiased_whatever_the_baseline(kuhn, size):
    tree, table, seen, infos = kuhn
    values, _ = walk(tree, table, np.zeros(table.shape))
    baselines = size * np.random.default_rng(1).normal(size=table.shape)
    found = estimate(seen, table[infos], baselines, seen.decisions.situations, merged=False)
    exact = values - (table * values).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(found.regrets / (GAMES / 2), exact[infos], atol=0.012)
    assert np.abs(exact).max() > 0.2


def test_weighted_visits_of_the_other_seat_follow_its_own_reach(kuhn):
    _, table, seen, infos = kuhn
    game = load_game("kuhn_poker")
    found = estimate(seen, table[infos], np.zeros(table.shape), seen.decisions.situations, merged=False)
    own_reach = np.append(table, 1)[game.sequences.previous][infos]  # nobody moves three times
    visits = seen.decisions.by_situation(found.weights * ~seen.own) / (GAMES / 2)
    np.testing.assert_allclose(visits, own_reach / 3, rtol=0.05)


@pytest.mark.parametrize("trace", [0, 0.6])
def test_the_regularised_games_values_are_a_fixed_point_of_its_returns(kuhn, trace):
    tree, table, seen, infos = kuhn
    strays = np.random.default_rng(2).normal(size=table.shape)
    values, reaches = walk(tree, table, strays)
    q = (values / reaches[:, None])[infos]
    returns = regularised_returns(seen, table[infos], q, strays[infos], 1.0, trace)
    means = seen.decisions.by_action(returns * seen.own) / seen.decisions.by_action(seen.own)
    np.testing.assert_allclose(means, q, atol=0.08)


def test_the_baseline_sees_nothing_that_follows_the_move():
    game = load_game("phantom_tic_tac_toe:rows=2,columns=3", 0)
    learner = build(DeepCfr, game)
    [[batch, _]] = Sparring(game, 100).play(learner.requests(Sparring(game, 100).round(0)), 0)
    seen, size = batch.record, game.observation_size
    (pairs, rows), latest = _paired(seen), np.zeros((2, size))
    for step, seat in enumerate(seen.seats):
        latest[seat] = seen.decisions.observations[seen.decisions.situations[step]]
        np.testing.assert_array_equal(pairs[rows[step]], np.append(latest[seat], latest[1 - seat]))
        latest *= not seen.decisions.last[step]


def test_a_full_memory_keeps_the_most_visited():
    game = load_game("leduc_poker")
    small, whole = (build(DeepCfr, game, memory=memory) for memory in (40, 10_000))
    for learner in (small, whole):
        Sparring(game, 2000).train(learner, 1)
    kept, every = (np.sort(each.memories["regrets"].rows["visits"]) for each in (small, whole))
    np.testing.assert_array_equal(kept, every[-30:])
