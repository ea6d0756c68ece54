"""The descriptions of inputs, against encoders that follow their words and know only the key's text."""

import re
from collections import namedtuple
from dataclasses import make_dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from games.backends.describe import describe
from games.builtin import CATALOGUE
from games.loading import load_game
from league.export.encodings import describe_actions, describe_hash, describe_key, describe_observation
from league.export.manual import some_positions
from tests.support.shipped_product import mix

EXAMPLES = Path(__file__).parents[3] / "examples"
SUPPORT = Path(__file__).parents[2] / "support"


def one_of(value, meaning):
    """For a field that reads `1 for ...: a, b, c`."""
    return [
        (value or "none") == choice and value is not None for choice in meaning.split(": ")[-1].split(", ")
    ]


def board(key, seat, meanings):
    return [[cell == mark for cell in key.replace("/", "")] for mark in ("xo", "ox")[seat]]


def puzzle(key, seat, meanings):
    tiles = [re.search(r"holds a (\d+)|$", meaning)[1] or "." for meaning in meanings]
    return [[cell == tile for cell in re.split("[ /]", key)] for tile in tiles]


def kuhn(key, seat, meanings):
    return [one_of(key[0], meanings[0]), one_of(key[2:], meanings[1])]


def leduc(key, seat, meanings):
    own, public, first, second = re.fullmatch(r"(.). ?(?:([JQK]). )?(\w*)(?:/(\w*))?", key).groups()
    fields = [one_of(value, meanings[n]) for n, value in [(0, own), (1, public), (3, first), (4, second)]]
    return [*fields[:2], [own == public], *fields[2:]]


def liars_dice(key, seat, meanings):
    hand, *said = key.split()
    bids = [(int(bid[0]) - 1) * 3 + int(bid[2]) - 1 for bid in said]
    dice = [hand.count(str(face)) > n for face in (1, 2, 3) for n in (0, 1)]
    return [
        dice,
        *([a in made for a in range(12)] for made in (bids[seat::2], bids[1 - seat :: 2], bids[-1:])),
    ]


def goofspiel(key, seat, meanings):
    rounds = [(int(card) - 1, "-=+".index(result)) for card, result in re.findall(r"(\d)(.)", key)]
    fields = [
        [action not in dict(rounds) for action in range(4)],
        [sum((4 - r) * (result - 1) for r, (_, result) in enumerate(rounds)) / 4],
    ]
    for action, result in [*rounds, (-1, -1), (-1, -1)][:2]:
        fields += [np.arange(4) == action, np.arange(3) == result]
    return fields


def oshi_zumo(key, seat, meanings):
    *coins, pushes = map(int, key.split())
    return [
        coins[seat] > np.arange(10),
        coins[1 - seat] > np.arange(10),
        pushes * (1 - 2 * seat) > np.arange(6) - 3,
    ]


def soccer(key, seat, meanings):
    own, other = key.split()[:: 1 - 2 * seat]
    places = [np.arange(size) == int(player[at]) for player in (own, other) for size, at in ((4, 1), (5, 3))]
    return [*places, [own[0].isupper()], [seat]]


def matrix(key, seat, meanings):
    return [np.arange(2) == seat]


def stones(key, seat):
    """The mover's and the opponent's, and the empty cells, as sets of (row, column); then all the cells."""
    marks = {(r, c): m for r, row in enumerate(key.split()[0].split("/")) for c, m in enumerate(row)}
    return *({cell for cell in marks if marks[cell] == mark} for mark in ("xo.", "ox.")[seat]), list(marks)


def planes(sets, cells):
    return [cell in chosen for chosen in sets for cell in cells]


def hex_(key, seat, meanings):
    own, other, _, cells = stones(key, seat)
    return [[*planes([own, other], cells), seat]]


def othello(key, seat, meanings):
    own, other, empty, cells = stones(key, seat)

    def moves(own, other):
        for (r, c), (down, right) in product(empty, product((-1, 0, 1), repeat=2)):
            ray = [(r + n * down, c + n * right) for n in range(1, 9)]
            if ray[0] in other and next(cell for cell in ray if cell not in other) in own:
                yield r, c

    return [planes([own, other, set(moves(own, other)), set(moves(other, own))], cells)]


def go(key, seat, meanings):
    own, other, empty, cells = stones(key, seat)
    last, ko = ({(r, c) for r, c in cells if name == f"{'abcde'[c]}{r + 1}"} for name in key.split()[2:4])

    def beside(group):
        return {(r + down, c + right) for r, c in group for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0))}

    def liberties(cell, side, empty):
        group = {cell}
        while grown := beside(group) & side - group:
            group |= grown
        return min(len(beside(group) & empty), 3)

    counted = [
        {c for c in side if liberties(c, side, empty) == n} for side in (own, other) for n in (1, 2, 3)
    ]
    legal = {
        cell for cell in empty - ko if liberties(cell, own, empty - {cell}) or beside({cell}) & counted[3]
    }
    return [[*planes([*counted, legal, last], cells), seat, key.split()[2] == "pass"]]


def phantom(key, seat, meanings):
    assert "the number of its attempt at each cell" in meanings[0]
    attempts = np.array(key.split()[:9], int)  # below 0 where it found a stone
    return [np.float32([*(attempts > 0), *(attempts < 0), *(abs(attempts) / 9), seat])]


ENCODERS = {
    "phantom_tic_tac_toe": phantom,
    "dark_hex": phantom,
    "othello:size=4": othello,
    "hex:size=3": hex_,
    "go:size=5": go,
    "tic_tac_toe": board,
    "mnk:rows=9,columns=8,k=4": board,
    "connect_four": board,
    "2048": puzzle,
    "kuhn_poker": kuhn,
    "leduc_poker": leduc,
    "liars_dice:dice=2,sides=3": liars_dice,
    "goofspiel": goofspiel,
    "oshi_zumo": oshi_zumo,
    "soccer": soccer,
    "rock_paper_scissors": matrix,
    f"matrix:file={EXAMPLES}/biased_rock_paper_scissors.csv": matrix,
}


def test_every_built_in_game_is_covered():
    assert {name.partition(":")[0] for name in ENCODERS} == set(CATALOGUE)


@pytest.mark.parametrize("name", ENCODERS, ids=lambda name: name.partition(":")[0])
def test_an_encoder_that_follows_the_description_gives_the_observation(name):
    game = load_game(name, 0)
    fields, states = describe_observation(game)["fields"], some_positions(game, 60).states
    for key, seat, observation in zip(
        game.information_state_strings(states), game.turn(states).tolist(), game.observe(states), strict=True
    ):
        parts = ENCODERS[name](key, seat, [field["meaning"] for field in fields])
        assert sum(map(len, parts)) == len(observation)
        for field, part in zip(fields, parts, strict=True):
            np.testing.assert_array_equal(observation[field["start"] :][: field["size"]], part, key)


@pytest.mark.parametrize("name", ["mnk:rows=9,columns=8,k=4", "2048"])
def test_the_recipe_gives_the_hash(name):
    game = load_game(name, 0)
    states = some_positions(game, 30).states
    for key, seat, hashed in zip(
        game.information_state_strings(states), game.turn(states).tolist(), game.keys(states), strict=True
    ):
        if name == "2048":
            cells = bytes(0 if tile == "." else int(tile).bit_length() - 1 for tile in re.split("[ /]", key))
            numbers, rest = [int.from_bytes(cells, "little")], []
        else:
            cells = key.replace("/", "")
            numbers, rest = [sum(1 << c for c, cell in enumerate(cells) if cell == m) for m in "xo"], [seat]
        words = [word for number in numbers for word in divmod(number, 2**64)[::-1]]
        assert mix(words + rest, describe_hash(game)) == f"{hashed:016x}"


def test_a_users_game_gives_its_own_method_and_no_more():
    game = load_game(f"{EXAMPLES}/dots_and_boxes.py:DotsAndBoxes", 0)
    source = describe_observation(game)["source"]
    assert source.startswith("def observe") and "def play" not in source


@pytest.mark.parametrize(
    "state",
    [
        [1, "a"],
        namedtuple("Board", "lines boxes")(3, 0),
        make_dataclass("State", ["turn", "board"])(0, np.array([0, 1])),
        {9, 10},
    ],
    ids=["list", "named tuple", "dataclass", "set"],
)
def test_the_examples_of_a_users_keys_are_what_such_states_give(state):
    game = load_game(f"{EXAMPLES}/dots_and_boxes.py:DotsAndBoxes", 0)
    assert f", {describe(state)}" in describe_key(game)["key"]


def test_a_game_without_observations_lists_its_one_hot_states(tmp_path):
    text = (EXAMPLES / "dots_and_boxes.py").read_text().replace("def observe", "def unused")
    (tmp_path / "blind.py").write_text(text)
    game = load_game(f"{tmp_path}/blind.py:DotsAndBoxes:rows=1")
    states, listed = some_positions(game, 20).states, describe_observation(game)["states"]
    found = [listed[place] for place in game.observe(states).argmax(axis=1)]
    assert found == [
        [seat, key]
        for seat, key in zip(game.turn(states), game.information_state_strings(states), strict=True)
    ]


def test_positions_that_share_a_text_are_never_exported_as_one(cli, tmp_path):
    game, out = f"{SUPPORT}/fast_games.py:Vague", tmp_path / "player.json"
    assert "are all written '1 0'" in cli("export", "minimax", "--game", game, "--out", out).error
    assert not out.exists()


def test_a_key_under_a_move_limit_ends_in_the_moves_so_far():
    game = load_game(f"{SUPPORT}/declared_games.py:Tug:limit=5")
    assert game.information_state_strings(game.replay([0, 0, 0]))[0].endswith(" (3)")
    assert "a space and the number of moves so far in brackets" in describe_key(game)["key"]


def test_openspiels_input_is_its_tensor_and_the_seat():
    game = load_game("openspiel:kuhn_poker")
    assert [field["size"] for field in describe_observation(game)["fields"]] == [11, 1]
    assert "OpenSpiel" in describe_actions(game)
