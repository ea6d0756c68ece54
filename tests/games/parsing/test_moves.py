"""Moves as people type them."""

from itertools import product

import pytest

from games import CHANCE, TERMINAL, GameSpec, UserError
from games.backends.interpreted import Interpreted
from games.parsing.moves import parse_move, parse_moves


class Deal:
    """One of thirty cards, then one of two actions."""

    actions = 2

    def start(self):
        return ()

    def turn(self, state):
        return (CHANCE, 0, TERMINAL)[len(state)]

    def chance_outcomes(self, state):
        return [(card, 1 / 30) for card in range(30)]

    def legal(self, state, player):
        return [0, 1]

    def play(self, state, action):
        return (*state, action)

    def payoffs(self, state):
        return 0, 0


@pytest.mark.parametrize(
    ("text", "moves"),
    [("7", [7]), ("12", [12]), ("11,", [11]), ("1,1", [1, 1]), ("01", [0, 1]), ("41", [4, 1]), ("-", [])],
)
def test_digits_are_read_in_the_one_way_that_is_legal(text, moves):
    assert parse_moves(text, Interpreted(Deal())) == moves


def test_digits_with_two_readings_are_refused():
    with pytest.raises(UserError, match="write '11,' or '1,1'"):
        parse_moves("11", Interpreted(Deal()))


class Named(Deal):
    """Three turns, in which any name but the last may be played."""

    def __init__(self, *names, by_position=False):
        self.actions = len(names)
        naming = {"move_name": lambda state, mover, move: names[move]} if by_position else {}
        self.spec = GameSpec(**naming or {"action_names": names})

    def turn(self, state):
        return TERMINAL if len(state) == 3 else len(state) % 2

    def legal(self, state, player):
        return range(self.actions - 1)


@pytest.mark.parametrize(
    "text", ["a1,raise,B2", "A1 raise; 2,", '\ufeff["a1", "raise", "b2"]\r\n', "a1raise b2"]
)
def test_names_and_numbers_mix_in_any_case(text):
    assert parse_moves(text, Interpreted(Named("a1", "raise", "b2", "raise 2"))) == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a10", "move a10 is illegal at the start; legal moves: a1,raise,b2"),
        ("b2,raise 2", "move raise 2 is illegal after b2;"),
        ("a1,raised", "move raised is illegal after a1;"),
        ("a1,7", "move 7 is illegal after a1;"),
        ("a1,a1,a1,a1", "move a1 is illegal after a1,a1,a1; the game is over"),
    ],
)
def test_a_name_is_never_read_as_a_shorter_one(text, complaint):
    with pytest.raises(UserError, match=complaint):
        parse_moves(text, Interpreted(Named("a1", "raise", "b2", "raise 2")))


def test_whatever_moves_are_called_each_line_reads_back():
    names = (
        "x(0,1)",
        "same",
        "same",
        "0",
        "1, 2",
        "",
        "two\nlines;",
        "bxc3",
        "Bxc3",
        "[P0]Bid: 1",
        "-",
        "unused",
    )
    game = Interpreted(Named(*names, by_position=True))
    legal = game.legal_names(game.start(1))
    assert [legal[move] for move in range(7)] == ["x(0,1)", "same#1", "same#2", "3", "4", "5", "two lines"]
    assert [parse_move(name, legal) for name in legal.values()] == list(legal)
    assert [parse_move(text, legal) for text in ("0", "BXC3", "same", "11", "1 2", "")] == [0, *[None] * 5]
    for line in (line for length in (1, 2) for line in product(legal, repeat=length)):
        assert parse_moves(game.format_line(line), game) == list(line)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("go  left", "single spaces"),
        ("a,b", "without commas"),
        ("0", "reads as other"),
        ("STAY", "both named"),
    ],
)
def test_an_action_name_that_could_not_be_typed_back_is_refused(name, complaint):
    with pytest.raises(UserError, match=complaint):
        GameSpec(action_names=["stay", name]).validate(2)
