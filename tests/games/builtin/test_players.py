"""The games that take `players`: what each seat sees, and liar's dice, which OpenSpiel has only for two."""

from itertools import combinations, product

import numpy as np
import pytest

from games import TERMINAL, UserError, load_game
from games.factorisation.form import factorisation_of
from games.loading import load_rules

GAMES = [
    "kuhn_poker:players=4",
    "leduc_poker:players=3",
    "goofspiel:players=3",
    "liars_dice:sides=3,players=3",
]


@pytest.mark.parametrize("name", GAMES)
def test_views_and_inputs_say_what_the_information_state_does(name):
    game, rng = load_game(name, 0), np.random.default_rng(0)
    assert sum(size for size, _ in game.rules.encoding().inputs) == game.observation_size
    states, seen = game.start(300), set()
    while len(states := states[game.turn(states) != TERMINAL]):
        deciding = states[game.turn(states) >= 0]
        told = game.turn(deciding).tolist(), game.information_state_strings(deciding), game.observe(deciding)
        for row, (seat, text, inputs) in enumerate(zip(*told, strict=True)):
            seen.add((seat, text, game.view(deciding[row : row + 1], seat), inputs.tobytes()))
        states = game.step(states, game.random_moves(states, rng))
    assert len(seen) == len({(seat, text) for seat, text, _, _ in seen})  # nothing leaks
    assert len(seen) == len({(seat, view) for seat, _, view, _ in seen})  # and nothing is left out
    suitless = str.maketrans("", "", "sh")
    assert len({(seat, inputs) for seat, _, _, inputs in seen}) == len(
        {(seat, text.translate(suitless)) for seat, text, _, _ in seen}
    )


@pytest.mark.parametrize(
    ("name", "moves", "seat", "view"),
    [
        (
            "kuhn_poker:players=3",
            [0, 3, 2, 0, 1, 1, 0],
            2,
            "Your card: K\nThe first player's card: ?\nThe second player's card: A\n"
            "Round 1: the first player passes, the second player bets, you bet, the first player passes",
        ),
        (
            "goofspiel:cards=3,players=3",
            [0, 1, 2],
            0,
            "Prize 3: you bid 1, and lost to the third player\nPrize 2 is on offer",
        ),
        (
            "liars_dice:players=3",
            [0, 1, 2, 7],
            1,
            "Your dice: 2\nThe first player's dice: ?\nThe third player's dice: ?\n"
            "Bids: the first player says 2x2",
        ),
    ],
    ids=["folded-card", "goofspiel", "liars-dice"],
)
def test_a_view_names_the_other_players(name, moves, seat, view):
    game = load_rules(name)
    assert game.view(game.replay(moves), seat) == view


def test_every_game_of_liars_dice_for_three_is_settled_between_caller_and_bidder():
    rules = load_rules("liars_dice:sides=2,players=3").rules
    claims = list(product((1, 2, 3), (1, 2)))  # quantity and face, from the lowest
    lines = [line for length in range(1, 7) for line in combinations(range(6), length)]
    for dice, line in product(product((1, 2), repeat=3), lines):
        state = rules.start()
        for die in dice:
            state = rules.play(state, die - 1)
        for made, action in enumerate([*line, 6]):
            assert rules.turn(state) == made % 3
            higher = [bid for bid in range(7) if bid > line[made - 1]] if made else list(range(6))
            assert list(rules.legal(state, made % 3)) == higher
            state = rules.play(state, action)
        quantity, face = claims[line[-1]]
        won = 1 if len([die for die in dice if die in (face, 2)]) >= quantity else -1
        expected = {(len(line) - 1) % 3: won, len(line) % 3: -won}
        assert rules.turn(state) == TERMINAL
        assert rules.payoffs(state) == [expected.get(seat, 0) for seat in range(3)]


def test_liars_dice_is_factored_only_for_two():
    assert factorisation_of(load_game("liars_dice:sides=3", 10))
    assert not factorisation_of(load_game("liars_dice:sides=3,players=3", 10))


@pytest.mark.parametrize("family", ["kuhn_poker", "leduc_poker", "goofspiel", "liars_dice"])
def test_there_are_two_to_eight_players(family):
    assert load_rules(f"{family}:players=2").name == family
    for players in (1, 9):
        with pytest.raises(UserError, match="players must be from 2 to 8"):
            load_rules(f"{family}:players={players}")
