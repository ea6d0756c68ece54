"""Exact answers where each seat has a payoff of its own."""

import numpy as np
import pytest

from actors.players.table import tabulate
from games import UserError, load_game
from games.compilation.compiled import Compiled
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import expected_returns
from games.exact.response import best_response
from games.loading import describe_speed
from games.payoffs import is_graded, margins
from tests.support import table_games
from tests.support.plain_walk import Arbitrary, best_response_payoff, endings

GAMES = (
    "Nim:stones=7",
    "Nim:players=4,stones=7,teams=true",
    "Unique",
    "Unique:players=2",
    "Unique:players=4,rounds=1",
    "Signals",
    "Dilemma",
    "Cooperation",
)


def load(name, budget=None):
    return load_game(f"{table_games.__file__}:{name}", budget)


@pytest.mark.parametrize("name", GAMES)
def test_best_responses_and_nash_conv_are_those_of_plain_recursion(name):
    game, policy = load(name), Arbitrary(0)
    rules, seating, table = game.source.rules, [policy] * game.players, tabulate(game, policy)
    own = sum(prob * payoffs for prob, payoffs in endings(rules, seating))
    best = [best_response_payoff(rules, seating, seat) for seat in range(game.players)]
    response = best_response(game, table)
    assert expected_returns(game, table) == pytest.approx(own, abs=1e-12)
    assert response.payoffs == pytest.approx(best, abs=1e-12)
    assert response.exploitability * game.players == pytest.approx(sum(best - own), abs=1e-12)
    for seat in range(game.players):  # its choices do win that much
        moves = (game.turn(game.tree.node) == seat)[:, None]
        deviated = np.where(moves, response.table(game.actions), table)
        assert expected_returns(game, deviated)[seat] == pytest.approx(best[seat], abs=1e-12)


def test_only_defecting_is_an_equilibrium_of_the_prisoners_dilemma():
    game = load("Dilemma")
    cooperate, defect = (np.tile(row, (2, 1)) for row in np.eye(2))
    assert best_response(game, cooperate).exploitability == 5 - 3
    assert best_response(game, defect).exploitability == 0


@pytest.mark.parametrize("budget", [None, 0])
@pytest.mark.parametrize("name", ["Nim", "Dilemma"])
def test_nothing_can_take_one_payoff_for_the_result(name, budget):
    game = load(name, budget)
    for ask in (game.payoff, game.evaluation, lambda states: game.playouts(states, np.random.default_rng(0))):
        with pytest.raises(UserError, match=r"two players, and .* has 3|constant sum"):
            ask(game.start(1))
    with pytest.raises(UserError, match="perfect play needs"):
        equilibrium(load(name))


@pytest.mark.parametrize("budget", [None, 0])
def test_rewards_along_the_way_come_once_everybody_has_moved(budget):
    game = load("Unique", budget)
    assert game.returns(game.replay([2, 0])).tolist() == [[0, 0, 0]]
    assert game.returns(game.replay([2, 0, 0])).tolist() == [[3, 0, 0]]
    assert game.returns(game.replay([2, 0, 0, 0, 1, 2])).tolist() == [[4, 2, 3]]
    assert game.keys(game.replay([2, 0])) == game.keys(game.replay([1, 1]))


def test_a_game_without_perfect_recall_is_not_compiled_and_says_why():
    game = load("Forgetful")
    assert not isinstance(game, Compiled)
    assert "exact figures withheld, because it lacks perfect recall" in describe_speed(game)


def test_teams_are_part_of_the_rules():
    alone, paired = (load(f"Nim:players=4,teams={teams}") for teams in ("false", "true"))
    assert (alone.side_count, paired.teams) == (4, ((0, 2), (1, 3)))
    assert not alone.identity.same_rules(paired.identity)


@pytest.mark.parametrize(
    ("returns", "graded"),
    [
        ([[1, 0, 0], [0, 0, 1], [0.5, 0.5, 0], [1 / 3, 1 / 3, 1 - 2 / 3]], False),
        ([[3, 2, 1], [1, 3, 2]], False),
        ([[1, 0, 0], [1 / 3, 1 / 3, 1 / 3], [0, 0, 0]], False),  # as a move limit adds
        ([[1, -1], [-1, 1], [0, 0]], False),
        ([[2, -2], [-1, 1]], True),
        ([[2, -1, -1], [3, -2, -1], [4, -2, -2]], True),
    ],
)
def test_payoffs_are_graded_if_the_finishing_order_does_not_decide_them(returns, graded):
    assert is_graded(np.array(returns, float)) == graded


def test_margins_are_over_other_teams_and_ignore_rounding():
    returns = np.array([[0.3, 1, 0.3, 1, 0.1 + 0.2]])
    assert margins(returns, [(0, 2), (1, 3), (4,)], 0).tolist() == [[0.3 - 1, 0]]
