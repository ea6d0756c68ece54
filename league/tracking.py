"""MLflow as a view of the run directory. The only module that imports it.

Publishing is idempotent: a metric's timestamp comes from its record, and MLflow keeps one copy of
rows that agree in key, step, value and timestamp.
"""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from league.records import Generation
from league.reports import escape_markdown, figure, standings_markdown
from league.run import Run
from league.standings import Standings
from league.store import LocalStore

if TYPE_CHECKING:
    from mlflow import MlflowClient

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # With MLflow's own limits, one call to a silent server blocks for twenty minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}
SQLITE = "sqlite:///"
_STATUS = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "stopped": "KILLED",
    "killed": "KILLED",
    "failed": "FAILED",
}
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


def links(server: str, experiment_id: str, run_id: str) -> dict[str, str]:
    # Without `workflowType`, a fresh browser lands on MLflow's pages for language models.
    runs, view = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs", "?workflowType=machine_learning"
    return {
        "Standings": f"{runs}/{run_id}/artifacts/standings.md{view}",
        "Charts": f"{runs}/{run_id}/model-metrics{view}",
        "Compare runs": f"{runs}{view}&compareRunsMode=CHART",
    }


class Tracker:
    """One run's MLflow run, found by its tag or else created. Every call may block on the network."""

    def __init__(self, run: Run, uri: str) -> None:
        self.run, self.uri, self.manifest = run, uri, run.manifest()
        self.client = _connect(uri, self.manifest.id)
        self.experiment_id = self._experiment(uri)
        found = self.client.search_runs([self.experiment_id], f"tags.`selfplay.id` = '{self.manifest.id}'")
        name = Path(run.location).resolve().name
        tracked = (
            found[-1]  # the oldest: a request that timed out may yet have created a second
            if found
            else self.client.create_run(self.experiment_id, run_name=name, tags=self._tags())
        )
        self.run_id: str = tracked.info.run_id
        self.published = int(tracked.data.metrics.get("generation", 0))
        self._standings, self._read = Standings(), 0
        self._described = False

    def set_state(self, state: str) -> None:
        if state == "running":
            self.client.update_run(self.run_id, status=_STATUS[state])
        else:
            self.client.set_terminated(self.run_id, _STATUS[state])
        self.client.set_tag(self.run_id, "selfplay.state", state)

    def publish_metrics(self, after_batch: Callable[[], None] = lambda: None) -> None:
        """Log every committed generation that MLflow lacks."""
        from mlflow.entities import Metric

        records = self.run.generations(self._read + 1)
        self._standings.add(records)
        self._read += len(records)
        missing = [record for record in records if record.generation > self.published]
        for first in range(0, len(missing), _GENERATIONS_AT_ONCE):
            part = missing[first : first + _GENERATIONS_AT_ONCE]
            metrics = [
                Metric(key, float(value), record.timestamp, record.generation)
                for record in part
                for key, value in _metrics(record, self._standings)
                if value is not None
            ]
            self.client.log_batch(self.run_id, metrics)
            self.published = part[-1].generation
            after_batch()

    def publish_pages(self) -> None:
        """The configuration, once, and the standings as `publish_metrics` last saw them."""
        if not self._described:
            self._describe()
        if (champion := self._standings.champion()) is None:
            return
        merit = {"exploitability": champion.exploitability, "score": champion.score}
        shown = "".join(f", {name} {figure(value)}" for name, value in merit.items() if value is not None)
        headline = escape_markdown(
            f"{self.manifest.game.name} after {self._read} generations. Champion: {champion.name}{shown}."
        )
        tables = standings_markdown(self._standings, _MEMBERS_SHOWN)
        self.client.log_text(self.run_id, f"### Standings\n\n{headline}\n\n{tables}", "standings.md")
        link = links("", self.experiment_id, self.run_id)["Standings"].removeprefix("/")
        self.client.set_tag(self.run_id, "mlflow.note.content", f"{headline} [Standings]({link})")

    def _describe(self) -> None:
        from mlflow.entities import Param, RunTag

        # A param may never change, so what a resume may change goes in tags.
        fixed, changeable = self.manifest.fixed_settings(), self.manifest.changeable_settings()
        params = [Param(_key(key), str(value)) for key, value in fixed.items()]
        tags = [RunTag(f"config.{_key(key)}", str(value)) for key, value in changeable.items()]
        self.client.log_batch(self.run_id, params=params, tags=tags)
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


def _metrics(record: Generation, standings: Standings) -> Iterator[tuple[str, float | None]]:
    for member in record.members:
        for name in ("elo", "exploitability", "score"):
            yield f"{name}/{member.agent}", getattr(member, name)
        for baseline, pairing in standings.against[member.hash].items():
            for name in ("score", "win", "draw", "loss", "payoff"):
                yield f"vs_{_key(baseline)}/{member.agent}_{name}", getattr(pairing, name)
        for name, value in member.metrics.items():
            yield f"training/{member.agent}_{_key(name)}", value
    yield "throughput/games_per_second", record.games_per_second
    yield "throughput/games", record.games
    yield "throughput/actors", record.actors
    yield "throughput/redone_jobs", record.redone_jobs
    for part, seconds in record.split.items():
        yield f"seconds/{part}", seconds
    yield "generation", record.generation  # last, so that it vouches for the others


def _key(name: str) -> str:
    """One bad character in a key would lose the whole batch."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:200]


def _connect(uri: str, owner: str) -> "MlflowClient":
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for noisy in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
    if uri.startswith(SQLITE) and not (path := Path(uri.removeprefix(SQLITE))).exists():
        # MLflow builds its tables in many steps. A kill or a sibling run must never meet half of them.
        scratch = path.parent / f".mlflow-{owner}"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        MlflowClient(f"{SQLITE}{scratch / path.name}").get_experiment_by_name("Default")
        try:
            path.hardlink_to(scratch / path.name)
        except OSError:  # a sibling run was first, or the file system has no links
            if not path.exists():
                (scratch / path.name).rename(path)
        shutil.rmtree(scratch)
    return MlflowClient(uri)
