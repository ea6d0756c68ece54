"""Positions of games that are too large to compile are solved by themselves."""

import random
from pathlib import Path

import pyspiel
import pytest

from games import UserError, load_game
from league.evaluation.analysis import solve

ROOT = Path(__file__).parents[3]


def endgame(name, moves, seed):
    """OpenSpiel's state after so many random moves."""
    rng, state = random.Random(seed), pyspiel.load_game(name).new_initial_state()
    for _ in range(moves):
        state.apply_action(rng.choice([a for a in state.legal_actions() if not state.child(a).is_terminal()]))
    return state


def brute_force(state):
    """The first player's value."""
    if state.is_terminal():
        return state.returns()[0]
    return (min if state.current_player() else max)(
        brute_force(state.child(a)) for a in state.legal_actions()
    )


def action_values(state):
    sign = 1 - 2 * state.current_player()
    return {str(action): sign * brute_force(state.child(action)) for action in state.legal_actions()}


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("othello", 52),
        ("openspiel:othello", 54),
        (f"{ROOT}/examples/othello.py:PlainOthello", 53),
        pytest.param(f"{ROOT}/examples/othello.py:FastOthello", 51, marks=pytest.mark.slow),
    ],
    ids=["built-in", "openspiel", "plain", "fast"],
)
def test_an_endgame_of_othello_has_the_values_of_brute_force(name, moves):
    game, seen = load_game(name, 0), set()
    for seed in range(5):
        state = endgame("othello", moves, seed)
        solved, expected = solve(game, state.history()), action_values(state)
        assert solved["action_values"] == expected
        assert (solved["seat"], solved["value"]) == (state.current_player(), max(expected.values()))
        seen |= set(expected.values())
    assert seen >= {-1, 1}


@pytest.mark.parametrize(
    ("name", "moves"),
    [("tic_tac_toe", [4, 1]), ("oshi_zumo:coins=5,size=1", [2, 1]), ("soccer", [0]), ("soccer", [1, 2, 3])],
)
def test_a_position_alone_has_the_values_that_it_has_in_the_whole_game(name, moves):
    alone, within = solve(load_game(name, 0), moves), solve(load_game(name), moves)
    assert alone["value"] == pytest.approx(within["value"], abs=1e-9)
    assert alone["action_values"] == (
        within["action_values"] and pytest.approx(within["action_values"], abs=1e-7)
    )


def test_a_position_past_the_budget_is_refused():
    with pytest.raises(
        UserError, match="this position of othello is too large to solve, with over 1,000 nodes"
    ):
        solve(load_game("othello", 0), endgame("othello", 40, 0).history(), budget=1000)


def test_solve_takes_and_shows_names_and_the_text_form(cli):
    state = endgame("othello", 52, 1)
    names = [state.action_to_string(0, action) for action in state.history()]
    shown = cli("solve", "--game", "othello", "--moves", "".join(names).upper()).out
    for action, value in action_values(state).items():
        assert [state.action_to_string(0, int(action)), f"{value + 0:g}"] in map(
            str.split, shown.splitlines()
        )
    text = shown.partition("Position: ")[2].partition("\n")[0]
    assert cli("solve", "--game", "othello", "--position", text).out == shown
    last = state.legal_actions()[0]
    after = cli("solve", "--game", "othello", "--position", text, "--moves", last, "--json").json
    assert (after["moves"], after["action_values"]) == ([last], action_values(state.child(last)))
    assert (
        "move a1 is illegal after f5; legal moves: f4,d6,f6"
        in cli("solve", "--game", "othello", "--moves", "37,0").error
    )
