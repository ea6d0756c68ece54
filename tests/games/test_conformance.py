"""What every game must do, however its rules are run."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from games import CHANCE, TERMINAL, UserError, load_game
from games.builtin import CATALOGUE
from games.compilation.compiled import Compiled
from games.loading import restore_game

ROOT = Path(__file__).parent.parent.parent
LARGE = [
    "mnk:rows=7,columns=7,k=5",
    "connect_four",
    "2048",
    "othello",
    "go:size=5",
    "liars_dice:dice=2",
    "goofspiel:cards=8",
    "phantom_tic_tac_toe",
    "dark_hex:abrupt=true",
    f"{ROOT}/tests/support/table_games.py:Forgetful",
    "leduc_poker:players=3",
    "openspiel:phantom_ttt",
    "openspiel:phantom_go(board_size=3)",
]
SMALL = [
    *(
        name
        for name in CATALOGUE
        if name
        not in (
            "mnk",
            "connect_four",
            "2048",
            "matrix",
            "othello",
            "hex",
            "go",
            "phantom_tic_tac_toe",
            "dark_hex",
        )
    ),
    "mnk:rows=2,columns=4,k=3",
    "connect_four:rows=3,columns=4,k=3",
    "liars_dice:dice=2,sides=2",
    "hex:size=3",
    "dark_hex:rows=3,columns=2",
    f"{ROOT}/tests/support/fast_games.py:Kuhn",
    "kuhn_poker:players=3",
    "goofspiel:players=3,cards=3",
    "liars_dice:players=3,sides=2",
    *(
        f"{ROOT}/tests/support/table_games.py:{name}"
        for name in ("Unique", "Signals", "Dilemma", "Cooperation")
    ),
    f"{ROOT}/tests/support/fast_table_games.py:Unique",
    "openspiel:kuhn_poker(players=3)",
    f"matrix:file={ROOT}/examples/biased_rock_paper_scissors.csv",
    f"{ROOT}/examples/dots_and_boxes.py:DotsAndBoxes",
    f"{ROOT}/examples/minefield.py:Minefield",
    "openspiel:kuhn_poker",
    "openspiel:matrix_brps",
    "openspiel:goofspiel(num_cards=3)",
    "openspiel:nim(pile_sizes=1;2;3)",
]


def short(name):
    return name.replace(f"{ROOT}/", "")


@pytest.fixture(
    scope="module",
    params=[(name, None) for name in SMALL] + [(name, 0) for name in SMALL + LARGE],
    ids=lambda param: f"{short(param[0])}-{'compiled' if param[1] is None else 'stepped'}",
)
def game(request):
    return load_game(*request.param)


def plies(game, count=24):
    """The unfinished states of some random games, and the move that each goes on with."""
    rng, states = np.random.default_rng(1), game.start(count)
    while len(states := states[game.turn(states) != TERMINAL]):
        moves = game.random_moves(states, rng)
        yield states, moves
        states = game.step(states, moves)


def test_every_registered_game_is_covered():
    assert set(CATALOGUE) <= {name.partition(":")[0] for name in SMALL + LARGE}


def test_random_games_keep_the_interface(game):
    known = {}
    for states, moves in plies(game):
        turn, before = game.turn(states), game.state_hashes(states)
        assert set(turn.tolist()) <= {CHANCE, *range(game.players)}
        deciding, rolling = states[turn >= 0], states[turn == CHANCE]
        legal, keys, seen = game.legal(deciding), game.keys(deciding), game.observe(deciding)
        assert (legal.dtype, legal.shape) == (bool, (len(deciding), game.actions))
        assert (seen.dtype, seen.shape) == (np.float32, (len(deciding), game.observation_size))
        assert keys.dtype == np.uint64
        assert legal.any(axis=1).all() and np.isfinite(seen).all()
        for key, *facts in zip(
            keys,
            turn[turn >= 0],
            game.information_state_strings(deciding),
            legal.tolist(),
            seen.tolist(),
            strict=True,
        ):
            assert known.setdefault(key, facts) == facts
        if len(rolling):
            rows, _, chances = game.chance_outcomes(rolling)
            assert game.stochastic and (chances > 0).all()
            np.testing.assert_allclose(np.bincount(rows, chances), 1)
        after = game.step(states, moves)
        assert (
            game.returns(after).shape == (len(after), game.players) and np.isfinite(game.returns(after)).all()
        )
        assert all(game.render(after[:2]))
        np.testing.assert_array_equal(game.state_hashes(states), before)
        np.testing.assert_array_equal(
            game.state_hashes(game.step(states[:1], moves[:1])), game.state_hashes(after[:1])
        )
    assert known


def test_every_way_of_asking_for_a_payoff_agrees(game):
    finals = game.play_out(game.start(4), np.random.default_rng(0))
    returns = game.returns(finals)
    assert (game.turn(finals) == TERMINAL).all()
    for team in game.teams:
        for seat in team:
            np.testing.assert_array_equal(game.payoff_of(finals, seat), returns[:, team[0]])
    if game.scalar:
        np.testing.assert_array_equal(np.outer(game.payoff(finals), [1, -1][: game.players]), returns)
    else:
        with pytest.raises(UserError, match="needs"):
            game.payoff(finals)


def test_states_survive_pickling(game):
    for states, moves in plies(game, 2):
        travelled = pickle.loads(pickle.dumps(states))
        assert game.render(game.step(travelled, moves)) == game.render(game.step(states, moves))
        deciding = game.turn(states) >= 0
        np.testing.assert_array_equal(game.keys(travelled[deciding]), game.keys(states[deciding]))


def test_no_seat_of_a_simultaneous_move_can_see_those_before_it(game):
    met = False
    for states, _ in plies(game, 4):
        for row in np.flatnonzero(game.joint(states)):
            parts, met = states[row : row + 1], True
            for seat in range(1, game.players):
                rows, moves, _ = game.moves(parts)
                parts = game.step(parts[rows], moves)
                assert (game.turn(parts) == seat).all() and not game.joint(parts).any()
                assert len(np.unique(game.state_hashes(parts))) == len(parts)
                for view in (game.keys, game.names, game.legal, game.observe):
                    assert len(np.unique(view(parts), axis=0)) == 1
    assert met == game.simultaneous


@pytest.mark.parametrize("name", SMALL, ids=short)
def test_compiling_changes_nothing(name):
    compiled, stepped = load_game(name), load_game(name, 0)
    assert isinstance(compiled, Compiled) and not isinstance(stepped, Compiled)
    assert compiled.identity.fingerprint == stepped.identity.fingerprint
    assert restore_game(stepped.identity) is compiled
    for trait in ("hidden", "markov", "simultaneous", "stochastic", "graded", "scalar", "teams"):
        assert getattr(compiled, trait) == getattr(stepped, trait), trait
    nodes = compiled.start(24)
    for states, moves in plies(stepped):
        nodes = nodes[compiled.turn(nodes) != TERMINAL]
        np.testing.assert_array_equal(compiled.turn(nodes), stepped.turn(states))
        np.testing.assert_equal(tuple(compiled.moves(nodes)), tuple(stepped.moves(states)))
        deciding = stepped.turn(states) >= 0
        for view in ("keys", "names", "observe"):
            np.testing.assert_array_equal(
                getattr(compiled, view)(nodes[deciding]), getattr(stepped, view)(states[deciding])
            )
        nodes = compiled.step(nodes, moves)
        np.testing.assert_array_equal(compiled.returns(nodes), stepped.returns(stepped.step(states, moves)))
