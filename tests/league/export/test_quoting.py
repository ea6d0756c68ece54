"""What an export quotes of a user's rules, and what it says when it cannot."""

from pathlib import Path

import pytest

from games.loading import load_game
from league.export.encodings import describe_key, describe_observation

BASE = """
class Base:
    actions = 2
    def start(self): return 0
    def turn(self, state): return -3 if state > 3 else state % 2
    def legal(self, state, player): return [0, 1]
    def play(self, state, action): return state + 1 + 2 * action
    def payoffs(self, state): return (1, -1) if state % 2 else (-1, 1)
    def observe(self, state, player): return [state, 101]
    def describe(self, state): return f"{state} 102"

def planes(self, state, player): return [state, 103]
"""


def load(folder: Path, body: str, beside: bool = False):
    (folder / "quoted_base.py").write_text(BASE)
    head = "from quoted_base import Base, planes" if beside else BASE
    (folder / "mine.py").write_text(f"{head}\nclass Mine(Base):\n    {body}\n")
    return load_game(f"{folder}/mine.py:Mine", 0)


@pytest.mark.parametrize("beside", [False, True], ids=["one file", "two files"])
@pytest.mark.parametrize(
    ("body", "marks"),
    [
        ("pass", ["101"]),
        ("observe = planes", ["103"]),
        ("def observe(self, state, player): return [104]", ["104"]),
        ("def observe(self, state, player): return [*super().observe(state, player), 104]", ["101", "104"]),
    ],
)
def test_the_method_in_force_is_quoted_wherever_it_is_defined(tmp_path, body, marks, beside):
    game = load(tmp_path, body, beside)
    source = describe_observation(game)["source"]
    assert [mark for mark in ("101", "102", "103", "104") if mark in source] == marks
    assert "102" in describe_key(game)["source"] and "Base.describe" in describe_key(game)["source_note"]


@pytest.mark.parametrize(
    "body",
    [
        "observe = lambda self, state, player: [state]",
        "def __init__(self): self.observe = lambda state, player: [state]",
    ],
)
def test_it_says_so_when_it_cannot_quote_and_never_quotes_an_overridden_method(tmp_path, body):
    found = describe_observation(load(tmp_path, body))
    assert found["source"] is None and "Mine.observe is not a `def`" in found["source_note"]


def test_describe_does_not_stand_in_for_information_that_cannot_be_quoted(tmp_path):
    (tmp_path / "mine.py").write_text(
        f"{BASE}\nclass Mine(Base):\n    information = lambda self, state, player: state\n"
        "    def play(self, state, action): return state + 1\n"
        "    def legal(self, state, player): return [0]\n"
    )
    found = describe_key(load_game(f"{tmp_path}/mine.py:Mine", 0))
    assert found["source"] is None and "Mine.information" in found["source_note"]


def test_a_method_inherited_from_an_installed_package_is_quoted(tmp_path):
    (tmp_path / "mine.py").write_text("from games.builtin.hex import Hex\nclass Mine(Hex): pass\n")
    found = describe_observation(load_game(f"{tmp_path}/mine.py:Mine:size=3", 0))
    assert found["source"].startswith("def observe") and "Hex.observe" in found["source_note"]


def test_a_built_in_game_says_why_it_has_no_source():
    assert "not a game of your own" in describe_observation(load_game("kuhn_poker"))["source_note"]
