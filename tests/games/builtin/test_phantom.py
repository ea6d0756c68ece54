"""Phantom tic-tac-toe and Dark Hex, move for move against OpenSpiel."""

import numpy as np
import pyspiel
import pytest

from games import TERMINAL, UserError, load_game
from games.loading import describe_speed, load_rules

PAIRS = {
    "phantom_tic_tac_toe": "phantom_ttt",
    "phantom_tic_tac_toe:abrupt=true": "phantom_ttt(gameversion=abrupt)",
    "dark_hex": "dark_hex",
    "dark_hex:abrupt=true": "dark_hex(gameversion=adh)",
    "dark_hex:rows=3,columns=4": "dark_hex(num_rows=3,num_cols=4)",
    "dark_hex:size=5,abrupt=true": "dark_hex(num_rows=5,num_cols=5,gameversion=adh)",
}


@pytest.mark.parametrize(("ours", "theirs"), PAIRS.items())
def test_the_same_moves_information_and_payoffs(ours, theirs):
    game, rng, peer = load_rules(ours), np.random.default_rng(0), pyspiel.load_game(theirs)
    states, twins = game.start(1000), [peer.new_initial_state() for _ in range(1000)]
    to_theirs, to_ours, observed = {}, {}, {}
    while twins:
        over = game.turn(states) == TERMINAL
        assert over.tolist() == [twin.is_terminal() for twin in twins]
        assert game.payoff(states).tolist() == [twin.returns()[0] for twin in twins]
        states, twins = states[~over], [twin for twin in twins if not twin.is_terminal()]
        assert game.turn(states).tolist() == [twin.current_player() for twin in twins]
        moves, views = (
            game.random_moves(states, rng),
            zip(game.keys(states), game.observe(states), strict=True),
        )
        for twin, legal, move, (key, seen) in zip(twins, game.legal(states), moves, views, strict=True):
            assert np.flatnonzero(legal).tolist() == twin.legal_actions()
            # The tensor, since Dark Hex's string lacks perfect recall.
            their = twin.current_player(), np.array(twin.information_state_tensor(), np.int8).tobytes()
            assert to_theirs.setdefault(key, their) == their
            assert to_ours.setdefault(their, key) == key
            assert observed.setdefault(seen.tobytes(), key) == key
            twin.apply_action(move)
        states = game.step(states, moves)


def test_a_board_shows_what_each_side_has_found():
    game = load_rules("phantom_tic_tac_toe:rows=2,columns=3")
    [picture] = game.render(game.replay([1, 1, 5, 5]))
    assert picture.splitlines() == ["   a b c", " 1 . x .", " 2 . . o", "x has found c2", "o has found b1"]


@pytest.mark.parametrize("name", ["dark_hex:size=4", "dark_hex:abrupt=true", "liars_dice:dice=2"])
def test_a_game_beyond_reach_is_told_so_with_its_size(name):
    said = describe_speed(load_game(name))
    assert "too large to measure exactly (up to " in said and "lower bound" in said


@pytest.mark.parametrize(
    "name", ["dark_hex:size=1", "dark_hex:rows=0", "dark_hex:columns=12", "phantom_tic_tac_toe:k=4"]
)
def test_a_bad_board_is_refused_by_its_option(name):
    with pytest.raises(UserError, match=f"{name.partition(':')[2].partition('=')[0]} must be from 2 to"):
        load_rules(name)
