"""Moves as people type them."""

import pytest

from games import CHANCE, TERMINAL, UserError
from games.backends.interpreted import Interpreted
from games.parsing.moves import parse_moves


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
