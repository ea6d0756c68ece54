"""Fast rules with more seats, any payoffs and simultaneous moves, against twins in plain Python."""

from pathlib import Path

import numpy as np
import pytest

from games import TERMINAL, UserError
from games.backends.fast.game import Fast
from games.check import check_game
from games.compilation.compiled import Compiled
from games.compilation.compiler import compile_game
from games.exact.response import best_response
from games.loading import load_rules

ROOT = Path(__file__).parents[3]
FAST, PLAIN = (ROOT / f"tests/support/{name}.py" for name in ("fast_table_games", "table_games"))
EXAMPLE = ROOT / "examples/isolation.py"
SHAPE = ("turn", "joint", "first", "child", "move", "chance", "returns")


def fast(name, compiled=False, file=FAST):
    """Python runs the same loops as numba, and needs no time to compile them."""
    loaded = load_rules(f"{file}:{name}")
    game = Fast(loaded.rules, compiled)
    game.identity = loaded.identity
    return game


def enumerated(game):
    return Compiled(game, compile_game(game, 10_000))


@pytest.mark.parametrize(
    ("name", "compiled"),
    [
        *(
            (name, False)
            for name in ("Nim", "Nim:players=8", "Nim:players=4,teams=true", "Signals", "Dilemma")
        ),
        *((name, False) for name in ("Unique", "Unique:players=2", "Unique:players=5,rounds=1")),
        ("Unique", True),
        *(pytest.param(name, True, marks=pytest.mark.slow) for name in ("Nim", "Signals", "Dilemma")),
    ],
)
def test_twins_have_the_same_tree_and_the_same_best_responses(name, compiled):
    ours, twin = enumerated(fast(name, compiled)), enumerated(load_rules(f"{PLAIN}:{name}"))
    for part in SHAPE:
        np.testing.assert_array_equal(getattr(ours.tree, part), getattr(twin.tree, part), part)
    counterparts, deciding = twin.tree.info[ours.tree.node], ours.tree.info >= 0
    assert sorted(counterparts) == list(range(len(twin.tree.keys)))
    np.testing.assert_array_equal(counterparts[ours.tree.info[deciding]], twin.tree.info[deciding])
    table = np.random.default_rng(0).random(twin.tree.legal.shape) * twin.tree.legal
    table /= table.sum(axis=1, keepdims=True)
    found, expected = best_response(ours, table[counterparts]), best_response(twin, table)
    assert found.payoffs == pytest.approx(expected.payoffs) and ours.teams == twin.teams
    assert found.exploitability == pytest.approx(expected.exploitability) and expected.exploitability > 0


def test_compiled_playouts_of_simultaneous_moves_have_the_exact_means_and_are_those_of_python():
    game = fast("Unique", compiled=True)
    finals = game.play_out(game.start(20_000), np.random.default_rng(0))
    assert game.returns(finals).mean(axis=0) == pytest.approx([148 / 81, 136 / 81, 148 / 81], abs=0.05)
    np.testing.assert_array_equal(
        fast("Unique").play_out(game.start(50), np.random.default_rng(0)), finals[:50]
    )


def test_a_zero_sum_simultaneous_game_needs_only_one_payoff():
    game = enumerated(fast("Pennies"))
    assert game.scalar and best_response(game, np.array([[3 / 5, 2 / 5]] * 2)).payoffs == pytest.approx(
        (0.2, -0.2)
    )


def test_two_players_with_a_constant_sum_count_from_an_even_split():
    game = fast("Nim:players=2,stones=4")
    ends = np.concatenate([game.replay(moves) for moves in ([0, 0, 1], [0, 2], [0])])
    assert (game.scalar, game.payoff_sum, game.payoff(ends).tolist()) == (True, 1, [0.5, -0.5, 0])
    assert game.evaluations(ends[2:]).tolist() == [[-0.5, 0.5]]
    assert fast("Nim").evaluations(fast("Nim").replay([0, 0])).tolist() == [[0, 0, 1]]


def test_the_move_limit_lets_a_simultaneous_move_finish_and_keeps_what_was_won():
    game = fast("Unique:rounds=5,limit=4")
    states = np.concatenate([game.replay([0, 1, 2, 0, 0, 1][:moves]) for moves in (3, 4, 5, 6)])
    assert game.turn(states).tolist() == [0, 1, 2, TERMINAL]
    assert game.capped(states).tolist() == [False, False, False, True]
    assert game.returns(states).tolist() == [[1, 2, 3]] * 3 + [[1, 2, 5]]
    assert game.information_state_strings(states[:3]) == ["1 1 2 3 (3)"] * 3
    assert len(set(game.keys(states[:3]))) == 3


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("OnePayoff", "one payoff cannot give the results of 3 players; write payoffs(self, state, payoffs)"),
        ("PlainPayoffs", "write payoffs(self, state, payoffs), and set payoffs[player]"),
        ("OneEvaluation", "write evaluate(self, state, values)"),
        ("Nim:players=9", "`players` must be a count from 1 to 8"),
        ("Nim:players=2,total=0", "not zero-sum: the payoffs are"),
        ("Nim:players=2,total=3", "should sum to 3"),
        ("Returning", "payoffs() returned (1, 0, 0); set them in the array"),
        ("Selfish:players=4,teams=true", "unequal partners: players"),
        ("AllAtOnce", "there is no play_simultaneous(state, actions)"),
        ("InTurn", "there is no play(state, move)"),
        ("FromOne", "seats are 0 to `players` - 1"),
    ],
    ids=lambda value: value.split()[0],
)
def test_a_mistake_is_refused_with_its_cause(name, words):
    with pytest.raises(UserError) as caught:
        game = fast(name)
        game.returns(game.play_out(game.start(1), np.random.default_rng(0)))
    assert words in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Scribbling", "mutated state: legal()"),
        ("Rebinding", "no payoffs"),
    ],
    ids=lambda value: value.split()[0],
)
def test_check_finds(name, words):
    report = check_game(f"{FAST}:{name}")
    assert [found for found in report.problems + report.warnings if words in found.problem]


def test_the_example_pays_by_finishing_order():
    game = fast("Isolation", file=EXAMPLE)
    cells = {name: action for action, name in enumerate(game.spec.action_names)}
    # The others take both of the cells that the first knight could reach from its corner.
    state = game.replay([cells[name] for name in ("a1", "b3", "c2")])
    assert game.turn(state)[0] == 1
    returns = game.returns(game.play_out(state.repeat(12, axis=0), np.random.default_rng(0)))
    assert np.unique(returns, axis=0).tolist() == [[-1, 0, 1], [-1, 1, 0]]


@pytest.mark.slow
def test_the_example_passes_its_check():
    report = check_game(f"{EXAMPLE}:Isolation")
    assert (report.problems, report.warnings) == ([], [])
    assert report.verified == ["board", "action_names", "symmetries"]
    assert sum(report.random_payoffs) == pytest.approx(0, abs=1e-9)
