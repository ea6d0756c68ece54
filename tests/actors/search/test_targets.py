from functools import cache
from pathlib import Path

import numpy as np
import pytest

from actors.rollouts.episodes import Episodes
from actors.search import full_width
from actors.search.full_width import search_trees
from actors.search.targets import RecordTargets
from actors.values.functions import TableValues
from games import CHANCE, TERMINAL, UserError, load_game

GAMES = Path(__file__).parents[2] / "support/search_games.py"

# ThreeLevels is max, min, max, and ends in (7, 3), (-4, -2), (5, 9), (-6, -4). These are the first seat's
# values before learning. Two moves ahead, the start is worth max(min(1, 2), min(6, 3)) = 3, by the line 1, 1.
BELIEVED = {(): 0, (0,): 8, (1,): -8, (0, 0): 1, (0, 1): 2, (1, 0): 6, (1, 1): 3}


def table(game, values):
    """Of {moves: the first seat's value}."""
    states = np.concatenate([game.replay(moves) for moves in values])
    keys, signs = TableValues.features(game, states), np.where(game.turn(states) == 1, -1, 1)
    order = np.argsort(keys)
    return TableValues(keys[order], (signs * list(values.values()))[order].astype(np.float32))


def taught(method, moves, depth, seats=(True, True), copies=1, believed=BELIEVED):
    """[(moves, the first seat's target)] from a game of ThreeLevels."""
    game = load_game(f"{GAMES}:ThreeLevels")
    states = np.concatenate([game.replay(moves[:ply]) for ply in range(3)] * copies)
    finals, first = np.repeat(game.replay(moves), copies), 3 * np.arange(copies + 1)
    played = Episodes(
        np.zeros(copies), finals, first, states, game.turn(states), np.tile(moves, copies), None
    )
    found = RecordTargets(table(game, believed), depth, method).record(
        game, played, np.array([seats] * copies)
    )
    lines = {TableValues.features(game, game.replay(line))[0]: line for line in BELIEVED}
    return sorted(
        (lines[key], value * (-1) ** len(lines[key]))
        for key, value in zip(found.inputs, found.values, strict=True)
    )


def test_td_root_moves_each_root_towards_the_next_search():
    # From (1,) the search sees the end: min(9, -4). The game then ends in -4.
    assert taught("td_root", (1, 1, 1), 2) == [((), -4), ((1,), -4), ((1, 1), -4)]
    # One move ahead it goes 0 for 8, then 0 for 1, then 0 for 7.
    assert taught("td_root", (0, 0, 0), 1) == [((), 1), ((0,), 7), ((0, 0), 7)]


def test_td_leaf_moves_each_principal_leaf_and_never_a_finished_game():
    assert taught("td_leaf", (1, 1, 1), 2) == [((1, 1), -4)]
    assert taught("td_leaf", (0, 0, 0), 1) == [((0,), 1), ((0, 0), 7)]


def test_of_moves_that_tie_td_leaf_teaches_the_leaf_of_the_one_played():
    blank = dict.fromkeys(BELIEVED, 0)
    assert taught("td_leaf", (1, 1, 1), 1, believed=blank) == [((1,), 0), ((1, 1), -4)]
    assert taught("td_leaf", (1, 1, 1), 2, believed=blank) == [((1, 0), -4)]


def test_treestrap_moves_every_searched_node_towards_its_own_value():
    from_the_start = [((), 3), ((0,), 1), ((1,), 3)]
    from_the_second = [((1,), -4), ((1, 0), 9), ((1, 1), -4)]
    assert taught("treestrap", (1, 1, 1), 2) == sorted([*from_the_start, *from_the_second, ((1, 1), -4)])
    assert ((), -2) in taught("treestrap", (1, 1, 1), 3)


def test_nothing_is_learned_across_an_exploratory_move_or_between_games():
    assert taught("td_root", (0, 1, 0), 1) == [((), 1)]
    assert taught("td_root", (0, 0, 0), 1, copies=2) == sorted(2 * taught("td_root", (0, 0, 0), 1))


def test_against_another_player_the_next_search_is_the_seats_own():
    assert taught("td_root", (0, 1, 1), 1, seats=(True, False)) == [((), -2), ((0, 1), -2)]
    assert taught("td_root", (0, 0, 1), 1, seats=(False, True)) == [((0,), 3)]


@pytest.mark.parametrize("widest", [full_width.WIDEST, 150])
@pytest.mark.parametrize("options", ["", "luck=true,graded=true", "luck=true,players=1"])
def test_the_search_equals_the_textbook_recursion(options, widest, monkeypatch):
    monkeypatch.setattr(full_width, "WIDEST", widest)
    game = load_game(f"{GAMES}:Tangle:{options}")
    rules, nodes = game.source.rules, np.flatnonzero(game.tree.turn != TERMINAL).astype(np.int32)
    states = [position.state for position in game.origins(nodes)]
    keys, signs = TableValues.features(game, nodes), np.where(game.turn(nodes) == 1, -1, 1)
    believed = (signs * list(map(rules.evaluate, states))).astype(np.float32)
    function = TableValues(np.sort(keys), believed[np.argsort(keys)])

    @cache
    def value(state, depth):
        if (turn := rules.turn(state)) == TERMINAL:
            return rules.payoffs(state)[0]
        if depth == 0:
            return rules.evaluate(state)
        if turn == CHANCE:
            return sum(
                p * value(rules.play(state, outcome), depth) for outcome, p in rules.chance_outcomes(state)
            )
        return (max, min)[turn](value(rules.play(state, a), depth - 1) for a in rules.legal(state, turn))

    roots = np.flatnonzero(game.turn(nodes) >= 0)[:40]
    searched = search_trees(game, nodes[roots], 2, function)
    np.testing.assert_allclose(searched.values, [value(states[root], 2) for root in roots], atol=1e-12)
    for position, found in zip(game.origins(searched.inner), searched.inner_values, strict=True):
        assert any(found == pytest.approx(value(position.state, depth)) for depth in (1, 2))
    if not game.stochastic:
        rows, moves = np.nonzero(searched.best)
        leaves = game.origins(searched.leaves[rows, moves])
        assert [value(leaf.state, 0) for leaf in leaves] == searched.values[rows].tolist()


def test_a_search_that_cannot_end_or_fit_is_refused(monkeypatch):
    game = load_game(f"{GAMES}:Gamble:again=true")
    with pytest.raises(UserError, match="endless runs of chance"):
        search_trees(game, game.start(1), 2, table(game, {(): 0}))
    monkeypatch.setattr(full_width, "WIDEST", 1)
    with pytest.raises(UserError, match=r"too wide; lower learner\.depth"):
        search_trees(game, game.start(2), 2, table(game, {(): 0}))
