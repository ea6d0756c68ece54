"""NashConv beyond two-player zero-sum games, against OpenSpiel's."""

import numpy as np
import pyspiel
import pytest

from games import load_game
from games.exact.response import exploitability
from tests.games.exact.test_response import TURN_BASED, as_openspiel
from tests.support.random_games import random_table

GOOFSPIEL = "goofspiel(num_cards=3,players=3,points_order=descending,imp_info={})"
SHERIFF = "sheriff(max_bribe=1,max_items=2,num_rounds=2)"


def case(ours, theirs, *marks):
    return pytest.param(ours, theirs, id=ours, marks=marks)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        case("kuhn_poker:players=3", "kuhn_poker(players=3)"),
        case("kuhn_poker:players=4", "kuhn_poker(players=4)", pytest.mark.slow),
        case("openspiel:kuhn_poker(players=3)", "kuhn_poker(players=3)"),
        case("openspiel:kuhn_poker(players=4)", "kuhn_poker(players=4)", pytest.mark.slow),
        case("goofspiel:cards=3,players=3", TURN_BASED.format(GOOFSPIEL.format(True))),
        case(f"openspiel:{GOOFSPIEL.format(False)}", TURN_BASED.format(GOOFSPIEL.format(False))),
        case("openspiel:matrix_bos", TURN_BASED.format("matrix_bos()")),
        case(f"openspiel:{SHERIFF}", SHERIFF, pytest.mark.slow),
        case("openspiel:tiny_hanabi", "tiny_hanabi"),
    ],
)
def test_nash_conv_equals_openspiels(ours, theirs):
    game, theirs = load_game(ours), pyspiel.load_game(theirs)
    uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
    for table in uniform, random_table(game, np.random.default_rng(0), "dense"):
        truth = pyspiel.nash_conv(theirs, as_openspiel(game, table, theirs))
        assert exploitability(game, table) * game.players == pytest.approx(truth, abs=1e-9)


@pytest.mark.slow
def test_nash_conv_of_three_player_leduc_equals_openspiels():
    """Its tree is slow to walk, so each information state is replayed from one of its nodes."""
    game, theirs = load_game("leduc_poker:players=3", 2_000_000), pyspiel.load_game("leduc_poker(players=3)")
    assert round(len(game.tree.turn), -5) == 1_800_000
    table, policy = random_table(game, np.random.default_rng(0), "dense"), {}
    for position, row in zip(game.origins(game.tree.node), table, strict=True):
        state = theirs.new_initial_state()
        for move in position.moves:
            state.apply_action(move)
        policy[state.information_state_string()] = [(action, row[action]) for action in state.legal_actions()]
    assert exploitability(game, table) * 3 == pytest.approx(pyspiel.nash_conv(theirs, policy), abs=1e-9)
