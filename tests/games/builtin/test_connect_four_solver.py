import csv
from pathlib import Path

import numpy as np
import pytest

from games import UserError, load_game
from games.builtin import connect_four_solver as connect_four
from games.builtin.connect_four_solver import action_values, require_book, solves, values

with (Path(__file__).parents[2] / "data/connect_four_positions.csv").open() as file:
    REFERENCE = list(csv.DictReader(file))
EXPECTED = np.array([[float(row[f"column_{c}"] or "-inf") for c in range(7)] for row in REFERENCE])
PLIES = np.array([len(row["moves"]) for row in REFERENCE])


@pytest.fixture(scope="module")
def game():
    return load_game("connect_four", budget=0)


@pytest.fixture(scope="module")
def positions(game):
    return np.concatenate([game.replay([int(move) for move in row["moves"]]) for row in REFERENCE])


def without_book(monkeypatch):
    monkeypatch.setattr(connect_four, "find_spec", lambda name: None)
    monkeypatch.setattr(connect_four, "_book", connect_four._book.__wrapped__)


def with_new_table(monkeypatch, entries):
    table = np.zeros(entries, np.int64)
    monkeypatch.setattr(connect_four, "_table", lambda: table)


def random_positions(game, plies, count, seed):
    """Random games in which nobody takes a win, so that they last."""
    rng, states = np.random.default_rng(seed), game.start(count)
    for _ in range(plies):
        rows, moves, _ = game.moves(states)
        children = game.step(states[rows], moves)
        going = rng.permutation(np.flatnonzero(game.turn(children) >= 0))
        states = children[going[np.unique(rows[going], return_index=True)[1]]]
    return states


def plain_minimax(game, states):
    """[batch, 7] from every line to the end, by the game's own rules and with no pruning."""
    found = np.full((len(states), 7), -np.inf)
    if len(states):
        rows, moves, _ = game.moves(states)
        children, twins = np.unique(game.step(states[rows], moves), axis=0, return_inverse=True)
        worth, going = np.abs(game.payoff(children)), game.turn(children) >= 0
        worth[going] = -plain_minimax(game, children[going]).max(axis=1)
        found[rows, moves] = worth[twins.ravel()]
    return found


def test_every_reference_value_holds(game, positions):
    assert np.array_equal(action_values(game, positions), EXPECTED)
    assert np.array_equal(values(game, positions), EXPECTED.max(axis=1))


def test_only_the_centre_wins_from_the_start(game):
    assert action_values(game, game.start(1)).tolist() == [[-1, -1, 0, 1, 0, -1, -1]]


@pytest.mark.parametrize("plies", [29, 30, 33, 36, 39, 40, 41])
def test_late_positions_equal_plain_minimax(game, plies):
    states = random_positions(game, plies, 150 if plies < 33 else 1500, seed=plies)
    assert len(states) > 20
    assert np.array_equal(action_values(game, states), plain_minimax(game, states))


def test_a_crowded_table_changes_nothing(game, positions, monkeypatch):
    with_new_table(monkeypatch, 64)
    assert np.array_equal(action_values(game, positions[PLIES >= 20]), EXPECTED[PLIES >= 20])


def test_search_agrees_with_the_book_and_fills_its_gaps(game, monkeypatch):
    states, book = random_positions(game, 12, 150, seed=0), connect_four._book()
    with_new_table(monkeypatch, 1 << 20)
    booked = values(game, states)
    for records in (2_000_000, 0):
        monkeypatch.setattr(connect_four, "_book", lambda part=book[: 5 * records]: part)
        with_new_table(monkeypatch, 1 << 20)
        assert np.array_equal(values(game, states), booked)
    assert set(booked) == {-1, 0, 1}


def test_early_positions_without_the_book_name_the_extra(game, positions, monkeypatch):
    without_book(monkeypatch)
    for refused in (require_book, lambda: action_values(game, positions[PLIES == 11])):
        with pytest.raises(UserError, match="pip install bitbully-databases"):
            refused()


def test_only_the_standard_game_is_solved(game):
    others = ["connect_four:rows=5", "connect_four:k=5", "mnk:rows=6,columns=7,k=4", "kuhn_poker"]
    assert solves(game)
    assert not any(solves(load_game(name, budget=0)) for name in others)
    assert action_values(game, game.start(0)).shape == (0, 7)
