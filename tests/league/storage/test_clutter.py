"""What operating systems and tools leave in folders is no concern of a run's."""

import shutil

from cluster.distributed.playing.worker import Versions
from configs.documents import presets
from tests.support.small_runs import quick, train

FILES = (".DS_Store", "Thumbs.db", "desktop.ini", "Desktop.ini", ".gitkeep", "Icon\r", "a_$folder$")
APPLE_DOUBLES = ("._run.json", "._000009.json", "._000009.safetensors", "._base-seed0")
FOLDERS = ("lost+found", ".ipynb_checkpoints", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def litter(root):
    for folder in [root, *(path for path in root.rglob("*") if path.is_dir())]:
        for name in (*FILES, *APPLE_DOUBLES):
            (folder / name).write_bytes(b"\0\5\26\7\xff")
        for name in FOLDERS:
            (folder / name).mkdir(exist_ok=True)


def test_a_run_starts_and_resumes_among_clutter_and_leaves_it_alone(tmp_path):
    (out := tmp_path / "out").mkdir()
    litter(out)
    train(out, "generations=2")
    litter(out)
    run, clean = train(out, "generations=4"), train(tmp_path / "clean", "generations=4")
    assert [g.members for g in run.generations()] == [g.members for g in clean.generations()]
    assert {*FILES, *APPLE_DOUBLES, *FOLDERS} < {path.name for path in (out / "states").iterdir()}


def test_clutter_in_the_package_is_neither_code_nor_a_preset(tmp_path, monkeypatch):
    monkeypatch.setattr("cluster.distributed.playing.worker.SOURCE_ROOT", tmp_path)
    monkeypatch.setattr("configs.documents._PRESETS", tmp_path)
    (tmp_path / "games/.ipynb_checkpoints").mkdir(parents=True)
    (tmp_path / "games/game.py").write_text("code")
    (tmp_path / "one.yaml").write_text("# Summary")
    before = Versions.here()
    for name in ("games/._game.py", "games/.ipynb_checkpoints/game-checkpoint.py", "._one.yaml"):
        (tmp_path / name).write_bytes(b"\xff")
    assert Versions.here() == before and presets() == {"one": "Summary"}


def test_a_sweep_and_its_comparison_pass_over_clutter_and_deleted_runs(cli, tmp_path):
    sweep = "sweep", *quick("game=kuhn_poker", "generations=1"), "--out", tmp_path
    litter(tmp_path)
    assert cli(*sweep, "--seeds", "0").status == 0
    [first] = (manifest.parent for manifest in tmp_path.glob("*/run.json"))
    for bin in (".Trashes", "$RECYCLE.BIN"):
        shutil.copytree(first, tmp_path / bin, dirs_exist_ok=True)
    litter(tmp_path)
    assert cli(*sweep, "--seeds", "0-1").status == 0
    [comparison] = cli("compare", tmp_path, "--json").json["comparisons"]
    runs = [(run["seed"], run["state"]) for group in comparison["groups"] for run in group["runs"]]
    assert runs == [(0, "finished"), (1, "finished")]
