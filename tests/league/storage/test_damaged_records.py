import json
from dataclasses import asdict
from pathlib import Path

import pytest

from games import UserError
from league.storage.formats import pack_json
from league.storage.run import Run
from tests.support.small_runs import quick, train

KUHN = "game=kuhn_poker", "generations=5"
DAMAGE = {
    "empty": lambda text: "",
    "cut short": lambda text: text[:-40],
    "an edited number": lambda text: text.replace('"games": 2000', '"games": 2001'),
    "no checksum": lambda text: text[: text.index(', "checksum"')] + "}",
}


def hashes(run):
    return [record.members[0].hash for record in Run(run.location).generations()]


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_resume_falls_back_from_a_damaged_newest_record_and_says_so(tmp_path, cli, damage):
    run = train(tmp_path / "run", *KUHN)
    expected, newest = hashes(run), Path(run.location, "generations/000005.json")
    newest.write_text(damaged := damage(newest.read_text()))
    status = cli("status", run.location, "--json")
    assert (len(status.json["generations"]), status.json["state"]) == (4, "stopped")
    assert "000005.json is damaged" in status.err
    resumed = cli("train", *quick(*KUHN), "--out", run.location)
    assert resumed.status == 0 and resumed.err.count("falling back to generation 4") == 1
    assert hashes(run) == expected and newest.with_suffix(".json.damaged").read_text() == damaged


def test_many_damaged_records_are_not_trained_over(tmp_path, cli):
    run = train(tmp_path / "run", *KUHN)
    for record in Path(run.location, "generations").iterdir():
        record.write_text("")
    assert "000003.json is damaged" in cli("train", run.location).error


def test_damage_to_an_older_record_or_the_manifest_is_an_error(tmp_path):
    run = train(tmp_path / "run", *KUHN)
    for name, old, new, read in (
        ("generations/000002.json", '"games": 800', '"games": 801', run.generations),
        ("run.json", '"seed": 0', '"seed": 1', run.manifest),
    ):
        path = Path(run.location, name)
        path.write_text(path.read_text().replace(old, new))
        with pytest.raises(UserError, match=f"{name} is damaged: its contents do not match their checksum"):
            read()


def test_records_that_are_read_in_batches_keep_their_order_and_a_missing_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("league.storage.run._READ_AT_ONCE", 2)
    run = train(tmp_path / "run", *KUHN)
    assert [record.generation for record in run.generations()] == [1, 2, 3, 4, 5]
    Path(run.location, "generations/000004.json").unlink()
    with pytest.raises(UserError, match=r"000004\.json is damaged: the file is missing"):
        run.generations()


@pytest.mark.parametrize(
    ("change", "error"),
    [({"format": 20}, "a newer selfplay-league"), ({"games": "many"}, "damaged: .*games")],
)
def test_a_right_checksum_does_not_excuse_a_newer_format_or_a_wrong_type(tmp_path, change, error):
    run = train(tmp_path / "run", *KUHN)
    run.store.write("generations/000002.json", pack_json(asdict(run.generations()[1]) | change))
    with pytest.raises(UserError, match=error):
        run.generations()


@pytest.mark.parametrize("change", [{"games": "many"}, {"members": [None]}, {"nash": []}, {"seconds": None}])
def test_a_wrong_type_is_noticed_in_a_record_from_before_checksums(tmp_path, change):
    run = train(tmp_path / "run", *KUHN)
    path = Path(run.location, "generations/000002.json")
    fields = json.loads(path.read_text()) | {"format": 1}
    del fields["checksum"]
    path.write_text(json.dumps(fields))
    assert len(run.generations()) == 5
    path.write_text(json.dumps(fields | change))
    with pytest.raises(UserError, match=rf"000002\.json is damaged: .*{min(change)}"):
        run.generations()
