"""Signals, hard kills and second drivers."""

import os
import random
import signal
import sys
import time

import pytest

from cluster.signals import Interrupts, Stopped
from league.tracking.publisher import sync
from tests.support.commands import selfplay
from tests.support.mlflow_server import complete, tracked
from tests.support.trials import also_on_two_nodes, hook, undisturbed
from tests.support.waiting import until

# Dies at the FATAL_WRITE-th file that the run writes, with half of it on disk.
MID_WRITE = """
import os, sys

left = int(os.environ["FATAL_WRITE"])

def die(event, arguments):
    global left
    if event == "os.rename" and str(arguments[0]).endswith(".partial") and not (left := left - 1):
        os.truncate(arguments[0], os.path.getsize(arguments[0]) // 2)
        os.kill(os.getpid(), 9)

sys.addaudithook(die)
"""


def stop(trial, number):
    """Signal the run, and return the seconds that it takes to exit."""
    began = time.monotonic()
    (os.killpg if number == signal.SIGINT else os.kill)(trial.process.pid, number)
    trial.finish(128 + number)
    assert trial.status()["state"] == "stopped"
    assert "the same command carries on" in trial.stderr
    assert "Traceback" not in trial.stderr
    assert "SIGTERM" not in trial.stderr
    return time.monotonic() - began


def test_a_signal_that_lands_in_a_finaliser_stops_the_run_without_a_traceback(monkeypatch):
    class Finalised:
        def __init__(self, action):
            self.action = action

        def __del__(self):
            self.action()

    reported, interrupts = [], Interrupts()
    monkeypatch.setattr(sys, "unraisablehook", lambda lost: reported.append(lost.exc_type))
    with pytest.raises(Stopped), interrupts.caught():
        Finalised(lambda: signal.raise_signal(signal.SIGTERM))
        Finalised(lambda: 1 / 0)
        interrupts.check()
    assert reported == [ZeroDivisionError]


@also_on_two_nodes
def test_a_second_driver_is_refused_and_ctrl_c_is_resumable(trial):
    second = selfplay("train", trial.hold().run.location)
    assert second.returncode == 2
    assert "another driver is training" in second.stderr
    assert trial.status()["state"] == "running"
    stop(trial, signal.SIGINT)
    assert trial.release().train().hashes() == undisturbed()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize(("order", "actors"), [("spin", 0), ("hold", 2)])
def test_a_stop_takes_under_three_seconds_in_a_kernel_or_waiting_for_ray(trial, number, order, actors):
    trial.hold(f"actors={actors}", "mlflow.enabled=true", order=order)
    trial.until(lambda: trial.status()["mlflow_backlog"] == 0)
    assert stop(trial, number) < 3
    assert tracked(trial.run) == ("KILLED", [1, 2])
    until(lambda: not trial.family(), 60)
    assert trial.release().train("mlflow.enabled=true").hashes() == undisturbed()
    assert tracked(trial.run) == complete(trial.run)


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 1, 3])
def test_sigterm_takes_under_three_seconds_while_ray_starts(trial, others):
    trial.start("actors=2").until(lambda: "starting" in trial.stderr and len(trial.family()) > others)
    assert stop(trial, signal.SIGTERM) < 3
    until(lambda: not trial.family(), 60)


@pytest.mark.slow
@pytest.mark.parametrize(
    "trial", [pytest.param("one process", marks=pytest.mark.fault), "two nodes"], indirect=True
)
def test_twenty_kills_at_random_moments_and_in_mid_write(trial):
    rng, command = random.Random(0), ("mlflow.enabled=true", "rounds=10", "league.thinning.latest=3")
    history, run_ids = [], set()
    for attempt in range(20):
        if attempt % 2:
            trial.start(*command, "generations=9999").until(lambda: "\ngeneration " in trial.stderr)
            if attempt % 4 == 3:  # late enough to land among MLflow's writes
                published = trial.run.note("mlflow").get("published", 0)
                trial.until(lambda was=published: trial.run.note("mlflow").get("published", 0) > was)
            time.sleep(rng.uniform(0, 0.5))
            trial.process.kill()
        else:
            env = {**hook(trial.folder, MID_WRITE), "FATAL_WRITE": str(1 + attempt // 2)}
            trial.start(*command, "generations=9999", env=env)
        trial.finish(-signal.SIGKILL)
        assert "warning" not in trial.stderr.replace("warning: more actors cannot help", "")
        # Only the generation under way is redone: no record is ever written twice.
        assert trial.run.generations(1, len(history)) == history
        history = trial.run.generations()
        run_ids.add(trial.run.note("mlflow").get("run_id"))
    assert trial.status()["state"] == "killed"
    sync(trial.run)
    assert tracked(trial.run)[0] == "KILLED"
    length = f"generations={len(history) + 2}"
    assert trial.train(*command, length).hashes() == undisturbed(*command[1:], length)
    assert tracked(trial.run) == complete(trial.run)
    assert run_ids - {None} == {trial.status()["mlflow_run_id"]}
    assert not list(trial.run.store.root.glob(".*"))
