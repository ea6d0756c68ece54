"""Keeps MLflow up to date in the background, so that training never waits for it.

One thread publishes the state and the metrics. It leaves artifacts to a second, so it never waits for them.
"""

import contextlib
import logging
import threading
import time

from games.errors import UserError
from league.mlflow.client import describe
from league.secrets import redact, usable_uri
from league.storage.run import Run
from league.tracking import Tracker, links, server_of, tracking_uri
from league.tracking.liveness import BEAT_SECONDS

log = logging.getLogger("selfplay")

_INTERVAL = 2.0  # seconds between uploads, at least
_LONGEST_INTERVAL = 30.0  # during an outage
_IDLE_FACTOR = 20  # idle for this many times as long as it worked, the thread takes 5% of the driver at most
# Seconds between registrations of a training run's champion. They double, so that versions stay few.
_FIRST_REGISTRATION, _LONGEST_REGISTRATION = 60.0, 6 * 3600.0
_DEAD_RUNS_INTERVAL = 120.0  # seconds between looks for other runs that have died


class Publisher:
    """It reads the run directory, so whatever an outage holds up is published afterwards."""

    def __init__(self, run: Run, uri: str) -> None:
        self._run, self._uri = run, uri
        self._tracker: Tracker | None = None
        self._state = "running"
        self._beat_due = self._dead_runs_due = self._upload_due = 0.0
        self._registration_interval = _FIRST_REGISTRATION
        self._registration_due = time.monotonic() + _FIRST_REGISTRATION
        self._uploader: threading.Thread | None = None
        self._saving = threading.Lock()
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
        return not self._thread.is_alive() and self.error is None and not self.missing()

    def missing(self) -> list[str]:
        """The artifacts that are absent or out of date, if MLflow has all else."""
        tracker = self._tracker
        if tracker is None or tracker.state != self._state:
            return []
        return list(tracker.artifacts.missing(len(tracker.records)))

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
            self._tracker = Tracker(self._run, self._uri)
            if server := server_of(self._uri):
                ids = self._tracker.experiment_id, self._tracker.run_id
                log.info("standings in MLflow: %s", links(server, *ids)["Standings"])
        tracker = self._tracker

        def after_batch() -> None:
            # A stop has little time, so it goes ahead of a backlog. "Finished" promises every metric.
            self._set_state(tracker, self._state.replace("finished", "running"))
            self._save(tracker)

        self._set_state(tracker, self._state.replace("finished", "running"))
        tracker.publish_metrics(after_batch)
        if last:
            self._set_state(tracker, self._state)
        tracker.publish_settings()
        if self.error:
            self.error = None
            self._save(tracker)
            log.info("MLflow is back, and has caught up")
        if time.monotonic() >= self._dead_runs_due:
            tracker.close_dead_runs()
            self._dead_runs_due = time.monotonic() + _DEAD_RUNS_INTERVAL
        if last:
            if self._uploader:
                self._uploader.join()
            self._upload(tracker, last=True)
        elif time.monotonic() >= self._upload_due and not (self._uploader and self._uploader.is_alive()):
            self._uploader = threading.Thread(
                target=self._upload, args=[tracker], name="mlflow-uploads", daemon=True
            )
            self._uploader.start()

    def _set_state(self, tracker: Tracker, state: str) -> None:
        changed = state != tracker.state
        if changed or time.monotonic() >= self._beat_due:
            tracker.set_state(state)
            self._beat_due = time.monotonic() + BEAT_SECONDS
        if changed:
            self._save(tracker)

    def _upload(self, tracker: Tracker, last: bool = False) -> None:
        began = time.monotonic()
        if model := last or began >= self._registration_due:
            self._registration_interval = min(2 * self._registration_interval, _LONGEST_REGISTRATION)
            self._registration_due = began + self._registration_interval
        # The replay plays the champion, which must not run beside the learners or hold up a stop.
        replay = last and self._state == "finished"
        tracker.artifacts.publish(
            list(tracker.records), model=model, replay=replay, after_each=lambda: self._save(tracker)
        )
        pause = _IDLE_FACTOR * (time.monotonic() - began)  # the standings take longer as the league grows
        if tracker.artifacts.failed:
            self._upload_due = time.monotonic() + max(_LONGEST_INTERVAL, min(pause, 10 * _LONGEST_INTERVAL))
        else:
            self._upload_due = began + pause

    def _save(self, tracker: Tracker) -> None:
        with self._saving:
            if tracker is self._tracker:  # an upload may outlast the connection that began it
                _save_progress(tracker, self.error)

    def _fail(self, error: Exception) -> None:
        uri = redact(self._uri)
        with self._saving:
            self._tracker, first, self.error = None, self.error is None, describe(error)
            with contextlib.suppress(UserError):  # a full disk is the training loop's to report
                known = self._run.note("mlflow")
                known = known if known.get("uri") == uri else {"uri": uri}  # another store's progress is none
                self._run.save_note("mlflow", **{**known, "error": self.error})
        if first:
            log.warning("MLflow at %s failed; training goes on and it is retried: %s", uri, self.error)


def sync(run: Run, uri: str | None = None, *, artifacts: bool = True) -> Tracker:
    """Publish all of a run now, to a store that has some of it or none.

    An artifact that fails raises nothing: it is logged, and the tracker's `artifacts` know of it.
    """
    stored = run.manifest().config["mlflow"]["uri"]
    uri = tracking_uri(run, uri or usable_uri(stored))
    if uri is None:
        raise UserError("name a tracking server or store, with --uri or MLFLOW_TRACKING_URI")
    try:
        tracker = Tracker(run, uri)
        tracker.publish_metrics()
        tracker.copy_state()
        tracker.publish_settings()
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"MLflow at {redact(uri)} failed: {describe(error)}") from None
    tracker.close_dead_runs()
    if artifacts:
        tracker.artifacts.publish(tracker.records, model=True, replay=True)
    _save_progress(tracker)
    return tracker


def _save_progress(tracker: Tracker, error: str | None = None) -> None:
    # A run that is only readable can still be published, and a full disk is the training loop's to report.
    with contextlib.suppress(UserError):
        tracker.run.save_note(
            "mlflow",
            uri=redact(tracker.uri),
            experiment_id=tracker.experiment_id,
            run_id=tracker.run_id,
            model=tracker.model,
            published=tracker.published,
            state=tracker.state,
            missing=tracker.artifacts.missing(len(tracker.records)),
            error=error,
        )
