"""One run's MLflow run.

Publishing is idempotent: a metric's timestamp comes from its record, and MLflow keeps one copy of
rows that agree in key, step, value and timestamp.
"""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import yaml

from games.errors import UserError
from league.mlflow.client import SQLITE, connect, describe, error_code, log_metrics, log_settings
from league.mlflow.registry import ALIAS, model_name, register
from league.rating.standings import Standings
from league.reporting.html.report import report
from league.reporting.markdown import escape_markdown, standings_markdown
from league.reporting.tables import headline, run_name
from league.secrets import HIDDEN, redact
from league.storage.local import LocalStore
from league.storage.records import Generation
from league.storage.run import Run
from league.tracking.groups import PARENT, find_parent, settle_parent
from league.tracking.metrics import Metrics, key

log = logging.getLogger("selfplay")

_STATUS = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "stopped": "KILLED",
    "killed": "KILLED",
    "failed": "FAILED",
}
_REFUSALS = ("PERMISSION_DENIED", "ENDPOINT_NOT_FOUND", "INVALID_PARAMETER_VALUE", "NOT_IMPLEMENTED")
_GENERATIONS_AT_ONCE = 20
_MEMBERS_SHOWN = 200


def tracking_uri(run: Run, configured: str | None) -> str | None:
    """None for a remote run directory with no server named: it has no folder to keep a store in."""
    if uri := configured or os.environ.get("MLFLOW_TRACKING_URI"):
        local = uri.startswith(SQLITE) and "?" not in uri
        return f"{SQLITE}{Path(uri.removeprefix(SQLITE)).resolve()}" if local else uri
    return (
        f"{SQLITE}{run.store.root.resolve().parent / 'mlflow.db'}"
        if isinstance(run.store, LocalStore)
        else None
    )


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
        self._model: str | None = tracked.data.tags.get("selfplay.model")  # it outlasts a move of the run
        self._records: list[Generation] = []
        self._standings, self._metrics = Standings(), Metrics()
        self._described = False

    @property
    def model(self) -> str | None:
        """The champion's URI, once one is registered."""
        return self._model and f"models:/{self._model}@{ALIAS}"

    def set_state(self, state: str) -> None:
        if state == "running":
            self.client.update_run(self.run_id, status=_STATUS[state])
        else:
            self.client.set_terminated(self.run_id, _STATUS[state])
        self.client.set_tag(self.run_id, "selfplay.state", state)
        if self._parent:
            settle_parent(self.client, self.experiment_id, self._parent)

    def publish_metrics(self, after_batch: Callable[[], None] = lambda: None) -> None:
        """Log every committed generation that MLflow lacks."""
        records = self.run.generations(len(self._records) + 1)
        self._standings.add(records)
        self._records += records
        measured = [(record, self._metrics.of(record, self._standings.against)) for record in records]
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
            after_batch()

    def publish_pages(self, replay: bool) -> None:
        """The configuration, once, and the standings and the report as `publish_metrics` last saw them."""
        if not self._described:
            self._describe()
        if (champion := self._standings.champion()) is None:
            return
        summary = escape_markdown(headline(self.manifest.game.name, len(self._records), champion))
        pages = links("", self.experiment_id, self.run_id)
        to_standings, to_report = (f"[{title}]({pages[title][1:]})" for title in ("Standings", "Report"))
        tables = standings_markdown(self._standings, _MEMBERS_SHOWN)
        self.client.log_text(self.run_id, f"### Standings\n\n{summary}\n\n{tables}", "standings.md")
        self.client.set_tag(self.run_id, "mlflow.note.content", f"{summary} {to_standings}, {to_report}")
        self.client.log_text(
            self.run_id, report(self.run, self._records, self._standings, replay), "report.html"
        )

    def publish_champion(self) -> None:
        """An outage raises. A registry that refuses, or a lost member, must not hold up the rest."""
        if (champion := self._standings.champion()) is None:
            return
        name = self._model or model_name(run_name(self.run), self.manifest.id)
        try:
            register(self.client, name, self.run_id, self.run, champion)
        except Exception as error:
            if not isinstance(error, UserError) and error_code(error) not in _REFUSALS:
                raise
            log.warning("the champion was not registered in MLflow: %s", describe(error))
            return
        if self._model is None:
            self.client.set_tag(self.run_id, "selfplay.model", name)
            self._model = name

    def _describe(self) -> None:
        # A param may never change, so what a resume may change goes in tags.
        params = {key(name): value for name, value in self.manifest.fixed_settings().items()}
        tags = {f"config.{key(name)}": value for name, value in self.manifest.changeable_settings().items()}
        log_settings(self.client, self.run_id, params, tags)
        self.client.log_text(
            self.run_id, yaml.safe_dump(self.manifest.config, sort_keys=False), "config.yaml"
        )
        self._described = True

    def _tags(self) -> dict[str, str]:
        measured = {f"selfplay.measured.{agent}": text for agent, text in self.manifest.measured.items()}
        return {"selfplay.id": self.manifest.id, "selfplay.run": self.run.location, **measured}

    def _experiment(self, uri: str) -> str:
        name = self.manifest.config["mlflow"]["experiment"]
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            # Left to itself, a local store would put artifacts under the working directory.
            beside = Path(uri.removeprefix(SQLITE)).resolve().parent / "mlartifacts"
            artifacts = beside.as_uri() if uri.startswith(SQLITE) else None
            try:
                return self.client.create_experiment(name, artifacts)
            except Exception:  # a sibling run may just have created it
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage == "deleted":  # its name stays taken
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)
