"""OpenSpiel's games for any number of players: seats, teams, payoffs and rewards."""

import pickle

import numpy as np
import pytest

from games import TERMINAL, load_game
from games.loading import load_rules

SOLO = ((0,),), ((0,), (1,)), ((0,), (1,), (2,)), ((0,), (1,), (2,), (3,))
PARTNERS = ((0, 2), (1, 3))


@pytest.mark.parametrize(
    ("name", "teams", "along_the_way"),
    [
        ("catch", SOLO[0], False),
        ("cliff_walking", SOLO[0], True),
        ("pathfinding(horizon=9)", SOLO[0], True),
        ("matrix_pd", SOLO[1], False),
        ("tiny_hanabi", ((0, 1),), False),
        ("coop_box_pushing(horizon=3)", ((0, 1),), True),
        ("goofspiel(num_cards=4,players=3)", SOLO[2], False),
        ("skat", SOLO[2], False),
        ("hearts", SOLO[3], False),
        ("euchre", PARTNERS, False),
        ("spades", PARTNERS, False),
        ("tiny_bridge_4p", PARTNERS, False),
        ("bridge(use_double_dummy_result=false)", PARTNERS, False),
        ("cribbage(players=4)", PARTNERS, True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_seat_is_paid_what_openspiel_pays_it(name, teams, along_the_way):
    game, rng = load_rules(f"openspiel:{name}"), np.random.default_rng(0)
    assert (game.teams, game.spec.intermediate_rewards) == (teams, along_the_way)
    states, paid_early = game.start(2), False
    while len(states):
        over, returns = game.turn(states) == TERMINAL, game.returns(states)  # it refuses unequal partners
        for row in np.flatnonzero(over | along_the_way):
            assert returns[row].tolist() == states[row].state.native.returns()
        for position in states[over]:
            assert (
                pickle.loads(pickle.dumps(position)).state.native.returns() == position.state.native.returns()
            )
        paid_early |= returns[~over].any()
        states = game.step(states[~over], game.random_moves(states[~over], rng))
    assert paid_early == along_the_way


def test_two_players_with_a_constant_sum_are_still_paid_at_the_end():
    rules = load_rules("openspiel:repeated_game(stage_game=matrix_rps(),num_repetitions=2)").rules
    assert rules.start().native.get_game().get_type().reward_model.name == "REWARDS"
    assert not rules.spec.intermediate_rewards


def test_a_network_is_told_its_seat():
    game = load_game("openspiel:matching_pennies_3p", 0)
    flags = [game.observe(game.replay([0] * seat))[0, -2:].tolist() for seat in range(3)]
    assert flags == [[0, 0], [1, 0], [0, 1]]


def test_without_strings_the_third_player_recalls_its_own_cards_and_no_others():
    game = load_rules("openspiel:skat")

    def known(first, second):
        """When the third player is to bid, with two cards of the deal swapped."""
        deal = list(range(32))
        deal[first], deal[second] = second, first
        state = game.replay([*deal, 32, 32])  # two passes
        assert game.turn(state) == 2
        return game.keys(state)

    assert known(0, 0) == known(0, 3)  # the first two players' cards
    assert known(0, 0) != known(0, 6)
