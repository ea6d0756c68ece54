from pathlib import Path

import numpy as np
import pytest

from actors.players.table import tabulate
from actors.rollouts.decisions import merge
from games import CHANCE, TERMINAL, load_game
from games.exact.response import exploitability
from learners.gradients.reinforce import Reinforce
from tests.support.sparring import Sparring, build

EXAMPLES = Path(__file__).parents[3] / "examples"
RATIO = f"{EXAMPLES / 'ratio_game.py'}:RatioGame"
BIASED = f"matrix:file={EXAMPLES / 'biased_rock_paper_scissors.csv'}"
NETWORK = {"network": {"hidden": [8]}}


def payoff(game, table):
    """The first seat's, from the linear equations of the game's graph. `table` need not be normalised."""
    tree = game.tree
    flow = np.eye(len(tree.turn))
    for node, turn in enumerate(tree.turn):
        for edge in range(tree.first[node], tree.first[node + 1]):
            share = tree.chance[edge] if turn == CHANCE else table[tree.info[node], tree.move[edge]]
            flow[node, tree.child[edge]] -= share
    return np.linalg.solve(flow, np.where(tree.turn == TERMINAL, tree.payoff, 0))[0]


def exact_gradient(game, table_at, point, nudge):
    """By central differences: the sum over the seats of the gradient of its payoff through its own play."""
    first, gradient = (game.turn(game.tree.node) == 0)[:, None], np.zeros(point.shape)
    here = table_at(point)
    for index in np.ndindex(point.shape):
        for sign in (1, -1):
            moved = point.copy()
            moved[index] += sign * nudge
            there = table_at(moved)
            gain = payoff(game, np.where(first, there, here)) - payoff(game, np.where(first, here, there))
            gradient[index] += sign * gain / (2 * nudge)
    return gradient


def warmed_up(game, **settings):
    """Away from uniform play, with a baseline, and taking the unweighted gradient."""
    learner = build(Reinforce, game, method="simultaneous", visit_power=1, step_size=0.1, **settings)
    Sparring(game, 2000).train(learner, 3)
    return learner


def assert_near(sampled, exact):
    assert np.linalg.norm(sampled - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize("name", ["kuhn_poker", "oshi_zumo:coins=3,size=1", RATIO])
def test_a_table_steps_along_the_exact_policy_gradient(name):
    game = load_game(name)
    learner, legal = warmed_up(game), game.tree.legal
    before = tabulate(game, learner.policy())
    exact = exact_gradient(game, lambda table: table, before, 1e-5)
    along_simplex = legal * (exact - exact.sum(axis=1, keepdims=True) / legal.sum(axis=1, keepdims=True))
    Sparring(game, 300_000).train(learner, 1, start=3)
    assert_near((tabulate(game, learner.policy()) - before) / 0.1 * learner.unit, along_simplex)


def test_a_network_steps_along_the_exact_policy_gradient():
    game = load_game("kuhn_poker")
    learner = warmed_up(game, **NETWORK)
    twin, state = build(Reinforce, game, **NETWORK), learner.state()

    def table_at(point):
        twin.restore(state | {"model.point": point})
        return tabulate(game, twin.policy())

    exact = exact_gradient(game, table_at, state["model.point"], 1e-3)
    Sparring(game, 300_000).train(learner, 1, start=3)
    assert_near((learner.state()["model.point"] - state["model.point"]) / 0.1 * learner.unit, exact)


@pytest.mark.parametrize("settings", [{}, NETWORK])
def test_a_trial_is_played_but_never_frozen(settings):
    game = load_game("kuhn_poker")
    learner, sparring = build(Reinforce, game, **settings), Sparring(game, 500)
    sparring.train(learner, 2)
    real = tabulate(game, learner.policy())
    sparring.train(learner, 1, start=2)
    (request,) = learner.requests(sparring.round(3))
    assert request.opponent is request.player
    assert np.abs(tabulate(game, request.player) - real).max() > 1e-3
    np.testing.assert_array_equal(tabulate(game, learner.policy()), real)


def test_alternating_players_move_one_at_a_time():
    game = load_game(BIASED)
    learner, seats = build(Reinforce, game, method="alternating"), game.turn(game.tree.node)
    for index in range(4):
        before = tabulate(game, learner.policy())
        Sparring(game, 500).train(learner, 1, start=index)
        moved = np.abs(tabulate(game, learner.policy()) - before).max(axis=1) > 1e-9
        np.testing.assert_array_equal(moved, seats == index % 2)


def test_extra_gradient_converges_where_simultaneous_steps_circle():
    game, found = load_game(BIASED), {}
    for method in ("extragradient", "simultaneous"):
        learner = build(Reinforce, game, method=method, step_size=0.7)
        curve = []
        for start in range(0, 40, 2):
            Sparring(game, 30_000).train(learner, 2, start)
            curve.append(exploitability(game, tabulate(game, learner.policy())))
        found[method] = np.mean(curve[10:])
    assert 2 * found["extragradient"] < found["simultaneous"]


@pytest.mark.parametrize("settings", [{"step_size": 0.1}, {"step_size": 0.15, **NETWORK}])
def test_entropy_leads_to_the_quantal_response_equilibrium(settings):
    game, payoffs = load_game(BIASED), np.array([[0, -25, 50], [25, 0, -5], [-50, 5, 0]]) / 50
    learner = build(Reinforce, game, entropy=0.5, **settings)
    Sparring(game, 4000).train(learner, 120)
    table = tabulate(game, learner.policy())
    for own, other in (table, table[::-1]):
        reply = np.exp(payoffs @ other / 0.5)
        np.testing.assert_allclose(own, reply / reply.sum(), atol=0.02)


def test_the_ratio_game_pays_the_ratio():
    game, table = load_game(RATIO), np.array([[0.951941, 0.048059], [0.050485, 0.949515]])
    table = table[game.turn(game.tree.node)]
    assert payoff(game, table) == pytest.approx(0.605823, abs=1e-6)
    assert exploitability(game, table) < 1e-5


def test_it_learns_a_game_that_is_not_compiled():
    game = load_game("connect_four")
    learner, sparring = build(Reinforce, game), Sparring(game, 20)
    sparring.train(learner, 2)
    seen = merge([batch.record for batch in sparring.play(learner.requests(sparring.round(2)), 2)[0]])
    assert np.ptp(seen.behaviour_probs[seen.legal.all(axis=1)[seen.situations]]) > 0.01


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_step_that_breaks_the_network_shows_in_that_rounds_metrics():
    game = load_game("kuhn_poker")
    metrics = Sparring(game, 100).train(build(Reinforce, game, step_size=1e30, **NETWORK), 1)
    assert not np.isfinite(list(metrics.values())).all()


def test_it_refuses_one_player():
    assert "use ppo" in Reinforce.refusal(load_game("2048"), Reinforce.Settings())
