"""A script that uses the Python API, beside modules of its own that are named like our packages."""

import subprocess
import sys

import pytest


def run_script(folder, code, modules, *options):
    for module in modules:
        (folder / module).parent.mkdir(exist_ok=True)
        (folder / module).write_text("raise SystemExit('shadowed')")
    (folder / "script.py").write_text(code)
    command = [sys.executable, *options, "script.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("package", "module"),
    [("cluster", "games.py"), ("league", "games/__init__.py"), ("league", "actors.py")],
)
def test_a_module_that_hides_ours_is_named_with_a_fix_that_works(tmp_path, package, module):
    last = run_script(tmp_path, f"import {package}", [module]).stderr.splitlines()[-1]
    assert last.startswith(f"ImportError: {tmp_path / module} hides") and "python -P" in last
    assert run_script(tmp_path, f"import {package}", [module], "-P").returncode == 0


def test_other_modules_and_plain_folders_do_no_harm(tmp_path):
    code = """
from cluster import evaluate, train
from league import load_player, read_standings

run = train(game="kuhn_poker", out="run", generations=1, rounds=1, actors=0, mlflow={"enabled": False})
print(read_standings(run)[0].name, len(load_player(run).move([0, 1]).probabilities))
print(evaluate(run, games=4).exact)
"""
    ended = run_script(tmp_path, code, ["configs/__init__.py", "learners.py", "games/mine.py"])
    assert ended.stdout.split() == ["main-1", "2", "False"], ended.stderr
