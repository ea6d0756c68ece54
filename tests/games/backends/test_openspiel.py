import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability as their

from games import TERMINAL, UserError, load_game
from games.backends.openspiel import library
from games.compilation.compiled import Compiled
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
        ("kuhn_poker(players=9)", "9-player game, and games may have from 1 to 8"),
        ("mfg_crowd_modelling", "mean-field"),
        ("tarok", "draws its own random numbers"),
        ("morpion_solitaire", "crashes on copies"),
        ("goofspiel(num_cards=0)", "has no actions"),
        ("", "name one"),
    ],
)
def test_refusals_are_clear_and_quiet(name, message, capfd):
    with pytest.raises(UserError, match=message):
        load_game(f"openspiel:{name}")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["dark_hex_ir", "misere(game=liars_dice_ir(dice_sides=4))"])
def test_a_game_that_is_meant_to_forget_is_played_but_never_compiled(name):
    game = load_game(f"openspiel:{name}")
    assert "perfect recall" in game.inexact and not isinstance(game, Compiled)


def test_a_network_forgets_what_its_player_does():
    game = load_game("openspiel:dark_hex_ir")
    one, other = game.replay([0, 8, 1, 7]), game.replay([1, 8, 0, 7])
    assert game.keys(one) == game.keys(other)
    assert game.observation_size and (game.observe(one) == game.observe(other)).all()


def test_spaces_and_empty_brackets_do_not_change_the_name():
    assert load_rules("openspiel: kuhn_poker( )").name == "openspiel:kuhn_poker"
    assert load_rules("openspiel:mnk(m = 3, n=3)").name == "openspiel:mnk(m=3,n=3)"


def test_the_missing_extra_is_named(monkeypatch):
    library.load.cache_clear()
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(UserError, match="pip install open-spiel"):
        load_game("openspiel:kuhn_poker")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("efg_game", "name the game's file"),
        ("mnk(m=40000,n=40000)", "too large"),
        ("misere(game=" * 600 + "nim" + ")" * 600, "nested more than 32 levels"),
    ],
    ids=["no-file", "large", "deep"],
)
def test_what_would_overwhelm_openspiel_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        load_game(f"openspiel:{name}")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dark_hex", "misere(game=dark_hex())", "go_fish", "repeated_leduc_poker"])
def test_games_whose_strings_forget_load(name):
    assert load_game(f"openspiel:{name}", 0).hidden


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fingerprint"),
    [
        ("dark_hex(board_size=2)", "33dfdd8e"),
        ("dark_hex(board_size=4)", "0994a6d1"),
        ("dark_hex(gameversion=adh)", "ad9e8fd4"),
        ("dark_hex(obstype=reveal-numturns)", "69e3b101"),
        ("repeated_leduc_poker(num_hands=1)", "f25d6330"),
    ],
)
def test_variants_that_0_1_0_loaded_keep_the_fingerprints_that_it_gave(name, fingerprint):
    assert load_game(f"openspiel:{name}", 0).identity.fingerprint.startswith(fingerprint)


def test_dark_hex_hides_the_others_failed_attempts():
    game = load_rules("openspiel:dark_hex")

    def known(*moves):
        return game.information_state_strings(game.replay(moves))

    assert known(0, 0, 8) == known(0, 7)
    assert known(0, 8, 1, 7) != known(1, 8, 0, 7)


def best_response_by_what_was_seen(game, seat):
    """Its value against uniform play, where a player knows its own actions and each change in its view."""

    def settled(state, reach, memory):
        view = state.observation_string(seat)
        if view != next((item for item in reversed(memory) if isinstance(item, str)), None):
            memory += (view,)
        if state.is_terminal() or state.current_player() == seat:
            return [(state, reach, memory)]
        legal = state.legal_actions()
        moves = state.chance_outcomes() if state.is_chance_node() else [(a, 1 / len(legal)) for a in legal]
        return [found for move, p in moves for found in settled(state.child(move), reach * p, memory)]

    def value(reached):
        total, alike = 0.0, {}
        for state, reach, memory in reached:
            if state.is_terminal():
                total += reach * state.returns()[seat]
            else:
                alike.setdefault(memory, []).append((state, reach))
        for memory, states in alike.items():
            total += max(
                value([found for s, r in states for found in settled(s.child(a), r, (*memory, a))])
                for a in states[0][0].legal_actions()
            )
        return total

    return value(settled(game.new_initial_state(), 1.0, ()))


@pytest.mark.parametrize(
    "name",
    [
        "go_fish(ranks=2,suits=3,initial_cards=2)",
        pytest.param("dark_hex(num_rows=2,num_cols=3)", marks=pytest.mark.slow),
    ],
)
def test_exploitability_where_strings_forget_is_that_of_perfect_recall(name):
    game, theirs = load_game(f"openspiel:{name}"), pyspiel.load_game(name)
    truth = sum(best_response_by_what_was_seen(theirs, seat) for seat in (0, 1)) / 2
    uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
    assert exploitability(game, uniform) == pytest.approx(truth, abs=1e-9)
