"""Folders on file systems where `flock` fails, as on some HPC mounts and NFS servers."""

import errno
import fcntl
import os
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from games.errors import UserError
from league.storage.lease import Lease
from league.storage.locations import open_store
from tests.support import commands
from tests.support.small_runs import train
from tests.support.trials import Trial, hook, undisturbed
from tests.support.waiting import until

FLOCK = fcntl.flock
NO_LOCKS = """
import errno, fcntl

def flock(descriptor, operation):
    raise OSError(errno.ENOLCK, "No locks available")

fcntl.flock = flock
"""


@pytest.fixture(autouse=True)
def no_locks(request, monkeypatch):
    code = getattr(request, "param", errno.ENOSYS)

    def flock(descriptor, operation):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "6")


@pytest.mark.parametrize("no_locks", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], indirect=True)
def test_a_run_trains_resumes_and_shows_its_status(cli, tmp_path):
    train(tmp_path, "generations=1")
    run = train(tmp_path, "generations=2")
    status = cli("status", tmp_path, "--json").json
    assert (status["state"], len(status["generations"])) == ("finished", 2)
    with run.claim():
        assert cli("status", tmp_path, "--json").json["state"] == "running"


@pytest.mark.parametrize("second_has_locks", [False, True])
def test_a_second_driver_is_kept_out_whatever_its_clock_says(tmp_path, monkeypatch, second_has_locks):
    first, second = open_store(tmp_path), open_store(tmp_path)
    with first.lease():
        if second_has_locks:
            monkeypatch.setattr(fcntl, "flock", FLOCK)
        ahead = SimpleNamespace(**{**vars(time), "time": lambda: time.time() + 300})
        monkeypatch.setattr("league.storage.local.time", ahead)
        assert second.leased()
        with pytest.raises(UserError, match="another driver is training"), second.lease():
            pass
        first.write("still", b"mine")
    assert not second.leased() and second.names() == ["still"]


def test_a_dead_drivers_lease_is_waited_out_and_then_fences_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Lease, "_beat", lambda self: None)
    monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "2")
    old, new = open_store(tmp_path), open_store(tmp_path)
    with ExitStack() as frozen:
        frozen.enter_context(old.lease())
        monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "60")
        with new.lease():
            new.write("record", b"new")
            for act in (lambda: old.write("record", b"old"), lambda: old.delete("record")):
                with pytest.raises(UserError, match="took over"):
                    act()
            frozen.close()
            assert new.leased() and new.read(["record"]) == [b"new"]


@pytest.mark.slow
def test_a_killed_run_shows_as_killed_and_resumes_to_the_same_members(tmp_path):
    env = hook(tmp_path, NO_LOCKS)
    with closing(Trial(tmp_path)) as trial:
        first = trial.hold(env=env).process
        assert commands.document("status", trial.run.location, env=env)["state"] == "running"
        assert "another driver is training" in trial.start(env=env).finish(2).stderr
        first.kill()
        until(lambda: trial.run.state() == "killed")
        assert trial.release().train(env=env).hashes() == undisturbed()
