"""Each kind of bug is planted in a small game. It must be found, reproduced by its moves, and refused."""

import re
from pathlib import Path

import pytest

from games import UserError, load_game
from games.check import check_game
from games.compilation.compiler import compile_game
from games.errors import RulesError
from games.loading import load_rules
from games.validation.audit import kind

BUGGY = Path(__file__).parent.parent / "support" / "buggy_games.py"


def named(name):
    return f"{BUGGY}:{name}"


def state_after(rules, moves):
    state = rules.start()
    for move in moves:
        state = rules.play(state, move)
    return state


def other_line(problem):
    return [int(move) for move in re.search(r"after ([\d,]*\d)", problem.problem)[1].split(",")]


FINDINGS = [
    ("NotZeroSum", "not zero-sum", (1, 2, 0, 0, 0)),
    ("NotConstantSum", "should sum to 0.3", (1, 2, 0, 0, 0)),
    ("RepeatingCoin", "must be distinct", ()),
    ("Stuck", "no legal move", (0, 1, 1)),
    ("UnfairCoin", "chances must", ()),
    ("Raising", "ZeroDivisionError", (1, 2, 2)),
    ("RaisingRender", "IndexError", ()),
    ("Masking", "looks like a mask", (0,)),
    ("ForgetsToEvaluate", "evaluate() gave None", None),
    ("SelfContaining", "contains itself", ()),
    ("SignedPlayers", "there is no chance_outcomes()", (0,)),
    ("MutatingPlay", "mutated state: play()", (0,)),
    ("MutatingLegal", "mutated state: legal()", (0, 2)),
    ("MutatingPayoffs", "mutated state: payoffs()", (0, 0, 0, 0, 0)),
    ("MutatingObserve", "mutated state: observe()", (0,)),
    ("MutatingTurn", "mutated state: turn()", (0, 2)),
    ("PeekingLegal", "different legal moves", (1, 0)),
    ("Leaking", "leaking observation", (1, 0)),
    ("ClaimsNothingHidden", "hidden information", (1, 0)),
    ("RandomPlay", "non-deterministic rules: play()", None),
    ("RandomPayoffs", "non-deterministic rules: payoffs()", None),
    ("RandomConstructor", "non-deterministic rules: payoffs()", None),
    ("CountingInSelf", "non-deterministic rules", None),
    ("Circling", "endless play", None),
    ("NeverOver", "endless play", None),
    ("CoarseDescribe", "merged states", None),
]


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("games.check._SAMPLED_MOVES", 1000)
    monkeypatch.setattr("games.check._SURVEY", 2000)
    monkeypatch.setattr("games.check._SURVEY_OF_BROKEN", 2000)
    monkeypatch.setattr("games.check._TIMING", 0.02)
    monkeypatch.setattr("games.backends.interpreted.MAX_MOVES", 500)


@pytest.mark.parametrize(("name", "words", "moves"), FINDINGS, ids=[finding[0] for finding in FINDINGS])
def test_a_bug_is_reported_with_its_shortest_moves_and_refused(name, words, moves):
    report = check_game(named(name))
    [problem] = [problem for problem in report.problems if words in problem.problem]
    assert report.games_per_second is None
    if moves is not None:
        assert (report.problems, problem.moves) == ([problem], moves)
    for budget in (None, 0):
        with pytest.raises(RulesError):
            load_game(named(name), budget)


def test_the_moves_reproduce_what_is_reported():
    def finding(name):
        [problem], rules = check_game(named(name)).problems, load_rules(named(name)).rules
        return rules, state_after(rules, problem.moves), problem

    rules, state, _ = finding("NotZeroSum")
    assert sum(rules.payoffs(state)) != 0
    rules, state, _ = finding("Stuck")
    assert not rules.legal(state, rules.turn(state))
    for name, method in [("PeekingLegal", "legal"), ("Leaking", "observe")]:
        rules, state, problem = finding(name)
        other = state_after(rules, other_line(problem))
        assert rules.information(state, 1) == rules.information(other, 1)
        assert getattr(rules, method)(state, 1) != getattr(rules, method)(other, 1)
    rules, state, problem = finding("Circling")
    assert state in [state_after(rules, problem.moves[:n]) for n in range(len(problem.moves))]


def test_it_keeps_going_and_reports_one_of_each_kind():
    report = check_game(named("Everything"))
    assert report.exhaustive
    kinds = ["mutated state", "no legal", "not zero-sum", "the rules"]
    assert sorted(map(kind, report.problems)) == kinds
    assert list(map(kind, report.warnings)) == ["forgotten history"]


@pytest.mark.parametrize("surveyed", [2000, 1], ids=["by the audit", "past the opening"])
def test_forgotten_history_is_a_warning_with_its_shortest_example(cli, monkeypatch, surveyed):
    monkeypatch.setattr("games.check._SURVEY", surveyed)
    monkeypatch.setattr("games.check._SAMPLED_MOVES", surveyed // 2)
    report, rules = check_game(named("Forgetful")), load_rules(named("Forgetful")).rules
    [warning] = report.warnings
    assert (report.problems, warning.moves, report.nodes, report.perfect_payoff) == (
        [],
        (0, 1, 0),
        None,
        None,
    )
    here, there = (state_after(rules, moves) for moves in (warning.moves, other_line(warning)))
    assert rules.information(here, 0) == rules.information(there, 0) and here[1] != there[1]
    ended = cli("check", named("Forgetful"))
    assert ended.status == 0 and "exact figures withheld, because it lacks perfect recall" in ended.out
    assert "Warning: forgotten history" in ended.out and "Moves: 0,1,0" in ended.out


@pytest.mark.parametrize(("bug", "words"), [("mutation", "mutated state"), ("luck", "non-deterministic")])
def test_a_bug_in_one_position_of_thousands_is_refused_too(bug, words):
    assert load_game(named(f"Needle:bug={bug}"), 0)  # random games miss it
    with pytest.raises(RulesError, match=words) as caught:
        load_game(named(f"Needle:bug={bug}"))
    assert caught.value.moves[:7] == (2, 1, 2, 0, 2, 2, 1)


def test_a_sound_game_is_measured_exactly():
    report = check_game("tic_tac_toe")
    assert (report.problems, report.exhaustive) == ([], True)
    assert (report.nodes, report.information_states, report.perfect_payoff) == (5478, 4520, 0)
    assert report.random_outcomes[:2] == pytest.approx((737 / 1260, 8 / 63))
    assert report.random_margin is None and report.games_per_second > 0
    assert check_game("kuhn_poker").perfect_payoff == pytest.approx(-1 / 18)
    assert not check_game(named("Sound")).problems


def test_past_the_budget_it_only_samples(monkeypatch):
    monkeypatch.setattr("games.check._SURVEY", 100)
    report = check_game("tic_tac_toe", budget=100)
    assert (report.problems, report.exhaustive, report.nodes, report.perfect_payoff) == (
        [],
        False,
        None,
        None,
    )
    assert abs(report.random_payoff - (737 - 363) / 1260) < 2.5 * report.random_margin
    report = check_game(named("DeepAndUnfair"), budget=100)
    assert not report.exhaustive
    assert [(kind(problem), len(problem.moves)) for problem in report.problems] == [("not zero-sum", 30)]


def test_native_and_single_player_games():
    report = check_game("2048", budget=0)
    assert (report.problems, report.exhaustive, report.random_outcomes) == ([], False, None)
    assert 800 < report.random_payoff < 1400


def test_what_is_no_game_is_an_error_not_a_report():
    with pytest.raises(UserError, match="did you mean 'Sound'"):
        check_game(named("Suond"))


def test_a_repeated_action_is_reported_by_check_and_elsewhere_counts_once_with_a_warning(caplog):
    game = load_game(named("Repeating"))
    assert "repeated action: legal() lists 1 more than once" in caplog.text
    assert game.identity.same_rules(load_game(named("Sound")).identity)
    [problem] = check_game(named("Repeating")).problems
    assert (kind(problem), problem.moves) == ("repeated action", (1, 2))


def test_batched_rules_with_a_repeated_outcome_are_not_compiled():
    game = load_rules(named("Sound"))
    game.chance_outcomes_at = lambda position: [(0, 0.5), (1, 0.25), (1, 0.25)]  # past the usual check
    with pytest.raises(RulesError, match="1 is listed more than once"):
        compile_game(game, 1000)


def test_constant_sum_rules_win_with_more_than_half():
    report = check_game(named("Points"))
    assert report.random_outcomes == pytest.approx((41 / 162, 1 / 2, 40 / 162))
    assert report.random_payoff == pytest.approx(0.15 / 2 + 0.3 * 41 / 162)
