"""The code and commands in the pages about games, run as a reader would run them."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from games import load_game
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import expected_returns

DOCS = Path(__file__).parent.parent.parent / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def folder(tmp_path):
    [source] = blocks("your-game.md", "python")
    (tmp_path / "bluff.py").write_text(source)
    return tmp_path


def test_the_tutorials_game_has_the_value_that_it_states(folder):
    assert equilibrium(load_game(f"{folder}/bluff.py:Bluff")).value == pytest.approx(-1 / 9)


def test_the_tutorials_commands(folder):
    printed = {}
    for line in "".join(block for block in blocks("your-game.md", "sh") if "bluff" in block).splitlines():
        program, *arguments = shlex.split(line)
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        printed.setdefault(arguments[0], done.stdout.lower())
    assert "-0.111" in printed["check"]
    assert "exploitability" in printed["evaluate"]
    assert "main-2" in printed["standings"]


def test_the_gymnasium_example_plays_a_game():
    [source], names = blocks("games.md", "python"), {}
    exec(source, names)
    assert names["terminated"] and names["reward"] in (-1, 0, 1)


def test_the_fast_rules_tutorial_quotes_its_example():
    quoted = blocks("fast-rules.md", "python")
    assert quoted and all(block in (DOCS.parent / "examples/othello.py").read_text() for block in quoted)


def test_the_four_player_game_pays_what_counting_gives(tmp_path):
    [source] = re.findall(r"    class Unique:\n(?:\n|    .*\n)+", (DOCS / "your-game.md").read_text())
    (tmp_path / "unique.py").write_text(
        f"from games import SIMULTANEOUS, TERMINAL\n{textwrap.dedent(source)}"
    )
    game = load_game(f"{tmp_path}/unique.py:Unique")
    assert expected_returns(game, np.full((4, 3), 1 / 3)) == pytest.approx([2 * (2 / 3) ** 3] * 4)
