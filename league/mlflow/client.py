"""The only module that imports MLflow. The import takes seconds, so each function does its own."""

import logging
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from games.errors import UserError
from league.mlflow.local_store import follow_move, store_path, store_uri
from league.secrets import redact

if TYPE_CHECKING:
    from mlflow import MlflowClient

Client: TypeAlias = "MlflowClient"

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # With MLflow's own limits, one call to a silent server blocks for twenty minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}

_OTHER_SCHEMA = ("out-of-date database schema", "Can't locate revision")  # neither has an error code
_connecting = threading.Lock()  # neither MLflow's import nor its migrations can run in two threads at once


def connect(uri: str, owner: str = "") -> Client:
    """A local store that is missing is made, in a folder named after `owner`. One that moved is mended."""
    with _connecting:
        for name, value in QUIET.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient

        for noisy in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(noisy).setLevel(logging.ERROR)
        if (path := store_path(uri)) and not path.exists():
            # MLflow builds its tables in many steps. A kill or a sibling run must never meet half of them.
            scratch = path.parent / f".mlflow-{owner}"
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
            MlflowClient(store_uri(scratch / path.name)).get_experiment_by_name("Default")
            try:
                path.hardlink_to(scratch / path.name)
            except OSError:  # a sibling run was first, or the file system has no links
                if not path.exists():
                    (scratch / path.name).rename(path)
            shutil.rmtree(scratch)
        try:
            client = MlflowClient(uri)
        except Exception as error:
            if not any(sign in str(error) for sign in _OTHER_SCHEMA):
                raise
            upgrade = shlex.join([sys.executable, "-m", "mlflow", "db", "upgrade", redact(uri)])
            raise UserError(
                f"another version of MLflow wrote this store. Back it up, and run `{upgrade}`; "
                "if that version is the newer one, install it here instead"
            ) from None
        if path:
            follow_move(path)
        return client


def log_metrics(client: Client, run_id: str, points: Iterable[tuple[str, float, int, int]]) -> None:
    """Each point is a key, a value, a timestamp and a step."""
    from mlflow.entities import Metric

    client.log_batch(run_id, [Metric(*point) for point in points])


def log_settings(client: Client, run_id: str, params: Mapping[str, Any], tags: Mapping[str, Any]) -> None:
    from mlflow.entities import Param, RunTag

    client.log_batch(
        run_id,
        params=[Param(key, str(value)) for key, value in params.items()],
        tags=[RunTag(key, str(value)) for key, value in tags.items()],
    )


def download(uri: str, artifact: str, folder: str) -> Path:
    """After `connect`."""
    from mlflow.artifacts import download_artifacts

    return Path(download_artifacts(artifact, dst_path=folder, tracking_uri=uri, registry_uri=uri))


def error_code(error: Exception) -> str | None:
    """MLflow's own, such as RESOURCE_DOES_NOT_EXIST."""
    return getattr(error, "error_code", None)


def describe(error: Exception) -> str:
    if isinstance(error, UserError):
        return redact(str(error))
    return redact(str(error).strip() or type(error).__name__).splitlines()[0][:300]
