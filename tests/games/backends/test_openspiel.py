import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability as their

from games import TERMINAL, UserError, load_game
from games.backends import openspiel
from games.compilation.compiled import Compiled
from games.errors import RulesError
from games.exact.response import exploitability
from games.loading import load_rules


@pytest.mark.parametrize("name", ["kuhn_poker", "liars_dice(dice_sides=3)", "nim(pile_sizes=1;2;2)"])
def test_a_table_named_by_its_strings_is_as_exploitable_as_openspiel_says(name):
    game, other = load_game(f"openspiel:{name}"), pyspiel.load_game(name)
    table = np.random.default_rng(0).random(game.tree.legal.shape) * game.tree.legal
    table /= table.sum(axis=1, keepdims=True)
    theirs, names = policy.TabularPolicy(other), game.information_state_strings(game.tree.node)
    assert set(names) == set(theirs.state_lookup)
    for key, row in zip(names, table, strict=True):
        theirs.policy_for_key(key)[:] = row
    assert exploitability(game, table) == pytest.approx(their.exploitability(other, theirs), abs=1e-9)


def test_goofspiel_with_open_bids_is_a_markov_game_with_the_same_answers_as_its_tree():
    game = load_game("openspiel:goofspiel(num_cards=4,points_order=descending)")
    assert game.markov and not game.hidden
    state = pyspiel.load_game("goofspiel(num_cards=4,points_order=descending)").new_initial_state()
    assert game.information_state_strings(game.replay([2])) == [state.information_state_string(1)]

    def against_uniform(state):
        if state.is_terminal():
            return state.returns()[0]
        means = []
        for own in state.legal_actions(0):
            children = [state.clone() for _ in state.legal_actions(1)]
            for child, other in zip(children, state.legal_actions(1), strict=True):
                child.apply_actions([own, other])
            means.append(np.mean([against_uniform(child) for child in children]))
        return max(means)

    uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
    assert exploitability(game, uniform) == pytest.approx(against_uniform(state), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "hidden"),
    [("tic_tac_toe", False), ("mancala", False), ("matrix_rps", False), ("dark_hex", True)],
)
def test_only_imperfect_information_is_hidden(name, hidden):
    assert load_rules(f"openspiel:{name}").hidden == hidden


def test_without_strings_a_player_recalls_what_it_saw_and_no_more():
    game = load_rules("openspiel:phantom_go(board_size=3)")

    def known(*moves):
        return game.information_state_strings(game.replay(moves))

    assert known(0) == known(1)  # the other's stone is unseen
    assert known(0, 8, 1, 7) != known(1, 8, 0, 7)  # the same stones, placed in another order


def test_a_large_game_is_found_too_large_without_enumerating_it(monkeypatch, tmp_path):
    monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path))
    monkeypatch.setattr("games.loading.compile_game", None)
    game = load_game("openspiel:phantom_ttt", 999_999)
    assert not isinstance(game, Compiled)
    assert set(game.playouts(game.start(50), np.random.default_rng(0))) == {-1, 0, 1}
    assert game.turn(game.replay([0, 3, 1, 4, 2])) == TERMINAL


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("kuhn_pokr", "did you mean 'kuhn_poker'"),
        ("misere(game=tic_tac_to())", "did you mean 'tic_tac_toe'"),
        ("goofspiel(num_card=3)", "did you mean 'num_cards'"),
        ("goofspiel:num_cards=3", r"goofspiel\(num_cards=3\)"),
        ("goofspiel(num_cards=many)", "num_cards"),
        ("goofspiel(num_cards=3", "bracket"),
        ("kuhn_poker(players=3)", "3-player"),
        ("catch", "1-player"),
        ("matrix_pd", "general-sum"),
        ("tiny_hanabi", "cooperative"),
        ("liars_dice_ir", "imperfect recall"),
        ("", "name one"),
    ],
)
def test_refusals_are_clear_and_quiet(name, message, capfd):
    with pytest.raises(UserError, match=message):
        load_game(f"openspiel:{name}")
    assert capfd.readouterr() == ("", "")


def test_imperfect_recall_is_found_inside_a_wrapper():
    with pytest.raises(RulesError, match="forgotten history"):
        load_game("openspiel:misere(game=liars_dice_ir(dice_sides=4))")


def test_spaces_and_empty_brackets_do_not_change_the_name():
    assert load_rules("openspiel: kuhn_poker( )").name == "openspiel:kuhn_poker"
    assert load_rules("openspiel:mnk(m = 3, n=3)").name == "openspiel:mnk(m=3,n=3)"


def test_the_missing_extra_is_named(monkeypatch):
    openspiel._load.cache_clear()
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(UserError, match="pip install open-spiel"):
        load_game("openspiel:kuhn_poker")
