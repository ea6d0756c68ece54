"""XFP, PSRO and the league form of fictitious play, and their members in every command."""

import json

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.fictitious_play import XFPSolver

from actors.players.mixture import Mixture, pure_strategies
from actors.players.player import Uniform
from actors.players.table import tabulate
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordCounts
from games import load_game
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import payoff_distribution
from games.exact.response import best_response, exploitability
from league.evaluation.matches import table_of
from learners.catalogue import find_learner
from learners.responses import exact_oracle, sampled_oracle
from learners.responses.transitions import Transitions
from tests.support import random_games as plain
from tests.support.small_runs import quick
from tests.support.sparring import Sparring, build

OSHI_ZUMO = "oshi_zumo:coins=6,size=1"


def trained(name, game, rounds, games=1, **settings):
    learner = build(find_learner(name), game, **settings)
    Sparring(game, games).train(learner, rounds)
    return learner


@pytest.mark.parametrize(("name", "iterations"), [("kuhn_poker", 40), ("liars_dice(dice_sides=2)", 25)])
def test_xfp_equals_openspiels_at_every_iteration(name, iterations):
    """Rounding breaks ties, so OpenSpiel's responses are checked to be as good as ours, then replaced."""
    game, rules = load_game(f"openspiel:{name}"), pyspiel.load_game(name)
    learner, solver = build(find_learner("xfp"), game), XFPSolver(rules)
    keys = list(plain.by_name(game, game.tree.legal))
    for index in range(iterations):
        average = tabulate(game, learner.policy())
        ours = best_response(game, average)
        solver.compute_best_responses()
        theirs = np.zeros(average.shape)
        for info, state in enumerate(game.origins(game.tree.node)):
            for action, chance in solver._best_responses[keys[info][0]](state.state.native):
                theirs[info, action] = chance
        won = [
            payoff_distribution(game, *pair) @ game.payoffs for pair in [(theirs, average), (average, theirs)]
        ]
        assert (won[0], -won[1]) == pytest.approx(ours.payoffs, abs=1e-12)

        def respond(state, choice=dict(zip(keys, ours.choice, strict=True))):  # noqa: B006, B008
            best = choice[state.current_player(), state.information_state_string()]
            return [(action, float(action == best)) for action in state.legal_actions()]

        solver._best_responses, solver._iterations = [respond, respond], index + 1
        solver.update_average_policies()
        Sparring(game, 1).train(learner, 1, start=index)
        for (seat, state), row in plain.by_name(game, tabulate(game, learner.policy())).items():
            expected = solver.average_policy_tables()[seat][state]
            assert row[list(expected)] == pytest.approx(list(expected.values()), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["Open", "Hidden"])
def test_exact_psro_ends_at_an_equilibrium_and_stops_growing(kind, seed):
    game = plain.random_game(kind, seed=seed)
    learner = trained("psro", game, 80)
    assert exploitability(*table_of(game, learner.policy())) < 1e-7
    value = learner.shares[0] @ (learner.totals / learner.estimates) @ learner.shares[1]
    assert value == pytest.approx(equilibrium(game).value, abs=1e-7)
    size = learner.totals.shape
    Sparring(game, 1).train(learner, 5, start=80)
    assert learner.totals.shape == size


def test_the_sampled_meta_game_is_close_to_the_true_one():
    game = load_game("kuhn_poker")
    learner = trained("psro", game, 13, 100_000, response="learned")
    true = [
        learner.populations[0].payoffs(exact_oracle.gains(game, 0, s))
        for s in learner.populations[1].strategies
    ]
    np.testing.assert_allclose(learner.totals / learner.estimates, np.transpose(true), atol=0.04)
    assert min(learner.totals.shape) > 3


class Forfeit(plain.Hidden):
    """The first seat can end the game before the second has moved."""

    def turn(self, state):
        return plain.TERMINAL if state == (min(self.legal((), 0)),) else super().turn(state)


def test_sampled_gains_count_games_that_end_before_the_seat_moves():
    game = load_game(f"{__file__}:Forfeit:seed=1")
    strategies = pure_strategies(game, game.tree.legal.argmax(axis=1))
    job = Job(Uniform(), Mixture.of(game, strategies, np.ones(2)), 1000, RecordCounts(), (1,), (0,))
    true = exact_oracle.gains(game, 1, strategies[0])
    assert true[-1] != 0
    np.testing.assert_allclose(sampled_oracle.gains(game, [job.run(game)]), true)


def test_a_learned_response_wins_nearly_what_the_best_does():
    game, rng = load_game("leduc_poker"), np.random.default_rng(0)
    opponent = trained("psro", game, 20).policy()
    replay, table = Transitions(*game.tree.legal.shape), tabulate(game, opponent)
    replay.add([Job(Uniform(), opponent, 400_000, RecordCounts(), (0, 1), (0,)).run(game).record], 0)
    learned = np.eye(game.actions)[sampled_oracle.response(game, replay, rng)]
    won = (
        payoff_distribution(game, learned, table) - payoff_distribution(game, table, learned)
    ) @ game.payoffs
    assert 0.9 < won / 2 / exploitability(game, table) <= 1


def test_league_fsp_draws_each_past_response_equally_often():
    learner = trained("league_fsp", load_game("rock_paper_scissors"), 29, 600)
    table = table_of(learner.game, learner.policy())[1]
    for seat, population in enumerate(learner.populations):
        played = [population.strategies[number][0] % 3 for number in learner.responses[:, seat]]
        row = table[learner.game.turn(learner.game.tree.node) == seat][0]
        assert len(played) == 30 and row == pytest.approx(np.bincount(played) / 30)


@pytest.mark.parametrize("name", ["xfp", "psro", "league_fsp"])
def test_a_game_without_an_unmerged_tree_is_refused_before_training(cli, tmp_path, name):
    error = cli("train", *quick("game=soccer", f"learner.name={name}"), "--out", tmp_path / "run").error
    assert "needs the unmerged tree, and soccer has none" in error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("response", "source"), [("exact", "the exact game tree"), ("learned", "sampled games")]
)
def test_a_psro_run_says_what_it_learned_from(cli, tmp_path, response, source):
    settings = quick("game=kuhn_poker", "learner.name=psro", f"learner.response={response}")
    status = cli("train", *settings, "--out", tmp_path / "run", "--json").json
    assert status["measured"]["main"].endswith(f"Nash mixture, learned from {source}")
    assert (status["generations"][-1]["games"] > 0) == (response == "learned")


def test_an_exported_mixture_is_as_exploitable_as_openspiel_finds_it(cli, tmp_path):
    settings = quick("game=openspiel:leduc_poker", "learner.name=psro", "rounds=10", "generations=1")
    [member] = cli("train", *settings, "--out", tmp_path / "run", "--json").json["generations"]
    assert cli("export", tmp_path / "run", "--format", "json", "--out", tmp_path / "policy.json").status == 0
    first, second = json.loads((tmp_path / "policy.json").read_text())["policy"]
    policy = {state: [(int(a), p) for a, p in row.items()] for state, row in (first | second).items()}
    assert member["exploitability"] == pytest.approx(
        pyspiel.exploitability(pyspiel.load_game("leduc_poker"), policy)
    )


@pytest.mark.parametrize("name", ["xfp", "psro"])
def test_a_member_that_goes_by_history_works_in_every_command(cli, tmp_path, name):
    run, file = tmp_path / "run", tmp_path / "policy.json"
    settings = quick(f"game={OSHI_ZUMO}", f"learner.name={name}", "rounds=6", "generations=1")
    [member] = cli("train", *settings, "--out", run, "--json").json["generations"]
    evaluation = cli("evaluate", run, "--json").json
    assert evaluation["exact"] and evaluation["exploitability"] == member["exploitability"] > 0

    assert cli("export", run, "--format", "json", "--out", file).status == 0
    exported = json.loads(file.read_text())
    rules = pyspiel.load_game("turn_based_simultaneous_game(game=oshi_zumo(coins=6,size=1,min_bid=1))")
    policy, waiting = {}, [rules.new_initial_state()]
    while waiting:
        if not (state := waiting.pop()).is_terminal():
            seat, line = state.current_player(), state.history()
            row = exported["policy"][seat][",".join(map(str, line[: len(line) - seat]))]
            policy[state.information_state_string()] = [(int(a), p) for a, p in row.items()]
            waiting += map(state.child, state.legal_actions())
    assert exported["by_history"]
    assert member["exploitability"] == pytest.approx(pyspiel.exploitability(rules, policy), abs=1e-12)

    lines = ["1,1,2,2", "2,2,1,1"]
    analysis = cli("analyze", run, "--json", input="\n".join(lines)).json
    assert [position["policy"] for position in analysis["positions"]] == [
        exported["policy"][0][k] for k in lines
    ]
    assert "Moves: 1" in cli("play", run, "--seed", 0, input="1\n" * 6).out
