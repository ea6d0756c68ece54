"""One run's MLflow run.

Publishing is idempotent: a metric's timestamp comes from its record, and MLflow keeps one copy of
rows that agree in key, step, value and timestamp.
"""

import logging
import os
import time
from collections.abc import Callable

from league.mlflow.client import connect, describe, log_metrics, log_settings
from league.mlflow.local_store import absolute, artifact_root, store_path, store_uri
from league.rating.logged import with_comparable_elo
from league.rating.standings import Standings
from league.reporting.tables import run_name
from league.secrets import HIDDEN, redact
from league.storage.local import LocalStore
from league.storage.records import Generation
from league.storage.run import Run
from league.tracking.artifacts import Artifacts
from league.tracking.groups import PARENT, find_parent, settle_parent
from league.tracking.lineage import fork_tags, lineage_markdown
from league.tracking.liveness import close_dead_runs, last_heartbeat, report_state
from league.tracking.metrics import Metrics, key

log = logging.getLogger("selfplay")

_GENERATIONS_AT_ONCE = 20


def tracking_uri(run: Run, configured: str | None) -> str | None:
    """None for a remote run directory with no server named: it has no folder to keep a store in."""
    if uri := configured or os.environ.get("MLFLOW_TRACKING_URI"):
        return absolute(uri)
    if isinstance(run.store, LocalStore):
        return store_uri(run.store.root.resolve().parent / "mlflow.db")
    return None


def server_of(uri: str) -> str | None:
    """The address for a browser, without credentials; None for a store that nobody serves."""
    return redact(uri).replace(f"{HIDDEN}@", "") if uri.startswith(("http://", "https://")) else None


def links(server: str, experiment_id: str, run_id: str) -> dict[str, str]:
    # Without `workflowType`, a fresh browser lands on MLflow's pages for language models.
    runs, view = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs", "?workflowType=machine_learning"
    return {
        "Standings": f"{runs}/{run_id}/artifacts/standings.md{view}",
        "Report": f"{runs}/{run_id}/artifacts/report.html{view}",
        "Charts": f"{runs}/{run_id}/model-metrics{view}",
        "Compare runs": f"{runs}{view}&compareRunsMode=CHART",
    }


class Tracker:
    """Finds the MLflow run by its tag, or else creates it. Every call may block on the network."""

    def __init__(self, run: Run, uri: str) -> None:
        self.run, self.uri, self.manifest = run, uri, run.manifest()
        self.client = connect(uri, self.manifest.id)
        self.experiment_id = self._experiment(uri)
        group = self.manifest.config["mlflow"].get("group")
        self._parent = group and find_parent(self.client, self.experiment_id, group)
        found = self.client.search_runs([self.experiment_id], f"tags.`selfplay.id` = '{self.manifest.id}'")
        tracked = (
            found[-1]  # the oldest: a request that timed out may yet have created a second
            if found
            else self.client.create_run(self.experiment_id, run_name=run_name(run), tags=self._tags())
        )
        self.run_id: str = tracked.info.run_id
        if self._parent and tracked.data.tags.get(PARENT) != self._parent:
            self.client.set_tag(self.run_id, PARENT, self._parent)
        self.published = int(tracked.data.metrics.get("generation", 0))
        self.state: str | None = None  # the last that this tracker published
        self.records: list[Generation] = []
        self._standings, self._metrics = Standings(), Metrics()
        self._described, self._bottleneck = False, tracked.data.tags.get("selfplay.bottleneck")
        model = tracked.data.tags.get("selfplay.model")
        self.artifacts = Artifacts(self.client, self.run_id, run, self._links, model)

    @property
    def model(self) -> str | None:
        return self.artifacts.model

    def set_state(self, state: str) -> None:
        """For the run's driver, whose heartbeat it is too."""
        self._report(state, time.time())

    def copy_state(self) -> None:
        """For anyone else, after `publish_metrics`. It looks again, since a driver may start or end."""
        for _ in range(3):
            if (state := self._recorded_state()) == self.state:
                return
            beat = last_heartbeat(self.client.get_run(self.run_id))
            signs = [record.timestamp / 1000 for record in self.records[-1:]] + ([beat.time] if beat else [])
            self._report(state, None if state == "running" else max(signs, default=time.time()))

    def close_dead_runs(self) -> None:
        """Those of the same experiment. They may be other people's, so a refusal is no failure."""
        try:
            close_dead_runs(self.client, self.uri, self.experiment_id)
        except Exception as error:
            log.debug("could not close dead runs in MLflow: %s", describe(error))

    def publish_metrics(self, after_batch: Callable[[], None] = lambda: None) -> None:
        """Log every committed generation that MLflow lacks."""
        known = len(self.records)
        records = with_comparable_elo(self.records + self.run.generations(known + 1))[known:]
        self._standings.add(records)
        self.records += records
        measured = [(record, self._metrics.of(record, self._standings)) for record in records]
        missing = [(record, metrics) for record, metrics in measured if record.generation > self.published]
        for first in range(0, len(missing), _GENERATIONS_AT_ONCE):
            part = missing[first : first + _GENERATIONS_AT_ONCE]
            points = [
                (name, value, record.timestamp, record.generation)
                for record, metrics in part
                for name, value in metrics.items()
            ]
            log_metrics(self.client, self.run_id, points)
            self.published = part[-1][0].generation
            if (bottleneck := part[-1][0].bottleneck) not in (None, self._bottleneck):
                self.client.set_tag(self.run_id, "selfplay.bottleneck", bottleneck)
                self._bottleneck = bottleneck
            after_batch()

    def publish_settings(self) -> None:
        if self._described:
            return
        # A param may never change, so what a resume may change goes in tags.
        params = {key(name): value for name, value in self.manifest.fixed_settings().items()}
        tags = {f"config.{key(name)}": value for name, value in self.manifest.changeable_settings().items()}
        log_settings(self.client, self.run_id, params, tags | fork_tags(self.manifest.forks))
        self._described = True

    def _links(self) -> str:
        """For the run's description. A fork's parent may be published after it, so it looks each time."""

        def page(experiment_id: str, run_id: str, title: str = "Standings") -> str:
            return links("", experiment_id, run_id)[title][1:]

        own = (
            f"[{title}]({page(self.experiment_id, self.run_id, title)})" for title in ("Standings", "Report")
        )
        return f"{', '.join(own)}. {lineage_markdown(self.client, self.manifest.forks, page)}".rstrip()

    def _report(self, state: str, alive: float | None) -> None:
        report_state(self.client, self.run_id, self.run, state, alive)
        if self._parent and self.state is None:  # it may have joined its group in the state that it had
            settle_parent(self.client, self.experiment_id, self._parent)
        self.state = state

    def _recorded_state(self) -> str:
        """A driver that has ended still holds the run while it waits for MLflow."""
        state = self.run.state()
        return str(self.run.note("status").get("state", state)) if state == "running" else state

    def _tags(self) -> dict[str, str]:
        measured = {f"selfplay.measured.{key(agent)}": text for agent, text in self.manifest.measured.items()}
        inexact = {"selfplay.inexact": self.manifest.inexact} if self.manifest.inexact else {}
        return {"selfplay.id": self.manifest.id, "selfplay.run": self.run.location, **measured, **inexact}

    def _experiment(self, uri: str) -> str:
        name = self.manifest.config["mlflow"]["experiment"]
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            # Left to itself, a local store would put artifacts under the working directory.
            artifacts = artifact_root(store).as_uri() if (store := store_path(uri)) else None
            try:
                return self.client.create_experiment(name, artifacts)
            except Exception:  # a sibling run may just have created it
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage == "deleted":  # its name stays taken
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)
