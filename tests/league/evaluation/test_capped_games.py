"""Games that the move limit ends are counted apart from draws."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from cluster import arena, evaluate
from tests.support.small_runs import train

TUG = f"{Path(__file__).parents[2]}/support/declared_games.py:Tug:limit=5"


def shares(scored):
    """The first player's wins, losses and capped games in random play, from every sequence of pulls."""
    leads = np.cumsum(np.array(list(product((0, 1), repeat=5))) * [1, -1, 1, -1, 1], axis=1)
    ends = np.array([next((lead for lead in line if abs(lead) == 2), line[-1]) for line in leads])
    capped = abs(ends) < 2
    return [
        each.mean() for each in ((ends > 0) & (scored | ~capped), (ends < 0) & (scored | ~capped), capped)
    ]


@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize(("options", "error"), [({}, 1e-12), ({"games": 8000, "opening_moves": 0}, 0.03)])
def test_each_seats_shares_are_those_of_every_possible_game(scored, options, error):
    [match] = evaluate("random", "random", game=f"{TUG},scored={scored}", **options).matches
    (first, second), (win, loss, capped) = match.seats, shares(scored)
    assert [first.win, first.loss, first.capped] == pytest.approx([win, loss, capped], abs=error)
    assert [second.loss, second.win, match.capped] == pytest.approx([win, loss, capped], abs=error)
    assert match.draw == 0 and match.score == pytest.approx(0.5, abs=error)


def test_a_draw_on_the_last_move_is_not_capped():
    [match] = arena(["random", "random"], game=TUG.replace("Tug:limit=5", "Noughts")).matches
    assert (match.draw, match.capped) == (pytest.approx(8 / 63), 0)


def test_the_commands_show_them(cli):
    share = f"{shares(False)[2]:.1%}"
    for command in (("evaluate", "random", "--against", "random"), ("arena", "random", "random")):
        out = cli(*command, "--game", TUG).out
        assert "Capped" in out and share in out
    assert "Capped" not in cli("evaluate", "random", "--game", "kuhn_poker").out
    out = cli("play", "minimax", "--game", TUG, input="jump\n" + "PULL\n" * 3).out
    assert "'jump' is illegal here; legal moves: rest,pull" in out and "minimax plays pull" in out
    assert "The move limit is reached. No winner. Moves: pull,pull,pull," in out
    assert "pull,rest      1  pull (" in cli("analyze", "minimax", "--game", TUG, input="1 rest").out


def test_training_reports_their_share(tmp_path):
    run = train(tmp_path / "run", f"game={TUG.replace('=5', '=2')}")  # nobody can win in two moves
    assert run.generations()[0].members[0].metrics["capped"] == 1
