"""Keeps MLflow up to date from a thread of its own, so that training never waits for it."""

import contextlib
import logging
import threading
import time

from games.errors import UserError
from league.run import Run
from league.secrets import HIDDEN, redact
from league.tracking import Tracker, tracking_uri

log = logging.getLogger("selfplay")

_REST = 2.0  # seconds between visits, at least
_LONGEST_REST = 30.0


class Publisher:
    """It reads the run directory, so whatever an outage holds up is published afterwards."""

    def __init__(self, run: Run, uri: str) -> None:
        self._run, self._uri = run, uri
        self._tracker: Tracker | None = None
        self._state, self._told = "running", ""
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
        rest = _REST
        while True:
            began, closing = time.monotonic(), self._closing.is_set()
            try:
                self._visit()
            except Exception as error:  # MLflow raises its own errors, SQLAlchemy's and the network's
                self._fail(error)
            if closing:
                return
            # Resting for a multiple of the visit bounds this thread's share of the driver's time.
            rest = 2 * rest if self.error else max(_REST, 10 * (time.monotonic() - began))
            self._closing.wait(min(rest, _LONGEST_REST))

    def _visit(self) -> None:
        if self._tracker is None:
            self._tracker, self._told = Tracker(self._run, self._uri), ""
        tracker, state, before = self._tracker, self._state, self._tracker.published
        news = state != self._told
        if news:
            tracker.set_state(state)
            self._told = state
        tracker.publish_metrics()
        if news or tracker.published > before:
            _save_progress(tracker)
            tracker.publish_pages()
        if self.error:
            log.info("MLflow is back, and has caught up")
        self.error = None

    def _fail(self, error: Exception) -> None:
        self._tracker, first, self.error = None, self.error is None, _describe(error)
        if first:
            log.warning(
                "MLflow at %s failed; training goes on and it is retried: %s", redact(self._uri), self.error
            )
        with contextlib.suppress(UserError):  # a full disk is the training loop's to report
            self._run.save_note("mlflow", **{**self._run.note("mlflow"), "error": self.error})


def sync(run: Run, uri: str | None = None) -> Tracker:
    """Publish all of a run now, to a store that has some of it or none."""
    stored = run.manifest().config["mlflow"]["uri"]
    uri = tracking_uri(run, uri or (None if HIDDEN in (stored or "") else stored))
    if uri is None:
        raise UserError("name a tracking server or store, with --uri or MLFLOW_TRACKING_URI")
    try:
        tracker = Tracker(run, uri)
        tracker.set_state(run.state())
        tracker.publish_metrics()
        tracker.publish_pages()
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"MLflow at {redact(uri)} failed: {_describe(error)}") from None
    with contextlib.suppress(UserError):  # a run that is only readable can still be published
        _save_progress(tracker)
    return tracker


def _save_progress(tracker: Tracker) -> None:
    ids = {"experiment_id": tracker.experiment_id, "run_id": tracker.run_id}
    tracker.run.save_note("mlflow", uri=redact(tracker.uri), published=tracker.published, **ids)


def _describe(error: Exception) -> str:
    return redact(str(error) or type(error).__name__).strip().splitlines()[0][:300]
