"""Dead runs end in a real MLflow store, and live ones never stay ended."""

import time

import pytest

from league.tracking import Tracker, liveness, tracking_uri
from league.tracking.publisher import Publisher, sync
from tests.support.small_runs import train
from tests.support.waiting import until

SMALL = ("game=kuhn_poker", "generations=1", "mlflow.group=study")


@pytest.fixture
def pair(with_store, tmp_path):
    """A run whose driver last said `running`, and another in its experiment."""
    dead, other = (train(with_store(tmp_path) / name, *SMALL) for name in "ab")
    dead.save_note("status", state="running")
    with dead.claim():
        tracker = sync(dead, artifacts=False)
        tracker.set_state("running")
    return tracker, Tracker(other, tracking_uri(other, None))


def shown(tracker):
    tracked = tracker.client.get_run(tracker.run_id)
    return tracked.info.status, tracked.data.tags["selfplay.state"]


def elsewhere(tracker, silent_for):
    tracker.client.set_tag(tracker.run_id, "selfplay.host", "another machine")
    beat = liveness.Heartbeat("running", time.time() - silent_for)
    tracker.client.set_tag(tracker.run_id, "selfplay.heartbeat", str(beat))


def test_a_neighbour_ends_a_dead_run_and_its_group_but_no_run_that_holds_its_lock(pair):
    dead, other = pair
    with dead.run.claim():
        sync(other.run, artifacts=False)
        assert shown(dead) == ("RUNNING", "running")
    sync(other.run, artifacts=False)
    assert shown(dead) == ("KILLED", "killed")
    parent = dead.client.get_run(dead.run_id).data.tags["mlflow.parentRunId"]
    assert dead.client.get_run(parent).info.status == "KILLED"


def test_a_lost_machines_run_ends_after_ten_silent_minutes_and_a_strangers_never(pair):
    dead, other = pair
    stranger = dead.client.create_run(dead.experiment_id, start_time=1).info.run_id
    for silent_for, status in ((9 * 60, "RUNNING"), (11 * 60, "KILLED")):
        elsewhere(dead, silent_for)
        other.close_dead_runs()
        assert shown(dead)[0] == status
    assert dead.client.get_run(stranger).info.status == "RUNNING"


def test_a_run_that_finishes_while_it_is_being_marked_stays_finished(pair, monkeypatch):
    late, other = pair
    elsewhere(late, 3600)
    search = other.client.search_runs

    def search_then_finish(*arguments):
        found = search(*arguments)
        if late.state == "running":
            late.set_state("finished")
        return found

    monkeypatch.setattr(other.client, "search_runs", search_then_finish)
    other.close_dead_runs()
    assert shown(late) == ("FINISHED", "finished")


@pytest.mark.slow
def test_a_live_driver_undoes_a_wrong_mark_at_its_next_beat(pair, monkeypatch):
    live, _ = pair
    monkeypatch.setattr("league.tracking.publisher.BEAT_SECONDS", 0.0)
    monkeypatch.setattr("league.tracking.publisher._INTERVAL", 0.2)
    with live.run.claim():
        publisher = Publisher(live.run, live.uri)
        until(lambda: "config.yaml" not in live.run.note("mlflow")["missing"])
        live.client.set_terminated(live.run_id, "KILLED")
        until(lambda: shown(live) == ("RUNNING", "running"))
        publisher.close("stopped")
        assert publisher.join(120)
    assert shown(live) == ("KILLED", "stopped")


@pytest.mark.slow
def test_sync_does_not_reopen_a_run_whose_driver_is_on_its_way_out(pair):
    ending, _ = pair
    with ending.run.claim():
        ending.run.save_final_status("finished", None)
        ending.set_state("finished")
        sync(ending.run, artifacts=False)
    assert shown(ending) == ("FINISHED", "finished")
