import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.rollouts.decisions import RecordDecisions, merge
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults, RecordTrajectories
from games import load_game
from learners.common.losses import clipped_surrogate, log_softmax
from learners.gradients.ppo import Ppo, PpoSettings, targets
from tests.support.sparring import Sparring, build

LOCK = f"{Path(__file__).parents[2] / 'support' / 'lock.py'}:Lock"
BIASED = f"matrix:file={Path(__file__).parents[3] / 'examples' / 'biased_rock_paper_scissors.csv'}"


def payoff_against_random(game, policy, games=1000):
    return Job(policy, Uniform(), games, RecordResults(), (0, 1), (0,)).run(game).payoff / games


def test_merged_samples_give_the_papers_objective():
    game, rng = load_game("leduc_poker"), np.random.default_rng(0)
    player = build(Ppo, game).policy()
    merged, plain = (
        Job(player, player, 300, recorder, (0, 1), (0,)).run(game).record
        for recorder in (RecordDecisions(True), RecordTrajectories(observations=True))
    )
    seen, probe = merge([merged]), rng.normal(size=(game.observation_size, 4)) / 4
    outputs = seen.observations @ probe
    taught = targets(seen, outputs[:, 3], 2.0, PpoSettings(visit_power=1, gae_lambda=0, discount=0.9))
    log_policy = log_softmax(torch.tensor(outputs[:, :3]), torch.tensor(seen.legal))
    found = clipped_surrogate(log_policy, *map(torch.tensor, taught[2:]), 0.2).numpy()

    outputs = plain.observations @ probe
    odds, values = np.exp(outputs[:, :3]) * plain.legal, outputs[:, 3]
    ratios = odds[np.arange(len(odds)), plain.actions] / odds.sum(axis=1) / plain.behaviour_probs
    returns = plain.rewards / 2 + 0.9 * ~plain.last * np.roll(values, -1)
    expected = np.minimum(ratios * (returns - values), ratios.clip(0.8, 1.2) * (returns - values))
    assert (ratios > 1.2).any() and (ratios < 0.8).any()
    assert np.mean(taught.weights * found) == pytest.approx(expected.mean())
    assert np.mean(taught.weights * taught.returns) == pytest.approx(returns.mean())


def test_stale_games_are_weighed_and_clipped_as_if_the_present_policy_had_played():
    game = load_game(BIASED)
    seen = merge([Job(Uniform(), Uniform(), 60, RecordDecisions(True), (0, 1), (0,)).run(game).record])
    present, values = np.tile([0.7, 0.2, 0.1], (len(seen.keys), 1)), np.zeros(len(seen.keys))
    stale, corrected = (targets(seen, values, 1.0, PpoSettings(), policy) for policy in (None, present))
    np.testing.assert_allclose(corrected.behaviour_probs, present)
    np.testing.assert_allclose(corrected.gains, stale.gains * [1, 0.6, 0.3])
    np.testing.assert_allclose(corrected.losses, stale.losses * [1, 0.6, 0.3])


def test_only_a_lag_above_1_is_corrected_for():
    sparring, hashes = Sparring(load_game("kuhn_poker"), 200), []
    stale = sparring.play(build(Ppo, sparring.game, seed=1).requests(sparring.round(0)), 0)
    for lag in (0, 1, 2):
        learner = build(Ppo, sparring.game)
        learner.update(stale, replace(sparring.round(0), lag=lag))
        hashes.append(learner.policy().freeze().hash())
    assert hashes[0] == hashes[1] != hashes[2]


def test_mirror_descent_finds_the_quantal_response_equilibrium():
    game, payoffs = load_game(BIASED), np.array([[0, -25, 50], [25, 0, -5], [-50, 5, 0]]) / 50
    rate = {"start": 3e-3, "end": 2e-4, "games": 400_000}
    learner = build(Ppo, game, entropy=0.3, kl=0.1, momentum=0, learning_rate=rate, network={"hidden": [16]})
    Sparring(game, 4000).train(learner, 120)
    table = tabulate(game, learner.policy())
    for own, other in (table, table[::-1]):
        reply = np.exp(payoffs @ other / 0.3)
        np.testing.assert_allclose(own, reply / reply.sum(), atol=0.02)


def test_kl_holds_the_policy_near_its_anchor():
    game, moved = load_game("kuhn_poker"), []
    for settings in ({}, {"kl": 5}, {"kl": 5, "anchor_rate": 0.01}):
        learner = build(Ppo, game, epochs=8, momentum=0, learning_rate=2e-4, **settings)
        before = tabulate(game, learner.policy())
        Sparring(game, 1000).train(learner, 10)
        moved.append(np.abs(tabulate(game, learner.policy()) - before).mean())
    assert moved[0] > 1.5 * moved[1] > 3 * moved[2]


@pytest.mark.parametrize(("name", "budget"), [("connect_four", None), ("tic_tac_toe", 0)])
def test_it_learns_to_beat_random_in_games_that_are_not_compiled(name, budget):
    game = load_game(name, budget)
    learner = build(Ppo, game, batch_size=256, learning_rate=3e-3)
    Sparring(game, 200).train(learner, 20)
    assert payoff_against_random(game, learner.policy()) > 0.35


def test_it_learns_a_single_player_game_whose_only_reward_is_rare_and_large():
    game = load_game(LOCK)
    learner = build(Ppo, game, learning_rate=3e-3)
    Sparring(game, 20).train(learner, 40)
    assert payoff_against_random(game, learner.policy()) > 900


@pytest.mark.parametrize("epochs", [1, 2])
def test_a_step_that_breaks_the_network_shows_in_that_rounds_metrics(epochs):
    game = load_game("kuhn_poker")
    metrics = Sparring(game, 100).train(build(Ppo, game, learning_rate=1e30, epochs=epochs), 1)
    assert not all(map(math.isfinite, metrics.values()))


def test_a_round_with_no_decision_of_its_own_changes_nothing():
    game = load_game(f"{LOCK}:players=2")
    learner = build(Ppo, game)
    before = learner.state()
    batch = Job(learner.policy(), Uniform(), 2, RecordDecisions(True), (1,), (0,)).run(game)
    assert learner.update([[batch]], Sparring(game, 2).round(0)) == {}
    np.testing.assert_equal(learner.state(), before)


@pytest.mark.parametrize(("budget", "cause"), [(0, "has none"), (None, "8,191 information states")])
def test_it_refuses_a_game_with_nothing_to_look_at(budget, cause):
    assert cause in Ppo.refusal(load_game(f"{LOCK}:digits=13", budget), PpoSettings())
