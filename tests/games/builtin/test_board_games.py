"""Othello, Hex and Go, move for move against OpenSpiel."""

from pathlib import Path

import numpy as np
import pyspiel
import pytest
from scipy import ndimage

from games import TERMINAL
from games.loading import load_rules

EXAMPLE = Path(__file__).parents[3] / "examples/othello.py"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("ours", "theirs", "games"),
    [
        ("othello", "othello", 100),
        (f"{EXAMPLE}:PlainOthello", "othello", 5),
        ("hex:size=3", "hex(board_size=3)", 100),
        ("go:size=5", "go(board_size=5)", 1000),
        slow(f"{EXAMPLE}:FastOthello", "othello", 100),
        slow("hex:size=13", "hex(board_size=13)", 100),
        slow("go:size=3,komi=1", "go(board_size=3,komi=1.0)", 3000),  # where positions repeat, and scores tie
        slow("go:size=9", "go(board_size=9)", 300),
        slow("go", "go(board_size=19)", 20),
    ],
    ids=lambda value: str(value).rpartition("/")[2],
)
def test_random_games_agree_with_openspiel(ours, theirs, games):
    game, rng, peer = load_rules(ours), np.random.default_rng(0), pyspiel.load_game(theirs)
    states, twins = game.start(games), [peer.new_initial_state() for _ in range(games)]
    assert game.actions == peer.num_distinct_actions()
    while twins:
        over = game.turn(states) == TERMINAL
        assert over.tolist() == [twin.is_terminal() for twin in twins]
        assert game.payoff(states).tolist() == [twin.returns()[0] for twin in twins]
        states, twins = states[~over], [twin for twin in twins if not twin.is_terminal()]
        assert game.turn(states).tolist() == [twin.current_player() for twin in twins]
        assert [np.flatnonzero(row).tolist() for row in game.legal(states)] == [
            t.legal_actions() for t in twins
        ]
        moves = game.random_moves(states, rng)
        for twin, move, name in zip(twins, moves, game.move_names(states, moves), strict=True):
            assert not game.spec.action_names or twin.action_to_string(move).split()[-1].lower() == name
            twin.apply_action(move)
        states = game.step(states, moves)


def test_othello_has_its_published_counts_of_move_sequences():
    game, counts = load_rules("othello"), []
    states = game.start(1)
    for _ in range(8):
        rows, moves, _ = game.moves(states)
        counts.append(len(states := game.step(states[rows], moves)))
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092, 390216]


def test_go_observes_the_liberties_that_a_plain_count_finds():
    game, rng = load_rules("go:size=5"), np.random.default_rng(1)
    states = game.start(15)
    while len(states := states[game.turn(states) != TERMINAL]):
        for planes in game.observe(states)[:, :150].reshape(-1, 2, 3, 5, 5):
            empty = planes.sum(axis=(0, 1)) == 0
            for side in planes:
                groups, count = ndimage.label(side.sum(axis=0))
                for group in (groups == number + 1 for number in range(count)):
                    liberties = (ndimage.binary_dilation(group) & empty).sum()
                    assert side[min(liberties, 3) - 1][group].all()
        states = game.step(states, game.random_moves(states, rng))
