"""Tells `status` and MLflow how a run stands."""

import contextlib
import logging
import threading
import time

from games.errors import UserError
from league.reporting.formatting import quoted
from league.secrets import redact, usable_uri
from league.settings import TrackingSettings
from league.storage.run import Run
from league.tracking import SQLITE, tracking_uri
from league.tracking.publisher import Publisher

log = logging.getLogger("selfplay")

# Seconds that the end of a run waits for MLflow. A local store is slow at worst; a server may be gone.
_STOP_TIMEOUT, _SERVER_TIMEOUT, _LOCAL_TIMEOUT = 1.5, 15.0, 120.0


class Reporter:
    """Silent until it is entered. Any thread may end it, and the first status given is kept."""

    def __init__(self, run: Run, settings: TrackingSettings) -> None:
        self._run, self._enabled = run, settings.enabled
        self._uri = tracking_uri(run, usable_uri(settings.uri)) if settings.enabled else None
        self._lock = threading.Lock()
        self._running, self._actors, self._deadline = False, 0, 0.0
        self._publisher: Publisher | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._run.save_note("status", state="running", actors=0)
            self._running = True
        if self._enabled and not self._uri:
            log.info("no tracking server is named, so publishing waits for `%s`", self._sync())

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(error)
        if self._publisher and not self._publisher.join(self._deadline - time.monotonic()):
            missing = ", ".join(self._publisher.missing())
            problem = f"has the metrics and the state, but lacks {missing}" if missing else "is behind"
            log.warning("MLflow %s; it catches up on a resume, or with `%s`", problem, self._sync())

    def publish(self) -> None:
        """From now on. MLflow's import holds up this process for seconds, so a caller picks the moment."""
        with self._lock:
            if self._running:
                self._start_publisher()

    def count_actors(self, actors: int) -> None:
        with self._lock:
            if self._running and actors != self._actors:
                self._actors = actors
                self._run.save_note("status", state="running", actors=actors)

    def end(self, error: BaseException | None) -> None:
        with self._lock:
            if not self._running:
                return
            self._running = False
            stopped = isinstance(error, KeyboardInterrupt)
            state = "finished" if error is None else "stopped" if stopped else "failed"
            timeout = _LOCAL_TIMEOUT if str(self._uri).startswith(SQLITE) else _SERVER_TIMEOUT
            self._deadline = time.monotonic() + (_STOP_TIMEOUT if stopped else timeout)
            self._start_publisher()
            if self._publisher:
                self._publisher.close(state)
            with contextlib.suppress(UserError):  # the first error is the one to show
                self._run.save_final_status(state, redact(str(error)) if state == "failed" else None)

    def _start_publisher(self) -> None:
        if self._uri and not self._publisher:
            self._publisher = Publisher(self._run, self._uri)

    def _sync(self) -> str:
        return f"selfplay sync {quoted(self._run.location)}"
