"""Boards for a page, against the games' own text pictures."""

import re

import numpy as np
import pytest

from games import load_game
from games.board import board_of, write_stones
from games.validation.random_games import random_games

OWN = '''
from games import TERMINAL, GameSpec

class Drop:
    """Row 0 is the lowest, and the planes are the first and the second player's whoever moves."""
    actions, spec = 3, GameSpec(board=(2, 4, 3))
    def start(self): return ((), (), ())
    def turn(self, s): return TERMINAL if sum(map(len, s)) == 12 else sum(map(len, s)) % 2
    def legal(self, s, p): return [c for c in range(3) if len(s[c]) < 4]
    def play(self, s, a): return tuple(c + (self.turn(s),) * (n == a) for n, c in enumerate(s))
    def payoffs(self, s): return 0, 0
    def observe(self, s, p): return [c[r : r + 1] == (who,) for who in (0, 1) for r in range(4) for c in s]

class Heights(Drop):
    def observe(self, s, p): return [len(c) > r for _ in (0, 1) for r in range(4) for c in s]
'''


@pytest.mark.parametrize(
    "name",
    ["tic_tac_toe", "connect_four", "mnk:rows=4,columns=5", "othello:size=6", "hex:size=4", "go:size=5"],
)
def test_the_stones_are_those_of_the_text_form_to_the_end_and_moves_land_on_their_cells(name):
    game = load_game(name, None if name == "tic_tac_toe" else 0)
    board = board_of(game)
    for states, moves in random_games(game, 3):
        stones = board.stones(states)
        assert [*map(write_stones, stones)] == [re.sub("/| .*", "", text) for text in game.to_text(states)]
        for before, after, seat, move in zip(stones, stones[1:], game.turn(states), moves, strict=False):
            placed = np.flatnonzero((before == 0) & (after == 1 - 2 * seat)).tolist()
            assert [board.cell(before, move)] == (placed or [None])
    assert board.upwards == name.startswith("go")


def test_a_users_board_is_drawn_the_right_way_up_whichever_player_its_planes_start_with(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    game = load_game(f"{tmp_path}/own.py:Drop", 0)
    board, state = board_of(game), game.replay([1, 1, 2])
    assert board.upwards and write_stones(board.stones(state)[0]) == ".xx.o......."
    assert board.cell(board.stones(state)[0], 1) == 7
    assert board_of(load_game(f"{tmp_path}/own.py:Heights", 0)) is None


def test_a_phantom_board_shows_only_the_stones_that_the_mover_knows_of():
    game = load_game("phantom_tic_tac_toe", 0)
    shown = [write_stones(board_of(game).stones(game.replay(moves))[0]) for moves in ([4], [4, 4], [4, 4, 0])]
    assert shown == [".........", "....x....", "....x...."]


def test_labels_come_from_the_names_of_moves():
    go, plain = (board_of(load_game(name, 0)).layout() for name in ("go:size=9", "mnk"))
    assert "".join(go["across"]) == "abcdefghj" and "".join(go["down"]) == "123456789"
    assert not plain["across"] and board_of(load_game("leduc_poker")) is None
