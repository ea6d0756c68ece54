"""Each false claim of a spec is named, with moves that show it. True ones pass."""

from pathlib import Path

import numpy as np
import pytest

from games import load_game
from games.check import check_game
from games.compilation.tree_size import looks_past
from games.loading import load_rules
from games.validation.claims import verify_claims
from games.validation.effort import Effort, estimate_effort

ROOT = Path(__file__).parents[3]
FILE = ROOT / "tests/support/declared_games.py"
EFFORT = Effort(share=0.25, length=8)


def claims(name):
    return verify_claims(load_rules(name), EFFORT)


@pytest.mark.parametrize(
    ("name", "words", "shows"),
    [
        (
            "Claiming:claim=large_board",
            "board: (3, 3, 3) is more than the 18",
            lambda state: state == "." * 9,
        ),
        ("Claiming:claim=lossy_text", "a position with another text", lambda state: state != state[::-1]),
        ("Claiming:claim=unreadable_text", "to_text: '.........' is not a position", None),
        ("Claiming:claim=two_lines", "not one line", None),
        ("Claiming:claim=few_owners", "ownership: ownership() must give 9", None),
        ("Claiming:claim=fixed_owners", "left and right, the image of this position has other owners", None),
        ("Claiming:claim=numbers_for_names", "move_name: move_name() gave 0, not text", None),
        ("Claiming:claim=still_actions", "under symmetry 1", lambda state: state != state[::-1]),
        ("Interleaved", "is observed differently", None),
        ("TopRowDraws", "has another payoff", lambda state: state.count("x") >= 3),
        ("NoLateCorner", "has other legal moves", lambda state: state.count(".") == 6),
        ("Misere", "in_a_row: the move", lambda state: state.count("x") >= 2),
        ("Forgetting", "another player to move", lambda state: state[1] == 1),
        ("Unscorable:scored=true", "KeyError", None),
        ("Race:symmetries=square", "false symmetries: under the swap of rows and columns", None),
        ("Shells:left=0.2", "is not as likely", lambda state: state[1] != 1),
    ],
)
def test_a_false_claim_is_named_with_moves_that_show_it(name, words, shows):
    [problem] = claims(f"{FILE}:{name}").problems
    assert words in problem.problem
    assert not shows or shows(load_rules(f"{FILE}:{name}").replay(problem.moves)[0].state)


@pytest.mark.parametrize(
    ("name", "verified"),
    [
        (f"{FILE}:Noughts", "board max_moves symmetries"),
        (f"{FILE}:Tug", "action_names to_text max_moves"),
        (f"{FILE}:Shells", "board symmetries"),
        (f"{FILE}:Race:symmetries=mirror", "board max_moves symmetries"),
        (f"{ROOT}/examples/othello.py:PlainOthello:size=4", "board action_names symmetries"),
        ("othello", "board action_names to_text ownership symmetries"),
        ("hex:size=3", "board action_names to_text ownership symmetries"),
        ("go:size=5", "board action_names to_text max_moves ownership stones symmetries"),
        ("connect_four", "board action_names to_text stones in_a_row symmetries"),
        ("2048", "board action_names afterstates measures symmetries"),
        ("openspiel:breakthrough(rows=4,columns=3)", "board move_name"),
    ],
    ids=lambda value: value.rpartition("/")[2].split()[0],
)
def test_true_claims_pass(name, verified):
    found = verify_claims(load_rules(name), EFFORT._replace(length=8 if "declared" in name else 100))
    assert found == ([], verified.split(), [])


def test_a_symmetry_that_cannot_be_tested_is_not_called_true():
    problems, verified, [unverified] = claims(f"{FILE}:Race:symmetries=mirror,sealed=true")
    assert not problems and "symmetries" not in verified and "the swap of left and right" in unverified


def test_check_reports_claims_and_loading_warns_of_false_ones(cli, caplog):
    load_game(f"{FILE}:Interleaved", 0)
    assert "false symmetries" in caplog.text
    ended = cli("check", f"{FILE}:Forgetting")
    assert ended.status == 2 and "false to_text" in ended.out
    assert (
        "Moves: 0,0,0,0,0,0 (rest,rest,rest,rest,rest,rest)"
        in cli("check", f"{FILE}:Unscorable:scored=true").out
    )
    ended = cli("check", f"{FILE}:Tug:limit=3")
    assert "draws 0.0%, loses 0.0%; 87.5% reach the move limit" in ended.out and "examining" in ended.err


def test_costlier_rules_get_less_work_and_always_the_same():
    names = "kuhn_poker", f"{ROOT}/examples/othello.py:PlainOthello", "openspiel:hive"
    shares = [[estimate_effort(load_rules(name)).share for name in names] for _ in range(2)]
    assert shares[0] == shares[1] == sorted(shares[0], reverse=True) and shares[0][0] > 4 * shares[0][2]


@pytest.mark.parametrize(("name", "length"), [("tic_tac_toe", 8), ("oshi_zumo", 8), ("soccer", 30)])
def test_a_game_within_the_budget_never_looks_past_it(name, length):
    game, nodes = load_rules(name), len(load_game(name).tree.turn)
    assert not looks_past(game, nodes, length) and looks_past(game, nodes // 200, length)


@pytest.mark.slow
def test_a_large_game_is_checked_in_part_and_says_so():
    report = check_game("openspiel:hive")
    assert (report.problems, report.exhaustive, report.nodes) == ([], False, None)
    assert 1000 < report.examined_positions < 10_000 and np.isfinite(report.random_margin)
