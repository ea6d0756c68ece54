import numpy as np
import pytest

from actors.players.player import Choice, Player, Policy, Uniform, greedy, normalise
from benchmarks.graded_positions import POSITIONS, REFERENCE, board
from games import load_game
from games.builtin.connect_four_solver import action_values
from league.evaluation.wrong_moves import graded, wrong_move_share


class Perfect(Policy):
    def probabilities(self, game, states):
        return normalise(greedy(action_values(game, states), game.legal(states)))


class Leftmost(Player):
    def act(self, game, states, rng):
        return Choice(game.legal(states).argmax(axis=1), np.full(len(states), np.nan))


def test_shares_on_two_positions_counted_by_hand(tmp_path):
    file, game = tmp_path / "two.csv", load_game("connect_four")
    header = POSITIONS.read_text().splitlines()[0]
    file.write_text(f"{header}\nend,000000,,0,0,-1,-1,-1,-1\nend,3,0,1,1,1,1,1,1\n")
    assert wrong_move_share(game, Uniform(), None, file) == pytest.approx((4 / 6 + 1 / 7) / 2)
    assert wrong_move_share(game, Leftmost(), np.random.default_rng(0), file) == 0.5


def test_the_solver_makes_no_wrong_move_in_the_last_positions(tmp_path):
    header, *rows = POSITIONS.read_text().splitlines()
    (file := tmp_path / "last.csv").write_text("\n".join([header, *rows[-300:]]))
    assert wrong_move_share(load_game("connect_four"), Perfect(), None, file) == 0


def test_the_positions_are_distinct_matter_and_are_not_the_reference_ones():
    game = load_game("connect_four")
    states, wrong = graded(game)
    ours, theirs = (
        {board(game, state[None]) for state in some} for some in (states, graded(game, REFERENCE)[0])
    )
    assert len(ours) == len(states) and not ours & theirs
    assert wrong.any(axis=1).all() and (game.legal(states) & ~wrong).any(axis=1).all()


@pytest.mark.parametrize("name", ["tic_tac_toe", "connect_four:columns=8", "2048"])
def test_other_games_have_no_share(name):
    assert wrong_move_share(load_game(name, 0), Uniform(), np.random.default_rng(0)) is None
