import logging

import numpy as np
import pytest

from games import load_game
from games.exact import equilibrium as solver
from games.exact import markov, saddle_point
from games.exact.equilibrium import equilibrium, perfect_play
from games.exact.outcomes import payoff_distribution
from games.exact.response import best_response, exploitability
from games.exact.saddle_point import cfr_plus, linear_programme
from games.matrix_games import solve_matrix
from tests.support import random_games as plain

LEDUC_VALUE = -0.085606424078

THREE_LEVELS = """
class Tree:
    actions = 2
    def start(self): return ""
    def turn(self, state): return (0, 1, 0, -3)[len(state)]
    def legal(self, state, player): return 0, 1
    def play(self, state, action): return state + str(action)
    def payoffs(self, state):
        won = (7, 3, -4, -2, 5, 9, -6, -4)[int(state, 2)]
        return won, -won
"""


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(solver, "cached", lambda kind, key, compute: compute())
    monkeypatch.setattr("games.compilation.compiled.Compiled.memo", lambda game, compute: compute(game))


def played(game):
    return perfect_play(game, game.tree.node)


def test_the_three_level_tree(tmp_path):
    (tmp_path / "tree.py").write_text(THREE_LEVELS)
    game = load_game(f"{tmp_path}/tree.py:Tree")
    assert equilibrium(game).value == -2
    assert perfect_play(game, game.start(1)).tolist() == [[1, 0]]


def test_tic_tac_toe_is_a_draw_with_the_known_replies():
    game = load_game("tic_tac_toe")
    assert (equilibrium(game).value, exploitability(game, played(game))) == (0, 0)
    for moves, best in [([], range(9)), ([4], [0, 2, 6, 8]), ([0], [4]), ([1], [0, 2, 4, 7])]:
        assert perfect_play(game, game.replay(moves))[0] == pytest.approx(np.isin(range(9), best) / len(best))


@pytest.mark.parametrize(("kind", "options"), [("Open", {"depth": 4}), ("Hidden", {"depth": 3})])
def test_the_value_is_that_of_the_normal_form(kind, options):
    for game in plain.small_games(kind, 8, 16, **options):
        firsts, seconds = (list(plain.pure_strategies(game, seat)) for seat in (0, 1))
        matrix = [
            [plain.expected(game.source.rules, first | second) for second in seconds] for first in firsts
        ]
        assert equilibrium(game).value == pytest.approx(solve_matrix(np.array(matrix))[0], abs=1e-9)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("kind", ["Open", "Cyclic", "Hidden"])
def test_perfect_play_of_random_games_concedes_only_the_value(kind, together):
    for seed in range(8):
        game = plain.random_game(kind, seed=seed, together=together)
        value = equilibrium(game).value
        assert best_response(game, played(game)).payoffs == pytest.approx((value, -value), abs=1e-9)


@pytest.mark.parametrize("kind", ["Open", "Hidden"])
def test_a_single_player_gets_the_best_score(kind):
    for game in plain.small_games(kind, 4, 64, depth=4, players=1):
        rules = game.source.rules
        best = max(plain.expected(rules, strategy) for strategy in plain.pure_strategies(game, 0))
        assert equilibrium(game).value == pytest.approx(best, abs=1e-9)
        assert plain.expected(rules, plain.by_name(game, played(game))) == pytest.approx(best, abs=1e-9)


def test_soccer_is_fair_and_its_equilibrium_mixed():
    game = load_game("soccer")
    solved, table = equilibrium(game), played(game)
    assert abs(solved.value) < 1e-9
    assert solved.gap == exploitability(game, table) < 1e-9
    assert exploitability(game, np.eye(game.actions)[table.argmax(axis=1)]) > 0.01


def test_stage_games_may_be_solved_a_few_at_a_time(monkeypatch):
    game = load_game("oshi_zumo:coins=6,size=2")
    whole = markov.solve(game.tree)[0]
    monkeypatch.setattr(markov, "_CELLS_AT_ONCE", 100)
    assert markov.solve(game.tree)[0] == pytest.approx(whole, abs=1e-10)


def test_shapleys_iteration_stops_when_only_rounding_is_left(monkeypatch):
    game = plain.random_game("Cyclic", seed=0)
    settled = markov.solve(game.tree)[0]
    monkeypatch.setattr(markov, "_SIMPLEX_FLOOR", -1)
    assert game.simultaneous
    assert markov.solve(game.tree)[0] == pytest.approx(settled, abs=1e-9)


@pytest.mark.parametrize(("name", "value"), [("kuhn_poker", -1 / 18), ("leduc_poker", LEDUC_VALUE)])
def test_cfr_and_the_programme_agree(name, value):
    game = load_game(name)
    for table, tolerance in (linear_programme(game.sequences), 1e-9), (cfr_plus(game.sequences, 3000), 1e-4):
        assert exploitability(game, table) < tolerance
        assert payoff_distribution(game, table, table) @ game.payoffs == pytest.approx(value, abs=tolerance)


@pytest.mark.parametrize("limit", ["_LARGEST_PROGRAMME", "_PROGRAMME_SECONDS"])
def test_past_its_limits_the_programme_gives_way_and_the_true_gap_is_reported(monkeypatch, caplog, limit):
    monkeypatch.setattr(solver, limit, 0)
    monkeypatch.setattr(solver, "_CFR_ITERATIONS", 50)
    monkeypatch.setattr(saddle_point, "_REPORT_SECONDS", 0)
    game = load_game("leduc_poker")
    with caplog.at_level(logging.INFO, "selfplay"):
        solved = equilibrium(game)
    assert 1e-3 < solved.gap == exploitability(game, played(game)) < 0.1
    assert abs(solved.value - LEDUC_VALUE) <= solved.gap
    assert "CFR+: iteration 50 of 50" in caplog.text
