"""A run directory that fills up, is damaged, or must stay small."""

import resource
import subprocess
from contextlib import closing, suppress

import pytest

from league.rating.standings import Standings
from tests.support.trials import Trial, also_on_two_nodes, undisturbed


def damage(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


def assert_whole(run):
    assert run.newest_states(2)[0] == run.count()
    for record in run.generations():
        run.member(record.members[0])


@also_on_two_nodes
def test_a_damaged_state_falls_back_to_the_one_before(trial):
    states = trial.train("generations=3").run.store.root / "states"
    whole = (states / "000003.safetensors").read_bytes()
    damage(states / "000003.safetensors")
    trial.train("generations=4")
    assert "000003.safetensors is damaged" in trial.stderr
    assert "falling back" in trial.stderr
    assert "differs" not in trial.stderr
    assert trial.hashes() == undisturbed()[:4]
    assert (states / "000003.safetensors").read_bytes() == whole
    for state in states.iterdir():
        damage(state)
    assert "no whole learner state" in trial.start().finish(2).stderr


@pytest.mark.slow
def test_a_full_disk_stops_the_run_clearly(tmp_path):
    with closing(Trial(tmp_path)) as trial:
        disk = trial.run.store.root
        disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("mounting is not allowed here")
        try:
            trial.hold()
            with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
                while True:
                    filler.write(bytes(4096))
            assert "No space left on device" in trial.release().finish(2).stderr
            assert "Traceback" not in trial.stderr
            assert (trial.status()["state"], trial.run.count()) == ("failed", 2)
            assert_whole(trial.run)
            (disk / "filler").unlink()
            assert trial.train().hashes() == undisturbed()
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
@also_on_two_nodes
def test_a_write_that_is_cut_short_stops_the_run_clearly(trial):
    trial.train("generations=2").hold(stderr=subprocess.PIPE)
    resource.prlimit(trial.process.pid, resource.RLIMIT_FSIZE, (500, 500))
    trial.release().finish(2)
    assert "File too large" in trial.process.stderr.read()
    assert_whole(trial.run)
    assert trial.train().hashes() == undisturbed()


@pytest.mark.slow
def test_thinning_bounds_the_disk_and_resumes_to_the_same_members(trial):
    settings = "league.thinning.latest=2", "league.thinning.every=10", "keep_states=3"
    root = trial.train(*settings, "generations=14").run.store.root
    for number in (13, 14):  # the replay meets members that have since been thinned
        damage(root / f"states/{number:06}.safetensors")
    assert trial.train(*settings, "generations=30").hashes() == undisturbed(*settings, "generations=30")
    assert "differs" not in trial.stderr
    assert len(list((root / "states").iterdir())) == 3
    needed = {name for record in trial.run.generations(28) for name in record.mixture.members}
    others = {file.stem for file in (root / "members").iterdir()} - needed
    assert len(others) <= 2 + 3 + 3 + 1  # latest, tenths, resumable, champion
    assert len(others | needed) <= 30 // 2
    standings = Standings(trial.run.generations())
    for member in (standings.champion(), *standings.active.values()):
        trial.run.member(member)
