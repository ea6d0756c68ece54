"""MLflow's model registry: one model for each run, with a version for each champion and Nash mixture."""

import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from games.errors import UserError, unknown
from league.mlflow.client import Client, connect, describe, download, error_code
from league.mlflow.local_store import SQLITE, absolute, moved_address, store_path
from league.mlflow.model_files import MEMBER, save_model
from league.secrets import redact
from league.storage.members import MemberFile
from league.storage.mixtures import NASH, mixture_file, mixture_hash, mixture_name
from league.storage.records import Generation, Member
from league.storage.run import Run

ALIAS = "champion"
DEFAULT_STORE = Path("runs/mlflow.db")  # beside the runs that `train` makes without --out

_HASH = "selfplay.hash"
_BUNDLED = "selfplay.bundled"  # absent from the versions that 0.1.0 registered, which lack our code
_MISSING = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")  # the second is for an alias


class _Version(NamedTuple):
    alias: str
    folder: str  # among the run's artifacts
    name: str
    hash: str
    read: Callable[[], MemberFile]  # only if it must be uploaded


def model_name(run_name: str, run_id: str) -> str:
    """Folders of one name are common, as `seed-0` is, so part of the run's own id follows."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', run_name).strip('-')[:60] or 'run'}-{run_id[:6]}"


def register(client: Client, name: str, run_id: str, run: Run, champion: Member) -> None:
    """Point the alias at the champion, which is uploaded unless it is there already."""
    wanted = _Version(ALIAS, "champions", champion.name, champion.hash, lambda: run.member(champion))
    _register(client, name, run_id, run, wanted)


def register_mixture(client: Client, name: str, run_id: str, run: Run, record: Generation) -> None:
    """Likewise for the alias `nash` and the record's mixture. Nothing is done if it has none."""
    if record.mixture:
        hash = mixture_hash(run, record)
        wanted = _Version(NASH, "mixtures", mixture_name(record), hash, lambda: mixture_file(run, record))
        _register(client, name, run_id, run, wanted)


def _register(client: Client, name: str, run_id: str, run: Run, wanted: _Version) -> None:
    versions = [
        version
        for version in client.search_model_versions(f"name = '{name}'")
        if (version.run_id, version.tags.get(_HASH)) == (run_id, wanted.hash)
    ]
    found = next((version for version in versions if _BUNDLED in version.tags), None)
    # An earlier version's files stay as they are.
    folder = Path(str(found.source)).name if found else wanted.name + "-bundled" * bool(versions)
    path = f"{wanted.folder}/{folder}"
    if found is None or not client.list_artifacts(run_id, path):
        with tempfile.TemporaryDirectory() as files:
            save_model(wanted.read(), Path(files))
            client.log_artifacts(run_id, files, path)
    if found is None:
        try:
            client.create_registered_model(
                name, {"selfplay.run": run.location, "game": run.manifest().game.name}
            )
        except Exception as error:
            if error_code(error) != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{client.get_run(run_id).info.artifact_uri}/{path}"
        found = client.create_model_version(
            name, source, run_id, {"member": wanted.name, _HASH: wanted.hash, _BUNDLED: "true"}
        )
    client.set_registered_model_alias(name, wanted.alias, found.version)


def fetch(model: str) -> MemberFile:
    """The member that is `models:/NAME@ALIAS` or `models:/NAME/VERSION`. Its code.zip is never fetched."""
    parts = re.fullmatch(r"models:/([^/@]+)(?:@([\w-]+)|/(\d+))", model)
    if parts is None:
        raise UserError(f"{model}: write models:/NAME@{ALIAS}, or models:/NAME/VERSION")
    (name, alias, number), uri = parts.groups(), _registry_uri(model)
    try:
        client = connect(uri)
        source = _source(client, name, alias, number)
        if store := store_path(uri):  # one that is read-only still has its former addresses
            source = moved_address(store, source)
        with tempfile.TemporaryDirectory() as folder:
            data = download(uri, f"{source}/{MEMBER}", folder).read_bytes()
    except Exception as error:  # MLflow raises its own errors, SQLAlchemy's and the network's
        raise UserError(f"cannot load {model} from MLflow at {redact(uri)}: {describe(error)}") from None
    return MemberFile.unpack(data, model)


def _source(client: Client, name: str, alias: str | None, number: str) -> str:
    try:
        found = (
            client.get_model_version_by_alias(name, alias)
            if alias
            else client.get_model_version(name, number)
        )
    except Exception as error:
        if error_code(error) not in _MISSING:
            raise
        models = {model.name: model for model in client.search_registered_models(max_results=1000)}
        if name not in models:
            raise UserError(
                f"{unknown('model', name, models)} MLFLOW_TRACKING_URI names another store"
            ) from None
        if alias:
            raise UserError(unknown("alias", alias, models[name].aliases)) from None
        raise UserError(f"it has no version {number}") from None
    return client.get_model_version_download_uri(name, found.version)


def _registry_uri(model: str) -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}{DEFAULT_STORE}"
    if (path := store_path(uri)) and not path.is_file():  # connecting would make an empty one
        raise UserError(
            f"cannot load {model}: there is no MLflow store at {path}; "
            "set MLFLOW_TRACKING_URI to the server, or to sqlite:///PATH/mlflow.db"
        )
    return absolute(uri)
