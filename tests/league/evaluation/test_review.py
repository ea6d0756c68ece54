"""Judgements of moves, against a plain minimax written here."""

from functools import cache

import pytest

from games import load_game
from games.validation.random_games import random_games
from league.evaluation.review import review
from league.reporting.annotation import Telling, annotate

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


@cache
def worth(own, other):
    """For the player to move, who holds `own`."""
    if any(other.issuperset(line) for line in LINES):
        return -1
    return max((-worth(other, own | {cell}) for cell in set(range(9)) - own - other), default=0)


def truths(moves):
    for ply, move in enumerate(moves):
        own, other = frozenset(moves[ply % 2 : ply : 2]), frozenset(moves[1 - ply % 2 : ply : 2])
        yield ply, own, other, worth(own, other), -worth(other, own | {move})


@pytest.mark.parametrize(("budget", "endgame"), [(None, 0), (0, 10_000), (0, 100)])
def test_exact_judgements_are_minimaxs_and_the_rest_are_called_estimates(budget, endgame, monkeypatch):
    monkeypatch.setattr("league.evaluation.review._NODES", endgame)
    monkeypatch.setattr("league.evaluation.review._SECONDS", 0.01)
    game = load_game("mnk", budget)
    for _, line in random_games(game, 4):
        judged, method = review(game, moves := line.tolist())
        exact = [judged[ply].exact for ply in range(len(moves))]
        assert exact == sorted(exact) and all(exact) == (endgame != 100) != ("estimates, by UCT" in method)
        for ply, own, other, best, played in truths(moves):
            if (found := judged[ply]).exact:
                assert (found.value, found.loss, found.blunder) == (
                    best * (-1) ** ply,
                    best - played,
                    best > played,
                )
                assert found.better is None if best == played else -worth(other, own | {found.better}) == best


def test_a_search_marks_a_missed_win_and_not_the_win():
    game = load_game("mnk:rows=5,columns=5,k=3", 0)
    judged, _ = review(game, [0, 24, 1, 23, 10, 22])  # x could win at 2, and lets o win at 22
    assert (judged[4].better, judged[4].blunder, judged[4].exact) == (2, True, False)
    assert judged[4].value == 1 and judged[5].better is None


def test_a_replay_marks_the_move_and_the_better_one_and_gives_values_for_its_seat():
    telling = Telling([0, 1, 3, 6, 4, 5, 8], ("x", "o"), seat=1)
    steps = annotate(load_game("tic_tac_toe"), telling, None, "", "").steps
    assert [step.value for step in steps] == [0, 0, *[-1] * 7] and steps[-1].caption == "o loses"
    assert [n for n, step in enumerate(steps) if step.blunder] == [2]
    assert (steps[2].stones, steps[2].last, steps[2].better) == ("xo.......", 1, 4)
    assert steps[2].note == "A blunder: 4 was worth exactly 0, and this is worth -1."


def test_the_last_move_of_an_unfinished_game_has_a_value_too():
    steps = annotate(load_game("tic_tac_toe"), Telling([0, 1], ("x", "o"), seat=1), None, "", "").steps
    assert [step.value for step in steps] == [0, 0, -1]


def test_nothing_is_judged_where_something_is_hidden():
    judged, method = review(load_game("kuhn_poker"), [0, 1, 1, 1])
    assert not judged and "hidden information" in method
