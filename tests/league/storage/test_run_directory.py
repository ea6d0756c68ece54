import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from actors.players.table import tabulate
from games import UserError
from league.players import load_players
from tests.support.small_runs import quick, train


@pytest.fixture
def run(tmp_path):
    return train(tmp_path / "run")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_frozen_member_never_changes_and_extending_equals_one_long_run(tmp_path, run):
    members, records = contents(tmp_path / "run/members"), contents(tmp_path / "run/generations")
    train(tmp_path / "run", "generations=6")
    assert members.items() < contents(tmp_path / "run/members").items()
    assert records.items() < contents(tmp_path / "run/generations").items()
    straight = train(tmp_path / "straight", "generations=6")
    assert contents(tmp_path / "run/members") == contents(tmp_path / "straight/members")
    assert [g.members for g in run.generations()] == [g.members for g in straight.generations()]


def test_seeds_give_different_members(tmp_path, run):
    assert run.generations()[0].members != train(tmp_path / "other", "seed=1").generations()[0].members


def test_a_member_is_a_plain_safetensors_file_that_loads_alone(tmp_path, run):
    game, _, [inside] = load_players([f"{run.location}@2"])
    shutil.move(tmp_path / "run/members/main-2.safetensors", tmp_path / "alone.safetensors")
    shutil.rmtree(tmp_path / "run")
    _, _, [alone] = load_players([str(tmp_path / "alone.safetensors")])
    np.testing.assert_array_equal(tabulate(game, alone.player), tabulate(game, inside.player))
    assert set(load_file(tmp_path / "alone.safetensors")["keys"]) <= set(game.tree.keys)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"value-table", b"value-tablf"),
        lambda data: bytes(len(data)),
    ],
)
def test_a_damaged_member_is_named(cli, tmp_path, run, damage):
    file = tmp_path / "run/members/main-2.safetensors"
    file.write_bytes(damage(file.read_bytes()))
    for player in (f"{run.location}@2", file):
        assert f"{file} is damaged" in cli("evaluate", player).error
    assert f"{file} is damaged" in cli("train", run.location, "generations=4").error


def test_a_member_swapped_for_another_is_named(cli, tmp_path, run):
    shutil.copy(tmp_path / "run/members/main-1.safetensors", tmp_path / "run/members/main-2.safetensors")
    assert "main-2.safetensors is damaged" in cli("evaluate", f"{run.location}@2").error


def test_damaged_and_newer_records_are_named(cli, tmp_path, run):
    file = tmp_path / "run/generations/000002.json"
    record = json.loads(file.read_text())
    for text, complaint in (
        ("{", "is damaged"),
        ('{"format": 1}', "is damaged"),
        (json.dumps({**record, "format": 99}), "was written by a newer"),
    ):
        file.write_text(text)
        assert f"{file} {complaint}" in cli("status", run.location).error


def test_resuming_with_settings_that_change_the_run_is_refused_naming_them(cli, tmp_path, run):
    before = (tmp_path / "run/run.json").read_bytes()
    error = cli(
        "train", *quick("seed=1", "learner.discount=0.5", "generations=9"), "--out", run.location
    ).error
    assert "seed: was 0, now 1" in error and "learner.discount: was 1.0, now 0.5" in error
    assert "generations" not in error.replace(run.location, "")
    assert (tmp_path / "run/run.json").read_bytes() == before


def test_out_never_overwrites_what_is_not_a_run(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out, complaint in ((tmp_path, "is not a run"), (tmp_path / "notes.txt", "is a file")):
        with pytest.raises(UserError, match=complaint):
            train(out)
    assert contents(tmp_path) == {"notes.txt": b"mine"}
    (tmp_path / "run.json").write_text('{"another": "tool"}')
    with pytest.raises(UserError):
        train(tmp_path)
    assert (tmp_path / "run.json").read_text() == '{"another": "tool"}'


def test_the_clock_only_decides_after_which_generation_to_stop(tmp_path, run):
    timed = train(tmp_path / "timed", "time=0.000001s")
    assert [g.members for g in timed.generations()] == [run.generations()[0].members]


def test_a_baseline_may_borrow_a_members_values_but_not_change_them_on_a_resume(tmp_path, run):
    searcher = f"minimax:depth=2,value={run.location}@latest"
    pupil = train(tmp_path / "pupil", f"league.baselines={searcher}")
    assert [pairing.opponent for pairing in pupil.generations()[0].pairings] == ["random", searcher]
    train(tmp_path / "run", "generations=4")
    with pytest.raises(UserError, match="@latest: its file has changed"):
        train(tmp_path / "pupil", f"league.baselines={searcher}", "generations=4")
