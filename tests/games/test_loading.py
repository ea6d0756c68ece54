"""Names, options, a user's file, and what makes two games the same."""

from collections import deque, namedtuple
from dataclasses import make_dataclass
from pathlib import Path

import numpy as np
import pytest

from games import UserError, load_game
from games.backends.describe import describe
from games.compilation.compiled import Compiled
from games.compilation.tree_size import far_exceeds
from games.loading import restore_game
from games.plugins.user_code import UserCode

SOURCE = (Path(__file__).parent.parent.parent / "examples" / "minefield.py").read_text()


def load(folder, source=SOURCE, encoding="utf-8", options="rows=2,lanes=2"):
    (folder / "field.py").write_bytes(source.encode(encoding))
    return load_game(f"{folder}/field.py:Minefield:{options}")


def test_editing_a_comment_keeps_the_identity_and_editing_a_rule_changes_it(tmp_path):
    identity = load(tmp_path).identity
    assert identity.name == "field.py:Minefield:rows=2,lanes=2"
    assert load(tmp_path, "# A remark.\n" + SOURCE.replace("a beep.", "a noise.")).identity.same_rules(
        identity
    )
    for old, new in [("0.75", "0.7"), ("(1, -1) if", "(2, -2) if"), ("bool(state.beeped)", "False")]:
        assert not load(tmp_path, SOURCE.replace(old, new)).identity.same_rules(identity)


def test_a_game_is_restored_without_its_file(tmp_path):
    identity = load(tmp_path).identity
    (tmp_path / "field.py").unlink()
    assert restore_game(identity, budget=12_345).identity == identity


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    folder = tmp_path / "My Games, v2"
    folder.mkdir()
    assert load(folder, SOURCE.replace("\n", "\r\n"), encoding).identity == load(tmp_path).identity


@pytest.mark.parametrize(
    ("encoding", "text"), [("utf-8", "x = '−1'\n"), ("koi8-r", "# coding: koi8-r\nx = 'да'\n")]
)
def test_source_is_decoded_as_python_would(tmp_path, encoding, text):
    (tmp_path / "own.py").write_bytes(text.encode(encoding))
    assert UserCode.read(f"{tmp_path}/own.py:Own").source == text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef broken(:\n", r"(?s)field.py\", line 2.*SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("raise SystemExit", "could not be imported"),
        ("class Minefeld: pass", "did you mean 'Minefeld'"),
        ("class Minefield: pass", "lacks actions, start"),
        ("from .cards import dice", "cannot import name 'dice' from 'cards'"),
    ],
)
def test_broken_files_get_a_message(tmp_path, source, message):
    (tmp_path / "cards.py").write_text("deck = 52")
    with pytest.raises(UserError, match=message):
        load(tmp_path, source, options="")


def test_a_neighbour_that_shares_a_librarys_name_is_no_sibling(tmp_path):
    for name in ("games.py", "dataclasses.py"):
        (tmp_path / name).write_text("raise RuntimeError")
    assert isinstance(load(tmp_path), Compiled)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("liars_dice:sides=1", "sides must be from 2 to 20"),
        ("liars_dice:dice=0", "dice must be from 1"),
        ("goofspiel:cards=1", "cards must be from 2"),
        ("goofspiel:cards=2.5", "whole number"),
        ("goofspiel:card=3", "did you mean 'cards'"),
        ("oshi_zumo:coins=1000000", "coins must be from 1 to 200"),
        ("oshi_zumo:size=0", "size must be from 1"),
        ("socer", "did you mean 'soccer'"),
        ("matrix", "matrix:file=payoffs.csv"),
        ("absent.py:Game", "cannot read absent.py"),
        ("absent.py", "name the class too"),
    ],
)
def test_mistaken_names(name, message):
    with pytest.raises(UserError, match=message):
        load_game(name)


def test_names_are_canonical():
    assert load_game(" oshi_zumo: size=2, coins=6").name == "oshi_zumo:coins=6,size=2"
    assert load_game("goofspiel:cards=4").name == "goofspiel"


@pytest.mark.parametrize("name", ["leduc_poker", "liars_dice:sides=4", "goofspiel"])
def test_the_budget_is_exact(name):
    nodes = len(load_game(name).tree.turn)
    assert isinstance(load_game(name, nodes), Compiled)
    assert not isinstance(load_game(name, nodes - 1), Compiled)
    assert far_exceeds(load_game(name, 0), nodes // 1000)


def test_different_states_are_described_differently_and_equal_ones_alike():
    rolling, moving = (make_dataclass(name, ["n"]) for name in ("Rolling", "Moving"))
    asking, telling = (namedtuple(name, ["n"]) for name in ("Asking", "Telling"))
    large = np.zeros(5000)
    states = [rolling(1), moving(1), asking(1), telling(1), (1,), ("1",), {1}, {1: 1}, deque([2]), large]
    assert (
        len({*map(describe, states), describe(np.where(np.arange(5000) == 2500, 1.0, 0))}) == len(states) + 1
    )
    assert describe({"b": {2, 1}, "a": rolling([])}) == describe({"a": rolling([]), "b": {1, 2}})


@pytest.mark.parametrize(("base", "one", "two"), [(list, [1], [2]), (dict, {1: 1}, {}), (int, 1, 2)])
def test_a_subclass_is_described_by_its_contents_and_its_attributes(base, one, two):
    board = type("Board", (base,), {})
    states = [board(one), board(one), board(two), board(one)]
    for state, mover in zip(states, (0, 1, 0, 0), strict=True):
        state.mover = mover
    assert len(set(map(describe, states[:3]))) == 3 and describe(states[3]) == describe(states[0])
