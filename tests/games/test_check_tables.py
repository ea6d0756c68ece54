"""`check` in games where each seat has a payoff of its own."""

from pathlib import Path

import pytest

from games import UserError, load_game
from games.check import check_game

SUPPORT = Path(__file__).parents[1] / "support"
SOUND, BUGGY = SUPPORT / "table_games.py", SUPPORT / "buggy_table_games.py"


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("games.check._SAMPLED_MOVES", 200)
    monkeypatch.setattr("games.check._TIMING", 0.01)


@pytest.mark.parametrize(
    ("name", "words", "moves"),
    [
        ("TwoPayoffs", "not one finite number per player", 4),
        ("OneEvaluation", "evaluate() gave 0.5, not one finite number per player", 0),
        ("Selfish", "unequal partners: players 0 and 2", 5),
        ("PaysAtTheEnd", "payoffs() must give the totals so far in every state", 0),
        ("NoisyRewards", "non-deterministic rules: payoffs()", 3),
        ("PlaysAPair", "too many values to unpack", 3),
        ("Reminded", "leaking observation", 2),
    ],
    ids=lambda value: str(value).split()[0],
)
def test_a_bug_is_reported_with_its_shortest_moves_and_refused(name, words, moves):
    [problem] = check_game(f"{BUGGY}:{name}").problems
    assert words in problem.problem and len(problem.moves) == moves
    with pytest.raises(UserError):
        load_game(f"{BUGGY}:{name}")


@pytest.mark.parametrize("budget", [None, 0], ids=["compiled", "sampled"])
def test_a_seat_that_never_moves_is_a_warning(budget):
    [warning] = check_game(f"{BUGGY}:TwoTakeTurns", budget).warnings
    assert "player 2 does not move" in warning.problem
    assert not check_game(f"{SOUND}:Nim", budget).warnings


def test_a_symmetry_must_keep_every_seats_payoff():
    [problem] = check_game(f"{BUGGY}:Lopsided").problems
    assert "has another payoff" in problem.problem
    assert check_game(f"{BUGGY}:Lopsided:fair=true").verified == ["board", "symmetries"]


def test_a_text_need_not_hold_the_pending_actions_of_a_simultaneous_move():
    assert check_game(f"{BUGGY}:Written").verified == ["to_text"]


def test_a_general_sum_game_has_nash_conv_and_no_value(cli):
    report = cli("check", f"{SOUND}:Dilemma", "--json").json
    assert report["random_payoffs"] == [9 / 4, 9 / 4] and report["random_payoff"] == 9 / 4
    assert report["random_nash_conv"] == pytest.approx(2 * (3 - 9 / 4))  # each would rather defect
    assert report["teams"] == [[0], [1]]
    assert report["perfect_payoff"] is report["payoff_sum"] is report["random_outcomes"] is None


def test_sampled_payoffs_agree_with_the_exact_ones():
    exact, sampled = (check_game("kuhn_poker:players=3", budget) for budget in (None, 0))
    assert exact.random_nash_conv == pytest.approx(2.0625)  # OpenSpiel's
    assert exact.random_margins is sampled.random_nash_conv is None
    for mean, estimate, margin in zip(
        exact.random_payoffs, sampled.random_payoffs, sampled.random_margins, strict=True
    ):
        assert abs(estimate - mean) < 2 * margin


def test_teams_are_shown_as_one_side(cli):
    printed = cli("check", f"{SOUND}:Signals").out
    assert "second and fourth seats, a team: +1\n" in printed and "does not guarantee" in printed
    assert "advantage" not in printed


def test_a_zero_sum_game_gives_both_seats_their_own_payoffs():
    report = check_game(f"{SUPPORT}/buggy_games.py:Points")
    assert report.teams is None and sum(report.random_payoffs) == pytest.approx(0.3)
    assert report.random_payoffs[0] == report.random_payoff


def test_a_simulator_is_only_played_and_says_why(cli):
    pytest.importorskip("pettingzoo")
    ended = cli("check", "pettingzoo:classic.tictactoe_v3")
    assert ended.status == 0 and "Nothing else was checked, because its states cannot be copied" in ended.out
    assert "second seat" in ended.out and "examining" not in ended.err


def test_forgetting_that_only_the_compiler_finds_has_an_example_too(monkeypatch):
    monkeypatch.setattr("games.check._SURVEY", 10)
    monkeypatch.setattr("games.check._SURVEY_OF_BROKEN", 10)
    report = check_game(f"{BUGGY}:RarelyForgetful")
    [warning] = report.warnings
    assert warning.moves[:-1] == (3, 1, 2, 0, 3, 2) and "perfect recall" in report.inexact
