"""What earlier versions wrote still opens, plays as it did, and resumes. Mend the code, never the files."""

import json
import re
import shutil
from pathlib import Path

import pytest

from actors.players.frozen import KINDS
from league import load_player
from league.storage.members import MemberFile
from league.storage.run import Run

STORED = Path(__file__).parents[1] / "data/stored"
MEMBERS = sorted(STORED.glob("*/members/*.safetensors"))
ROUNDING = 1e-4  # networks work in float32, and each kind of CPU sums in its own order


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    """A copy of a version's run, and by member what that version said of it."""
    standings = json.loads((request.param / "standings.json").read_text())
    return shutil.copytree(request.param / "run", tmp_path / "run"), standings


def members(run):
    return {member.name: member for record in Run(run).generations() for member in record.members}


def test_a_run_opens_with_its_standings_and_report(stored, cli, tmp_path):
    run, expected = stored
    status = cli("status", run, "--json").json
    assert status["state"] == "finished"
    assert {each["member"]: each["hash"] for each in status["generations"]} == {
        name: member["hash"] for name, member in expected.items() if name.startswith("main-")
    }

    rows = {row["name"]: row for row in cli("standings", run, "--json").json["members"]}
    assert cli("standings", run, "--html", tmp_path / "report.html").status == 0
    report = (tmp_path / "report.html").read_text()
    for name, member in expected.items():
        assert rows[name]["elo"] == pytest.approx(member["elo"], abs=0.1)
        assert rows[name]["exploitability"] == member["exploitability"]
        assert name in report


def test_a_runs_members_have_the_hashes_and_exploitability_that_they_had(stored, cli):
    run, expected = stored
    assert {name: Run(run).member(member).frozen.hash() for name, member in members(run).items()} == {
        name: member["hash"] for name, member in expected.items()
    }
    for name, member in expected.items():
        measured = cli("evaluate", f"{run}@{name}", "--json").json
        assert measured["exact"]
        assert measured["exploitability"] == pytest.approx(member["exploitability"], abs=ROUNDING)


def test_a_run_resumes_from_what_its_learners_knew(stored, cli):
    run, _ = stored
    before, last = Run(run).generations(), Run(run).count()
    ended = cli("train", run, f"generations={last + 1}")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err

    *kept, new = Run(run).generations()
    assert kept == before
    assert set(new.met) == {"main", "rival", "hunter"}
    assert any("guest@" in pairing.opponent for pairing in new.pairings)
    gap = {name: member.exploitability for name, member in members(run).items()}
    for agent in ("main", "rival"):  # one that had started afresh would be about where its first member is
        assert gap[f"{agent}-{last + 1}"] < (gap[f"{agent}-1"] + gap[f"{agent}-{last}"]) / 2


def test_a_run_that_rates_with_search_resumes_so(cli, tmp_path):
    run = shutil.copytree(STORED / "format-2/searching", tmp_path / "run")
    ended = cli("train", run, "generations=2")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err
    assert [member.simulations for member in members(run).values()] == [3, 3]


def test_a_run_with_rounds_in_flight_plays_them_from_the_weights_that_it_stored(cli, tmp_path):
    run, altered = (shutil.copytree(STORED / "format-2/lagging", tmp_path / name) for name in "ab")
    states = Run(altered).newest_states(2)[1]
    states["main@4"] = {key: -array if "weights" in key else array for key, array in states["main@4"].items()}
    Run(altered).stage(2, [], states)
    for each in (run, altered):
        ended = cli("train", each, "generations=3")
        assert ended.status == 0 and "replaying" not in ended.err, ended.err
    assert Run(run).generations()[-1].games == 3 * 64
    assert members(run)["main-3"].hash != members(altered)["main-3"].hash


def test_a_fork_keeps_its_lineage_its_mixture_and_its_evolution_and_trains_on(cli, tmp_path):
    run = Run(shutil.copytree(STORED / "format-2/fork", tmp_path / "fork"))
    [fork], records = run.manifest().forks, run.generations()
    assert (fork.generation, fork.changes, fork.clocks["main"]) == (2, {"jobs": (2, 1)}, (4, 800))
    assert records[-1].playoff and any(record.replacements for record in records)
    assert cli("evaluate", f"{run.location}@nash", "--against", "random", "--games", 20).status == 0
    ended = cli("train", run.location, "generations=4")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err
    assert run.generations()[-1].games == 3 * (2 * 400 + 2 * 200) + 2 * 2 * 200


def test_a_partly_measured_run_of_a_factored_game_keeps_its_figures_and_trains_on(cli, tmp_path):
    run = shutil.copytree(STORED / "format-2/factored", tmp_path / "run")
    for name, member in members(run).items():
        assert member.skipped == name.endswith("-1") == (not member.exploits)
        measured = cli("evaluate", f"{run}@{name}", "--against", "random", "--json").json["exploitability"]
        assert member.skipped or measured == pytest.approx(member.exploitability, abs=ROUNDING)
    ended = cli("train", run, "generations=4")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err
    assert members(run)["main-4"].exploitability < members(run)["main-2"].exploitability


def test_a_run_of_three_players_keeps_its_figures_and_trains_on(cli, tmp_path):
    run = shutil.copytree(STORED / "format-2/tables", tmp_path / "run")
    assert Run(run).manifest().teams == [[0], [1], [2]]
    for name, member in members(run).items():
        assert cli("evaluate", f"{run}@{name}", "--json").json["nash_conv"] == pytest.approx(member.nash_conv)
    ended = cli("train", run, "generations=4")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err
    for agent in ("main", "regrets"):
        assert members(run)[f"{agent}-4"].nash_conv < members(run)[f"{agent}-2"].nash_conv


def test_a_run_of_partners_in_an_environment_keeps_its_teams_and_trains_on(cli, tmp_path):
    run = shutil.copytree(STORED / "format-2/teams", tmp_path / "run")
    assert Run(run).manifest().teams == [[0, 1]] and "PettingZoo" in Run(run).manifest().inexact
    ended = cli("train", run, "generations=3")
    assert ended.status == 0 and "replaying" not in ended.err, ended.err
    assert [member.has_partners for member in members(run).values()] == [True] * 3


@pytest.mark.parametrize("file", MEMBERS, ids=lambda file: f"{file.parts[-3]}-{file.stem}")
def test_a_member_plays_as_it_did(file):
    player, expected = load_player(file), json.loads(file.with_suffix(".json").read_text())
    assert expected
    for moves, probabilities in expected.items():
        assert player.move(moves).probabilities == pytest.approx(probabilities, abs=ROUNDING), moves


def test_every_kind_of_member_has_a_stored_sample():
    kinds = {MemberFile.unpack(file.read_bytes(), str(file)).frozen.kind for file in MEMBERS}
    assert kinds == set(KINDS), "add one to MEMBERS in tests/support/store_version/members.py"


def test_stored_files_name_no_absolute_path():
    for file in STORED.rglob("*.*"):
        assert file.is_dir() or not re.search(rb'"/\w{3,}/', file.read_bytes()), file
