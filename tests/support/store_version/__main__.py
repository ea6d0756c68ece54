"""Writes what this version promises to later ones: `python -m tests.support.store_version NAME [PART ...]`.

It replaces those parts of tests/data/stored/NAME, by default all. Run it before a release, never after.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.support.store_version import command_line, members, python_api, runs
from tests.support.store_version.writing import ROOT

PARTS = {
    "league": members.store_league,
    "members": members.store_members,
    "game-file": members.store_game_file,
    "bundle": members.store_bundle,
    "searching": members.store_searching,
    "lagging": members.store_lagging,
    "fork": members.store_fork,
    "factored": members.store_factored,
    "tables": members.store_tables,
    "table-members": members.store_table_members,
    "teams": members.store_teams,
    "tuples": members.store_tuples,
    "mixture": members.store_mixture,
    "examples": python_api.store_examples,
    "imports": python_api.store_imports,
    "runs": runs.store_runs,
    "sweep": runs.store_sweep,
    "model": runs.store_model,
    "commands": command_line.store_commands,
    "settings": command_line.store_settings,
    "documents": command_line.store_documents,  # last, since its commands read the others
}

if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    name, *parts = sys.argv[1:]
    target = ROOT / "tests/data/stored" / name
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "stored")
        if parts and target.exists():
            shutil.copytree(target, made)
        made.mkdir(exist_ok=True)
        for part in parts or PARTS:
            # In a folder of its own, so that whatever is stored names other files by relative paths.
            with chdir(tempfile.mkdtemp(dir=scratch)):
                PARTS[part](made)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(made, target)
