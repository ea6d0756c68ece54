"""Learners in games that are not scalar: those that take them learn, and the others refuse."""

import numpy as np
import pytest
from safetensors.numpy import load, save

from actors.players.player import normalise
from actors.players.table import tabulate
from configs.plan import read_plan
from games import UserError, load_game
from games.exact.response import exploitability
from games.exact.sequence_form import realisation
from learners.catalogue import LEARNERS, find_learner
from tests.support import table_games
from tests.support.sparring import Sparring, build

FILE, KUHN = table_games.__file__, "kuhn_poker:players=3"
ABLE = {"q_learning", "ppo", "fsp", "nfsp", "mccfr", "alphazero"}
BUFFERS = {"network": {"hidden": 32}, "buffers": {"always": True, "replay": 4000, "anticipation": 0.3}}
CASES = {  # learner, game, rounds, the NashConv that it reaches, and settings
    "q-learning": ("q_learning", f"{FILE}:Nim", 10, 0.0, {}),
    "ppo": ("ppo", f"{FILE}:Nim:players=4,teams=true", 60, 0.05, {"learning_rate": 0.01}),
    "fsp": ("fsp", KUHN, 150, 0.15, {}),
    "fsp-teams": ("fsp", f"{FILE}:Nim:players=4,stones=7,teams=true", 40, 0.05, {}),
    "nfsp": ("nfsp", KUHN, 100, 0.3, {}),
    "nfsp-buffered": ("nfsp", f"{FILE}:Nim:stones=5", 40, 0.3, BUFFERS),
    "mccfr": ("mccfr", KUHN, 150, 0.15, {}),
    "mccfr-rewards": ("mccfr", f"{FILE}:Unique", 100, 0.3, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_it_learns_and_resumes_exactly(case):
    name, game, rounds, reaches, settings = CASES[case]
    game = load_game(game)
    sparring = Sparring(game, 1024)
    learner, resumed = (build(find_learner(name), game, seed, **settings) for seed in (0, 1))
    before = game.players * exploitability(game, tabulate(game, learner.policy()))
    sparring.train(learner, rounds)
    assert game.players * exploitability(game, tabulate(game, learner.policy())) <= reaches < before / 2
    resumed.restore(load(save(learner.state())))
    for each in (learner, resumed):
        sparring.train(each, 2, start=rounds)
    np.testing.assert_equal(learner.state(), resumed.state())


@pytest.mark.parametrize("players", [2, 3])
def test_alphazeros_values_can_hold_what_is_left_to_win_though_final_payoffs_are_smaller(players):
    game = load_game(f"{FILE}:Investment:players={players}")
    learner, sparring = build(find_learner("alphazero"), game, 0, simulations=2), Sparring(game, 64)
    sparring.train(learner, 1)
    assert np.abs(game.payoffs).max() == 1 and learner.unit == 2 * 11


def test_the_average_of_mccfr_weighs_a_policy_by_the_seats_own_reach_alone():
    game = load_game(KUHN)
    learner, sparring = build(find_learner("mccfr"), game, 0), Sparring(game, 40_000)
    plans = np.zeros(game.tree.legal.size)
    for index in range(4):
        current = learner.requests(sparring.round(index))[0].opponent
        plans += (index + 1) * realisation(game.sequences, tabulate(game, current))[:-1]
        sparring.train(learner, 1, start=index)
    expected = normalise(plans.reshape(game.tree.legal.shape), game.tree.legal)
    assert tabulate(game, learner.policy()) == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_others_refuse_by_name(name):
    settings = f"game={FILE}:Nim", f"learner={name}"
    if name in ABLE:
        assert read_plan(None, settings).game.players == 3
        return
    with pytest.raises(
        UserError, match=rf"{name} cannot learn .*Nim: it needs two players.* has 3; use one of"
    ):
        read_plan(None, settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("Nim league.mix.nash=1", "Nash mixture, which needs two players"),
        ("Dilemma agents.rival.role=nash_exploiter", "Nash mixture, which needs payoffs with a constant sum"),
        ("Cooperation agents.rival.role=main_exploiter", "has one team, so there is nobody to exploit"),
        ("Signals lower_bound.always=true", "has teams, whose gain is no bound"),
        ("Nim learner.rewards.win=2", "does not say who won"),
        ("Forgetful learner=fsp", "because it lacks perfect recall"),
        ("Nim learner=examples/my_learner.py:RegretMatching", "multiplayer = True"),
    ],
)
def test_settings_that_need_two_zero_sum_players_are_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        read_plan(None, f"game={FILE}:{settings}".split())
