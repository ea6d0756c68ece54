"""Fast rules: what they compute, how their bugs are reported, and when they are compiled again."""

import os
import subprocess
import sys
from enum import Enum
from pathlib import Path

import numba
import numpy as np
import pytest

from games import TERMINAL, UserError, load_game
from games.backends.fast.game import Fast
from games.check import check_game
from games.errors import StateError
from games.exact.equilibrium import equilibrium
from games.exact.response import exploitability
from games.loading import load_rules

FILE = Path(__file__).parents[2] / "support/fast_games.py"


def line_of(text):
    return next(number for number, line in enumerate(FILE.read_text().splitlines(), 1) if text in line)


def test_chance_and_hidden_cards_give_the_known_values_of_kuhn_poker():
    game = load_game(f"{FILE}:Kuhn")
    assert game.hidden and len(game.tree.keys) == 12
    assert equilibrium(game).value == pytest.approx(-1 / 18)
    assert exploitability(game, np.full((12, 2), 0.5)) == pytest.approx(11 / 24)


def test_compiled_playouts_have_the_exact_mean_and_are_those_of_python():
    game = load_rules(f"{FILE}:Kuhn")
    payoffs = game.playouts(game.start(100_000), np.random.default_rng(0))
    assert payoffs.mean() == pytest.approx(1 / 8, abs=4 * payoffs.std() / np.sqrt(len(payoffs)))
    python = Fast(game.rules, compiled=False)
    np.testing.assert_array_equal(python.playouts(game.start(200), np.random.default_rng(0)), payoffs[:200])


def test_an_option_is_never_served_another_options_cached_code():
    assert [equilibrium(load_game(f"{FILE}:Nim:stones={n}")).value for n in (6, 7)] == [-1, 1]
    games = [load_rules(f"{FILE}:Nim") for _ in range(2)]
    games[1].rules.takes = [1, 3]
    left = [
        game.arrays(game.step(game.start(1), np.array([1])))[0, 0]
        for game in map(Fast, (g.rules for g in games))
    ]
    assert left == [5, 4]


Mode = Enum("Mode", "NORMAL MISERE")


@pytest.mark.parametrize("options", [tuple(Mode), (slice(0, 1), slice(0, 2)), (numba.int8, numba.int16)])
def test_every_constant_that_numba_takes_is_part_of_the_cache_key(options):
    rules = load_rules(f"{FILE}:Nim").rules

    def version(option):
        rules.takes = option
        return Fast(rules).version

    assert version(options[0]) == version(options[0]) != version(options[1])


def test_code_is_cached_by_what_it_does(tmp_path):
    def compiles(source):
        (tmp_path / "nim.py").write_text(source)
        program = (
            "import logging; logging.basicConfig(level='INFO'); from games.loading import load_rules; "
            "game = load_rules('nim.py:Nim'); print(game.payoff(game.state_from([0, 1]))[0])"
        )
        env = {**os.environ, "SELFPLAY_CACHE": str(tmp_path), "PYTHONPATH": str(FILE.parents[2])}
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        return "compiling" in done.stderr, done.stdout.strip()

    source = FILE.read_text()
    assert compiles(source) == (True, "1.0")
    assert compiles(f"# a comment\n{source}") == (False, "1.0")
    assert compiles(source.replace("2 * state[1] - 1", "3 * state[1] - 1")) == (True, "2.0")


def test_an_index_out_of_bounds_is_shown_with_its_line_wherever_it_is_met():
    [problem] = check_game(f"{FILE}:OutOfBounds").problems
    assert f"line {line_of('past the end')}" in problem.problem and "IndexError" in problem.problem
    assert sorted(problem.moves) == [0, 1, 1, 1]
    game = load_rules(f"{FILE}:OutOfBounds")
    with pytest.raises(StateError, match=rf"(?s)line {line_of('past the end')}.*State: \[0, [01]\]"):
        game.playouts(game.start(3), np.random.default_rng(0))


def test_what_numba_refuses_is_one_line_and_some_advice():
    game = load_rules(f"{FILE}:Untypable")
    with pytest.raises(
        UserError, match=rf"line {line_of('# a dict')}\n.*TAKES\[move\].*\n.*Replace a dict"
    ) as caught:
        game.step(game.start(1), np.array([0]))
    assert len(str(caught.value).splitlines()) == 4


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("Overflowing", "put 200 at index 2, which int8"),
        ("Stalling", "endless play"),
        ("Peeking", "leaking observation"),
    ],
)
def test_check_finds(name, found):
    assert any(found in problem.problem for problem in check_game(f"{FILE}:{name}").problems)


def test_a_state_that_overflows_is_refused_by_every_command():
    with pytest.raises(UserError, match="put 200 at index 2, which int8"):
        load_game(f"{FILE}:Overflowing")


def test_a_game_at_its_limit_is_capped_and_worth_a_draw():
    for game in (load_game(f"{FILE}:Limited", 0), load_game(f"{FILE}:Limited")):
        states = np.concatenate([game.replay([0] * 4), game.replay([0] * 5)])
        assert game.turn(states).tolist() == [0, TERMINAL]
        assert (game.capped(states).tolist(), game.payoff(states).tolist()) == ([False, True], [0, 0])


def test_a_state_must_be_integers():
    with pytest.raises(UserError, match="`dtype` must be an integer type"):
        load_rules(f"{FILE}:Wide")
