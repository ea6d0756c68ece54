"""Reading tests/data/stored, which has a folder for each released version, and for each format since."""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "data/stored"
VERSIONS = sorted(file.parent for file in STORED.glob("*/imports.json"))
ROUNDING = 1e-4  # networks work in float32, and each kind of CPU sums in its own order


def read(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def each_with(file):
    """Runs a test with each folder that has this file as its `version`."""
    folders = sorted(found.parent for found in STORED.glob(f"*/{file}"))
    assert folders, file
    return pytest.mark.parametrize("version", folders, ids=lambda folder: folder.name)


def each_entry(file):
    """Runs a test on every `name` and `recorded` value in each `version`'s copy of a JSON file."""
    entries = [
        pytest.param(version, name, recorded, id=f"{version.name}-{name}")
        for version in VERSIONS
        for name, recorded in read(version / file).items()
    ]
    assert entries, file
    return pytest.mark.parametrize(("version", "name", "recorded"), entries)


def assert_plays(player, answers, tolerance=ROUNDING):
    """`answers` are probabilities, by the moves that lead to a position."""
    assert answers
    for moves, probabilities in answers.items():
        assert player.move(moves).probabilities == pytest.approx(probabilities, abs=tolerance), moves
