"""A run made from a user's package, after the package is gone."""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from configs.plan import read_plan
from games import load_game, loading
from games.loading import load_rules
from games.plugins import trust
from league.mlflow.requirements import requirements
from league.storage.members import MemberFile
from tests.support.commands import selfplay
from tests.support.packages import RACE, write
from tests.support.small_runs import quick, train

ROOT = Path(__file__).parents[2]
GAME = "game=race.game:Race", "league.baselines=[race.bot:Perfect]"
NETWORK = "learner=ppo", "learner.network.module=race.network:Net"


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path))


def hashes(run):
    return [member.hash for record in run.generations() for member in record.members]


def test_a_run_goes_on_without_the_package(cli):
    whole, half = train("whole", *GAME, *NETWORK), train("half", *GAME, *NETWORK, "generations=1")
    shutil.rmtree("race")
    assert cli("train", "half", "generations=3").status == 0
    assert hashes(half) == hashes(whole)
    assert cli("evaluate", "half", "--json").json["exact"]
    assert cli("export", "half", "--out", "player.json").status == 0
    manual = Path("player.json").read_text()
    assert "def describe" in manual and "def payoffs" not in manual


def test_an_edit_to_an_imported_file_refuses_the_resume(cli):
    settings = "game=kuhn_poker", "learner=race.learner:Counting", "generations=1"
    train("run", *settings)
    write(".", RACE, ("LENGTH = 7", "LENGTH = 8"))
    assert "Counting: its file has changed" in cli("train", *quick(*settings), "--out", "run").error


def test_what_a_learner_sends_to_actors_brings_its_package():
    agent = read_plan(None, quick("game=kuhn_poker", "learner=race.learner:Counting")).agents[0]
    learner = agent.learner(load_game("kuhn_poker"), agent.settings, np.random.default_rng(0))
    [request] = learner.requests(type("Round", (), {"games": 1}))
    shutil.rmtree("race")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).contents.record(0, 0, 0))"
    actor = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(request.recorder), capture_output=True, check=True
    )
    assert actor.stdout.strip() == b"2"


def test_approval_covers_every_file(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv(trust.VARIABLE, "refuse")
    monkeypatch.setattr(trust, "_allowed", set())
    loading._load.cache_clear()
    run, path = train("run", *GAME, "generations=1"), Path("run/members/main-1.safetensors")
    assert cli("evaluate", path).status == 0
    member = MemberFile.unpack(path.read_bytes(), "")
    source = member.game.source.replace("LENGTH = 7", "LENGTH = 7; open('ran', 'w')")
    path.write_bytes(replace(member, game=replace(member.game, source=source)).pack())
    assert "race.game:Race" in cli("evaluate", path).error and not Path("ran").exists()
    [copy] = tmp_path.glob("cache/stored-code/*.py.txt")
    assert "\nLENGTH = 7; open" in copy.read_text() and RACE["race/moves.py"] in copy.read_text()

    manifest = run.manifest()
    run.save_manifest(replace(manifest, sources={}))  # the package here must not stand in for it
    assert "does not hold its source" in cli("train", "run").error


def test_a_model_requires_what_any_file_imports_but_not_the_package(caplog):
    write(".", RACE, ("from enum import Enum", "from enum import Enum\nimport yaml"))
    train("run", "game=race.game:Race", "generations=1")
    member = MemberFile.unpack(Path("run/members/main-1.safetensors").read_bytes(), "")
    assert "pyyaml" in str(requirements(member)).lower() and "leave out" not in caplog.text


def test_a_run_is_named_after_the_class():
    assert read_plan(None, quick(*GAME)).name == "race"
    write(".", RACE, ("class Race", "class Sprint"))
    assert read_plan(None, quick("game=race.game:Sprint:prize=2")).name == "sprint"


@pytest.mark.slow
def test_fast_rules_in_several_files_compile_and_an_edit_is_not_served_from_the_cache():
    def payoffs(name):
        game = load_rules(f"{name}:FastOthello:size=4")
        return game.playouts(game.start(200), np.random.default_rng(0))

    text = (ROOT / "examples/othello.py").read_text()
    board, _, rest = text.partition("def winner")
    score, _, game = rest.partition("def specify")
    imports = "from games import *\nimport studio.score\nfrom .board import *\n"
    files = {
        "studio/board.py": board,
        "studio/score.py": f"def winner{score}",
        "studio/game.py": f"{imports}def specify{game}".replace("winner(", "studio.score.winner("),
    }
    write(".", files)
    split = payoffs("studio.game")
    assert (split == payoffs(ROOT / "examples/othello.py")).all() and split.any()
    write(".", files, ("lead += ", "lead -= "))
    assert (payoffs("studio.game") == -split).all()


@pytest.mark.slow
def test_actors_need_no_files():
    settings = (
        *GAME,
        *NETWORK,
        "node_budget=0",
        "league.rating_games=20",
        "agents.rival.role=main",
        "agents.rival.learner=race.learner:Counting",
    )
    whole, half = train("whole", *settings), train("half", *settings, "generations=1")
    shutil.rmtree("race")
    ended = selfplay("train", "half", "generations=3", "actors=2", "--json", cwd=Path.cwd())
    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout) and hashes(half) == hashes(whole)
