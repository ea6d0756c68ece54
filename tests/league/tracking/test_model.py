"""A registered model carries our code, and requires only what an index has."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from mlflow.utils.virtualenv import _get_python_env

from league.model import MEMBER, Model, save_model
from league.storage.members import MemberFile
from league.tracking.publisher import sync
from tests.support.small_runs import train

TESTS = Path(__file__).parents[2]
STORED = TESTS / "data/stored/0.1.0"
SMALL = ("game=kuhn_poker", "generations=1")
USERS_GAME = """
import chardet
from cluster import train
from learners import Learner
"""


def saved(file, folder):
    folder.mkdir()
    save_model(MemberFile.unpack(file.read_bytes(), file.name), folder)
    return folder


def required(folder):
    return dict(line.split("==") for line in (folder / "requirements.txt").read_text().split())


def python(*arguments, input=""):
    done = subprocess.run([sys.executable, "-P", *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def bare(asked):
    return python(TESTS / "support/bare_model.py", input=json.dumps({str(f): m for f, m in asked.items()}))


def test_requirements_follow_the_member_and_the_code_passes_a_proxy(tmp_path):
    networks = {"alphazero-convolutions", "alphazero-lines", "dqn", "ppo", "td-network"}
    for file in (STORED / "members").glob("*.safetensors"):
        folder = saved(file, tmp_path / file.stem)
        names = required(folder)
        assert ("torch" in names) == (file.stem in networks), file.stem
        assert not names.keys() & {"selfplay-league", "ray"} and "+" not in "".join(names.values())
        assert (folder / "code.zip").stat().st_size < 1_000_000  # nginx's default limit
    assert _get_python_env(folder).dependencies == ["-r requirements.txt"]  # as `models serve` reads it


@pytest.mark.slow
def test_a_table_plays_where_only_its_requirements_can_be_imported(tmp_path):
    answers = json.loads((STORED / "members/q-learning.json").read_text())
    folder = saved(STORED / "members/q-learning.safetensors", tmp_path / "model")
    np.testing.assert_allclose(bare({folder: list(answers)}), [list(answers.values())], atol=1e-5)


@pytest.mark.slow
def test_so_does_every_other_kind_of_member(tmp_path):
    groups, expected = defaultdict(dict), {}
    for file in (STORED / "members").glob("*.safetensors"):
        folder, answers = saved(file, tmp_path / file.stem), json.loads(file.with_suffix(".json").read_text())
        groups[str(required(folder))][folder], expected[folder] = list(answers), list(answers.values())
    for asked in groups.values():
        for folder, predicted in zip(asked, bare(asked), strict=True):
            np.testing.assert_allclose(predicted, expected[folder], atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "position", "library"),
    [
        ("openspiel:kuhn_poker", "0,1", "open-spiel"),
        ("mine.py:Nim", "", "chardet"),
        ("matrix:file=m.csv", "", "numba"),
    ],
)
def test_a_game_brings_its_own_libraries(game, position, library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(USERS_GAME + (TESTS / "support/fragile_game.py").read_text())
    Path("m.csv").write_text("1,-1\n-1,2\n")
    train("run", f"game={game}", "generations=1", "league.baselines=random")
    folder = saved(Path("run/members/main-1.safetensors"), tmp_path / "model")
    assert library in required(folder)
    assert bare({folder: [position]}) == [Model(str(folder / MEMBER)).predict([position]).tolist()]


@pytest.mark.slow
def test_an_installed_package_is_preferred_even_before_it_is_imported(tmp_path):
    folder = saved(STORED / "members/fsp.safetensors", tmp_path / "model")
    script = (
        "import json, sys, mlflow.pyfunc; mlflow.pyfunc.load_model(sys.argv[1]); import cluster, learners;"
        "print(json.dumps([sys.modules[name].__path__[0] for name in ('games', 'league', 'cluster')]))"
    )
    assert len({Path(place).parent for place in python("-c", script, folder)}) == 1


@pytest.mark.slow
def test_sync_replaces_a_version_that_lacks_the_code_and_evaluate_runs_none(
    with_store, tmp_path, cli, monkeypatch
):
    tracker = sync(train(with_store(tmp_path) / "r", *SMALL, "league.rating_members=0"))  # no mixture
    client, [old] = tracker.client, tracker.client.search_model_versions()
    champions = tmp_path / "mlartifacts" / tracker.run_id / "artifacts/champions"
    client.delete_model_version_tag(old.name, old.version, "selfplay.bundled")  # as 0.1.0 left it
    (champions / "main-1/code.zip").unlink()
    sync(tracker.run)
    shutil.rmtree(champions / "main-1-bundled")  # lost files come back, under the same version
    sync(tracker.run)
    assert int(client.get_model_version_by_alias(old.name, "champion").version) == 2
    [archive] = champions.glob("*/code.zip")

    with ZipFile(archive, "w") as replaced:
        for name in ("selfplay_model.py", "packages/league/__init__.py"):
            replaced.writestr(name, "raise SystemExit(9)")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracker.uri)
    monkeypatch.delitem(sys.modules, "selfplay_model", raising=False)
    assert cli("evaluate", tracker.model).status == 0


def test_the_requirements_cover_what_the_loader_imports(tmp_path):
    script = (
        "import runpy, sys; bare = runpy.run_path(sys.argv[1] + '/tests/support/bare_model.py');"
        "bare['hide_all_but'](bare['installed_with'](sys.argv[2:])); sys.path.insert(0, sys.argv[1] + '/.');"
        "import league.model; print(1)"
    )
    libraries = required(saved(STORED / "members/fsp.safetensors", tmp_path / "model"))
    assert python("-c", script, TESTS.parent, *libraries) == 1
