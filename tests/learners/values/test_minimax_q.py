import numpy as np
import pytest

from games import load_game
from games.exact.equilibrium import equilibrium
from learners.values.minimax_q import MinimaxQ
from tests.support.sparring import Sparring, build


def test_its_values_are_each_seats_minimax_values():
    game = load_game("oshi_zumo:coins=6,size=1")
    learner = build(MinimaxQ, game, exploration=1)
    Sparring(game, 4096).train(learner, 40)
    stages = np.flatnonzero(game.tree.joint)
    true = equilibrium(game).values[stages]
    assert (np.abs(true) > 0.1).any()
    for sign, states in ((1, stages), (-1, game.tree.child[game.tree.first[stages]])):
        rows = learner.rows.find(game.keys(states))
        np.testing.assert_allclose(learner.rows["value"][rows], sign * true, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("tic_tac_toe", "has turns"), ("goofspiel:cards=4", "hidden information"), ("connect_four", "too many")],
)
def test_it_refuses_what_it_cannot_solve_state_by_state(name, reason):
    assert reason in MinimaxQ.refusal(load_game(name), MinimaxQ.Settings())
