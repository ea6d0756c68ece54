"""A run's state in MLflow, which never notices by itself that a driver has died.

A driver keeps a heartbeat in a tag, and whoever else opens the experiment closes the runs whose
drivers are gone. That can be a mistake, so a driver checks its state at every beat and puts it right.
"""

import re
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from games.errors import UserError
from league.mlflow.client import Client, log_settings
from league.secrets import redact
from league.storage.local import LocalStore
from league.storage.run import Run
from league.tracking.groups import PARENT, settle_parent

BEAT_SECONDS = 30.0

_SILENCE_SECONDS = 600.0  # far more than a beat, since two machines' clocks are compared
_HEARTBEAT, _STATE, _LOCATION, _HOST = (f"selfplay.{key}" for key in ("heartbeat", "state", "run", "host"))
_STATUS = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "stopped": "KILLED",
    "killed": "KILLED",
    "failed": "FAILED",
}


class Heartbeat(NamedTuple):
    """What a driver was doing when it was last known to be alive."""

    state: str
    time: float

    def __str__(self) -> str:
        return f"{self.state} at {datetime.fromtimestamp(self.time, UTC).isoformat(' ', 'seconds')}"


def last_heartbeat(tracked: Any) -> Heartbeat | None:
    """Of an MLflow run. Version 0.1.0 wrote none."""
    if parts := re.fullmatch(rf"({'|'.join(_STATUS)}) at (.*)", tracked.data.tags.get(_HEARTBEAT, "")):
        with suppress(ValueError):
            return Heartbeat(parts[1], datetime.fromisoformat(parts[2]).timestamp())
    return None


def report_state(client: Client, run_id: str, run: Run, state: str, alive: float | None) -> None:
    """`alive` is when the driver was last alive, or None to leave the heartbeat as it is."""
    location = str(run.store.root.resolve()) if isinstance(run.store, LocalStore) else run.location
    tags = {_LOCATION: location, _HOST: socket.gethostname()}
    if alive is not None:
        tags[_HEARTBEAT] = str(Heartbeat(state, alive))
    log_settings(client, run_id, {}, tags)  # before the state, which `close_dead_runs` relies on
    tracked = client.get_run(run_id)
    if (tracked.info.status, tracked.data.tags.get(_STATE)) != (_STATUS[state], state):
        _show(client, tracked, state, alive)


def close_dead_runs(client: Client, uri: str, experiment_id: str) -> None:
    """End the experiment's runs that show as running and are not."""
    for tracked in client.search_runs([experiment_id], "attributes.status = 'RUNNING'"):
        if "selfplay.id" not in tracked.data.tags:
            continue
        beat = last_heartbeat(tracked)
        silent = beat and beat.state == "running" and time.time() - beat.time > _SILENCE_SECONDS
        state = _state_on_this_machine(tracked, uri) or ("killed" if silent else "running")
        if state == "running":
            continue
        _show(client, tracked, state, beat.time if beat else None)
        # MLflow has no conditional write. A driver that reported meanwhile may never report again.
        if (newer := last_heartbeat(client.get_run(tracked.info.run_id))) and newer != beat:
            _show(client, tracked, *newer)


def _state_on_this_machine(tracked: Any, uri: str) -> str | None:
    """As its directory gives it, which needs no waiting. Another machine's lock may not show here."""
    tags, host = tracked.data.tags, socket.gethostname()
    if tags.get(_HOST, host) != host or "://" in tags.get(_LOCATION, "://"):
        return None
    with suppress(UserError, OSError):
        run = Run(tags[_LOCATION])
        note = run.note("mlflow")
        if (note.get("uri"), note.get("run_id")) == (redact(uri), tracked.info.run_id):
            return run.state()
    return None


def _show(client: Client, tracked: Any, state: str, alive: float | None) -> None:
    info = tracked.info
    client.set_tag(info.run_id, _STATE, state)
    if state == "running":
        client.update_run(info.run_id, status=_STATUS[state])
    else:  # a run that is published afterwards starts, for MLflow, when it is published
        ended = max(int(1000 * alive), info.start_time) if alive else None
        client.set_terminated(info.run_id, _STATUS[state], ended)
    if parent := tracked.data.tags.get(PARENT):
        settle_parent(client, info.experiment_id, parent)
