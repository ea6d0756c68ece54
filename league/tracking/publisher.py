"""Keeps MLflow up to date from a thread of its own, so that training never waits for it."""

import contextlib
import logging
import threading
import time

from games.errors import UserError
from league.mlflow.client import describe
from league.secrets import redact, usable_uri
from league.storage.run import Run
from league.tracking import Tracker, links, server_of, tracking_uri

log = logging.getLogger("selfplay")

_INTERVAL = 2.0  # seconds between uploads, at least
_LONGEST_INTERVAL = 30.0  # during an outage
_IDLE_FACTOR = 20  # idle for this many times as long as it worked, the thread takes 5% of the driver at most
# Seconds between registrations of a training run's champion. They double, so that versions stay few.
_FIRST_REGISTRATION, _LONGEST_REGISTRATION = 60.0, 6 * 3600.0


class Publisher:
    """It reads the run directory, so whatever an outage holds up is published afterwards."""

    def __init__(self, run: Run, uri: str) -> None:
        self._run, self._uri = run, uri
        self._tracker: Tracker | None = None
        self._state, self._published_state = "running", ""
        self._pages_generation, self._pages_due = (
            -1,
            0.0,
        )  # the generation that the pages show, and their next turn
        self._registration_interval, self._registration_due = (
            _FIRST_REGISTRATION,
            time.monotonic() + _FIRST_REGISTRATION,
        )
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="mlflow", daemon=True)
        self.error: str | None = None
        self._thread.start()

    def close(self, state: str) -> None:
        """Have the rest published, with the run's last state."""
        self._state = state
        self._closing.set()

    def join(self, seconds: float) -> bool:
        """After `close`: whether MLflow got it all in time."""
        self._thread.join(max(seconds, 0))
        return not self._thread.is_alive() and self.error is None

    def _serve(self) -> None:
        interval = _INTERVAL
        while True:
            closing = self._closing.is_set()
            try:
                self._publish(closing)
            except Exception as error:  # MLflow raises its own errors, SQLAlchemy's and the network's
                self._fail(error)
            if closing:
                return
            interval = min(2 * interval, _LONGEST_INTERVAL) if self.error else _INTERVAL
            self._closing.wait(interval)

    def _publish(self, last: bool) -> None:
        if self._tracker is None:
            self._tracker, self._published_state, self._pages_generation = (
                Tracker(self._run, self._uri),
                "",
                -1,
            )
            if server := server_of(self._uri):
                ids = self._tracker.experiment_id, self._tracker.run_id
                log.info("standings in MLflow: %s", links(server, *ids)["Standings"])
        tracker = self._tracker

        def after_batch() -> None:
            # A stop has little time, so it goes ahead of a backlog. "Finished" promises that all is there.
            self._set_state(tracker, self._state.replace("finished", "running"))
            _save_progress(tracker)

        if self._state != self._published_state:
            after_batch()
        tracker.publish_metrics(after_batch)
        if self._pages_generation < tracker.published and (last or time.monotonic() >= self._pages_due):
            began = time.monotonic()  # the standings take longer as the league grows
            tracker.publish_pages(replay=False)
            self._pages_generation, self._pages_due = (
                tracker.published,
                began + _IDLE_FACTOR * (time.monotonic() - began),
            )
        if last or time.monotonic() >= self._registration_due:
            tracker.publish_champion()
            _save_progress(tracker)
            self._registration_interval = min(2 * self._registration_interval, _LONGEST_REGISTRATION)
            self._registration_due = time.monotonic() + self._registration_interval
        if last:
            self._set_state(tracker, self._state)
        if last and self._state == "finished":
            # The replay plays the champion, which must not run beside the learners or hold up the rest.
            tracker.publish_pages(replay=True)
        if self.error:
            log.info("MLflow is back, and has caught up")
        self.error = None

    def _set_state(self, tracker: Tracker, state: str) -> None:
        if state != self._published_state:
            tracker.set_state(state)
            self._published_state = state

    def _fail(self, error: Exception) -> None:
        self._tracker, first, self.error = None, self.error is None, describe(error)
        uri = redact(self._uri)
        if first:
            log.warning("MLflow at %s failed; training goes on and it is retried: %s", uri, self.error)
        with contextlib.suppress(UserError):  # a full disk is the training loop's to report
            known = self._run.note("mlflow")
            known = known if known.get("uri") == uri else {"uri": uri}  # another store's progress is none
            self._run.save_note("mlflow", **{**known, "error": self.error})


def sync(run: Run, uri: str | None = None) -> Tracker:
    """Publish all of a run now, to a store that has some of it or none."""
    stored = run.manifest().config["mlflow"]["uri"]
    uri = tracking_uri(run, uri or usable_uri(stored))
    if uri is None:
        raise UserError("name a tracking server or store, with --uri or MLFLOW_TRACKING_URI")
    try:
        tracker = Tracker(run, uri)
        tracker.publish_metrics()
        tracker.publish_pages(replay=True)
        tracker.publish_champion()
        tracker.set_state(run.state())
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"MLflow at {redact(uri)} failed: {describe(error)}") from None
    with contextlib.suppress(UserError):  # a run that is only readable can still be published
        _save_progress(tracker)
    return tracker


def _save_progress(tracker: Tracker) -> None:
    ids = {"experiment_id": tracker.experiment_id, "run_id": tracker.run_id, "model": tracker.model}
    tracker.run.save_note("mlflow", uri=redact(tracker.uri), published=tracker.published, **ids)
