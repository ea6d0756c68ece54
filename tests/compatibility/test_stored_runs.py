"""A stored run of every learner and kind of member, and a sweep, open, evaluate, export and resume."""

import runpy
import shlex
from pathlib import Path

import pytest
from league.run import Run

from league import load_player, read_standings
from tests.compatibility.stored import ROUNDING, assert_plays, each_entry, each_with, read

# Rounding grows over a generation of training, but stays far below what a lost optimiser state changes.
DRIFT = 1e-3


@pytest.fixture
def run(bring, name):
    """Users' files are not brought: the run has to hold all that it needs."""
    bring(f"trained/{name}")
    return f"trained/{name}"


@each_entry("trained.json")
def test_it_opens(cli, run, recorded):
    status = cli("status", run, "--json").json
    assert status["state"] == "finished"
    assert [each["hash"] for each in status["generations"]] == recorded["hashes"]
    elo = pytest.approx(recorded["elo"], abs=0.1)
    assert {row["name"]: row["elo"] for row in cli("standings", run, "--json").json["members"]} == elo
    assert {row.name: row.elo for row in read_standings(run)} == elo


@each_entry("trained.json")
def test_its_latest_member_plays_and_evaluates_as_it_did(cli, run, recorded):
    assert_plays(load_player(f"{run}@latest"), recorded["answers"])
    document = cli("evaluate", f"{run}@latest", "--against", "random", "--actors", 0, "--json").json
    figures = document["opponents"][0] | document  # with one player, the document has the payoff itself
    measured = {figure: figures[figure] for figure in recorded["evaluated"]}
    assert measured == pytest.approx(recorded["evaluated"], abs=ROUNDING)


@each_entry("exports.json")
def test_a_product_written_for_the_old_export_plays_the_new_one(cli, bring, version, name, recorded):
    """The old loader is given the old test vectors, so the encoding of positions is held too."""
    run = f"trained/{Path(name).stem}"
    bring(run)
    ended = cli("export", f"{run}@latest", "--out", name)
    assert ended.status == 0, ended.err
    player = runpy.run_path(version / "examples/load_export.py")["load"](name)
    assert set(recorded["fields"]) <= set(player.manual)
    assert recorded["tests"]
    for test in recorded["tests"]:
        assert player.probabilities(test) == pytest.approx(test["probabilities"], abs=ROUNDING), test["moves"]


@each_entry("trained.json")
def test_it_resumes_as_the_version_that_wrote_it_did(cli, run, recorded):
    """Only the newest state is stored, so a run that cannot read it cannot replay from an older one."""
    before, expected = Run(run).count(), recorded["resumed"]
    document = cli("train", run, f"generations={before + 1}", "--json").json
    *kept, new = document["generations"]
    assert [each["hash"] for each in kept] == recorded["hashes"]
    assert new["games"] == expected["games"]
    assert new["exploitability"] == pytest.approx(expected["exploitability"], abs=DRIFT)
    assert_plays(load_player(f"{run}@latest"), expected["answers"], DRIFT)
    # A greedy member's moves hide small changes to its values, which the losses show.
    metrics = Run(run).generations()[-1].members[0].metrics
    assert {key: metrics.get(key) for key in expected["metrics"]} == pytest.approx(
        expected["metrics"], DRIFT, 1e-6
    )


def finals(cli):
    [comparison] = cli("compare", "sweep", "--json").json["comparisons"]
    return {group["label"]: group["final"]["mean"] for group in comparison["groups"]}


@each_with("sweep.json")
def test_a_sweep_compares_and_is_extended(cli, bring, version):
    bring("sweep")
    recorded = read(version / "sweep.json")
    assert finals(cli) == pytest.approx(recorded["finals"])
    records = {file: file.read_bytes() for file in Path("sweep").glob("*/generations/*")}

    ended = cli(*shlex.split(recorded["extension"]))
    assert ended.status == 0, ended.err
    assert finals(cli) == pytest.approx(recorded["extended_finals"])
    assert records and all(file.read_bytes() == data for file, data in records.items())
