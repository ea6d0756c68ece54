"""A run stores its matrix as the text of the file, so every form that 0.1.0 read must still restore."""

from dataclasses import replace

import pytest

from games import UserError, load_game
from games.loading import restore_game

FORMS = {
    "labels last": "a,b,c,\n0,-1.5,2000,up\n0.25,3,-4,down\n",
    "merged player names": ",,Colin,,\n,,a,b,c\nRose,up,0,-1.5,2000\n,down,0.25,3,-4\n",
    "mixed fractions": "+0,−1 1/2,2e3\n1/4,$3.00,(4)\n",
    "fraction glyphs": "0;-1½;2.000\n¼;3;4-\n",
    "cells forced to text": '\'0\t="-1,5"\t2 000\n25%\t３\t(400%)\n',
    "numbered labels and a date": "2024-05-01\n,#1,#2,#3\n#1,0,—1.5,2000\n#2,.25,3,‐4\n",
}


@pytest.fixture
def identity(tmp_path):
    (tmp_path / "m.csv").write_text("0,-1.5,2000\n0.25,3,-4\n")
    return load_game(f"matrix:file={tmp_path}/m.csv").identity


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_form_that_is_now_refused_still_restores(identity, text):
    game = restore_game(replace(identity, source=text))
    assert [game.payoff(game.replay([row, column]))[0] for row in (0, 1) for column in (0, 1, 2)] == [
        *(0, -1.5, 2000),
        *(0.25, 3, -4),
    ]


def test_other_payoffs_are_never_taken_for_the_stored_ones(identity):
    with pytest.raises(UserError, match="is not a number"):
        restore_game(replace(identity, source="0;-1½;2.000\n¼;3;5-\n"))
