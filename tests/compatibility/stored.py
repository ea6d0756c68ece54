"""Reading tests/data/stored, which has a folder for each released version."""

import json
from pathlib import Path

import pytest

VERSIONS = sorted((Path(__file__).parents[1] / "data/stored").iterdir())
ROUNDING = 1e-4  # networks work in float32, and each kind of CPU sums in its own order


def read(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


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
