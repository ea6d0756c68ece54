"""Plain rules and OpenSpiel's games honour a spec, compiled or not."""

from pathlib import Path

import numpy as np
import pytest

from games import TERMINAL, UserError, load_game
from games.exact.equilibrium import equilibrium
from games.loading import load_rules
from games.parsing.moves import parse_moves

FILE = Path(__file__).parents[2] / "support/declared_games.py"


@pytest.mark.parametrize("budget", [0, None])
@pytest.mark.parametrize(("scored", "payoff"), [(False, 0), (True, 1)])
def test_the_limit_ends_a_game_that_could_go_on_for_ever(budget, scored, payoff):
    game = load_game(f"{FILE}:Tug:limit=4,scored={scored}", budget)
    lines = [1, 0, 0], [1, 0, 0, 0], [1, 0, 1], [0, 1, 0, 1], [0, 0]
    states = np.concatenate([game.replay(line) for line in lines])
    assert game.turn(states).tolist() == [1, TERMINAL, TERMINAL, TERMINAL, 0]
    assert game.capped(states).tolist() == [False, True, False, False, False]
    assert game.payoff(states).tolist() == [0, payoff, 1, -1, 0]
    assert game.evaluation(states[[0, 4]]).tolist() == [0.5, 0]
    assert game.keys(states[4:]) != game.keys(game.start(1))  # the same state, with fewer moves left


def test_values_depend_on_the_moves_left():
    values = [equilibrium(load_game(f"{FILE}:Tug:limit={n},scored=true")).value for n in (3, 4)]
    assert values == [1, 0]  # whoever pulls last is ahead


@pytest.mark.parametrize("budget", [0, None])
def test_a_position_is_read_from_its_text(budget):
    game = load_game(f"{FILE}:Tug", budget)
    state = game.from_text(" 1 second\r\n")
    assert (game.to_text(state), game.turn(state).tolist()) == (["1 second"], [1])
    assert game.to_text(game.replay([1], state)) == ["0 first"]
    with pytest.raises(UserError, match="'left first' is not a position: invalid literal"):
        game.from_text("left first")
    with pytest.raises(UserError, match="has no text form"):
        load_game("kuhn_poker", budget).from_text("J")


def test_a_compiled_game_has_only_the_positions_that_play_reaches():
    with pytest.raises(UserError, match="reaches the position '7 first'"):
        load_game(f"{FILE}:Tug").from_text("7 first")


@pytest.mark.parametrize(
    ("name", "moves", "board", "cells"),
    [
        ("connect_four", "x5,o5", (3, 6, 7), [(0, 5), (1, 5)]),
        ("tic_tac_toe", "x(0,2),o(2,1)", (3, 3, 3), [(0, 2), (2, 1)]),
        ("hex(num_rows=2,num_cols=4)", "d1,a2", (9, 2, 4), [(0, 3), (1, 0)]),
    ],
)
def test_openspiels_boards_have_the_stones_where_their_names_say(name, moves, board, cells):
    game = load_rules(f"openspiel:{name}")
    state = game.replay(parse_moves(moves, game))
    assert (game.board_shape, game.format_line(state[0].moves)) == (board, moves)
    before, after = (game.observe(each)[0, :-1].reshape(board) for each in (game.start(1), state))
    assert list(zip(*(before != after).any(axis=0).nonzero(), strict=True)) == cells


@pytest.mark.parametrize("name", ["kuhn_poker", "dots_and_boxes", "nim", "backgammon", "chess", "goofspiel"])
def test_openspiels_names_read_back(name):
    game, rng = load_rules(f"openspiel:{name}"), np.random.default_rng(0)
    state = game.start(1)
    while game.turn(state)[0] != TERMINAL and len(state[0].moves) < 20:
        state = game.step(state, game.random_moves(state, rng))
    text = game.format_line(state[0].moves)
    assert any(map(str.isalpha, text)) and tuple(parse_moves(text, game)) == state[0].moves
    assert (game.board_shape is None) == (name != "chess")
