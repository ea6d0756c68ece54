"""What a seat is sent depends on nothing that it cannot see."""

from collections import defaultdict

import numpy as np
import pytest

from cluster.serving.web.open_games import OpenGame
from cluster.serving.web.views import own_replay, view
from games import load_game
from games.validation.random_games import random_games

GAMES = "kuhn_poker", "leduc_poker", "liars_dice:sides=2", "goofspiel", "dark_hex:rows=2", "oshi_zumo:coins=3"


@pytest.mark.parametrize("name", GAMES)
def test_games_that_a_seat_cannot_tell_apart_are_sent_alike(name):
    game, sent, lines = load_game(name, 0), defaultdict(set), defaultdict(set)
    for states, moves in random_games(game, 40):
        for ply in np.flatnonzero(game.turn(states) >= 0):
            played = OpenGame("random", int(game.turn(states)[ply]), "id", 0, tuple(moves[:ply].tolist()))
            key, past = int(game.keys(states[ply : ply + 1])[0]), played.moves[: ply // 2 * 2]
            key = key if game.hidden else (played.seat, past)
            sent[key].add(
                view(game, played).model_dump_json() + str(game.hidden and own_replay(game, played))
            )
            lines[key].add(played.moves)
    assert max(map(len, lines.values())) > 1 and max(map(len, sent.values())) == 1


def test_a_folded_hand_stays_secret_and_a_showdown_does_not():
    game = load_game("leduc_poker")
    ends = [
        [view(game, OpenGame("random", 0, "id", 0, (0, card, *bets))) for card in (2, 3)]
        for bets in ((2, 0), (1, 1, 4, 1, 1))
    ]
    assert ends[0][0] == ends[0][1] and ends[0][0].result == "You win 1."
    assert ["Their card: Qs" in end.text for end in ends[1]] == [True, False] and ends[1][0].payoff == -1


def test_a_finished_phantom_game_shows_the_winning_stone_and_none_of_the_opponents():
    end = view(load_game("dark_hex", 0), OpenGame("random", 0, "id", 0, (0, 1, 3, 2, 6)))
    assert (end.result, end.stones, end.last) == ("You win.", "x..x..x..", 6)
