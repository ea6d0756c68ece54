"""An MLflow store in a SQLite file, with its artifacts in a folder beside it.

MLflow records where artifacts are as absolute addresses and has no call that changes them, so
following a move takes SQL.
"""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

from games.errors import UserError

SQLITE = "sqlite:///"

_FOLDER = "mlartifacts"
_ADDRESS = re.compile(rf"file://(.*/{_FOLDER})(/[0-9a-f]{{32}}/artifacts(?:/.*)?)?")
_BUSY_SECONDS = 60
_OUR_EXPERIMENTS = """
    SELECT DISTINCT experiment_id, artifact_location FROM experiments
    JOIN runs USING (experiment_id) JOIN tags USING (run_uuid) WHERE tags.key = 'selfplay.id'
"""
_VERSIONS = """
    SELECT model_versions.rowid, source FROM model_versions
    JOIN runs ON run_id = run_uuid WHERE experiment_id = ?
"""


def store_uri(path: Path) -> str:
    """Only what has a meaning in a URL is escaped, so that most paths stay readable."""
    return SQLITE + re.sub(r"[%?#&;]", lambda found: quote(found[0]), str(path.resolve()))


def store_path(uri: str) -> Path | None:
    """The file, or None if the URI names another kind of store."""
    if not uri.startswith(SQLITE) or uri.startswith(f"{SQLITE}file:"):  # the second is SQLite's own syntax
        return None
    path, mark, options = uri.removeprefix(SQLITE).partition("?")
    if mark and not re.match(r"\w+=", options):
        raise UserError(f"{uri} would name the file {path}; in a URI, write ? as %3F and % as %25")
    return Path(unquote(path))


def absolute(uri: str) -> str:
    """The same store, from any working directory."""
    path = store_path(uri)
    return store_uri(path) + "".join(uri.partition("?")[1:]) if path else uri


def artifact_root(store: Path) -> Path:
    return store.resolve().parent / _FOLDER


def moved_address(store: Path, address: str) -> str:
    """Where a run's artifact is now. One that the store left behind keeps its address."""
    if not (parts := _ADDRESS.fullmatch(address)) or not (inner := parts[2]):
        return address
    root = artifact_root(store)
    left_behind = Path(unquote(parts[1] + inner)).exists() and not Path(f"{root}{inner}").exists()
    return address if left_behind else root.as_uri() + inner


def follow_move(store: Path) -> None:
    """Point our experiments at the artifacts beside the store, if the two were moved or copied."""
    if not os.access(store, os.W_OK):
        return
    root = artifact_root(store)
    with closing(sqlite3.connect(store, timeout=_BUSY_SECONDS)) as database, database:
        for experiment, location in database.execute(_OUR_EXPERIMENTS).fetchall():
            if location == root.as_uri() or not (parts := _ADDRESS.fullmatch(location)):
                continue
            runs = database.execute(
                "SELECT run_uuid, artifact_uri FROM runs WHERE experiment_id = ?", [experiment]
            ).fetchall()
            if Path(unquote(parts[1])).exists() and not any((root / run).exists() for run, _ in runs):
                continue  # the artifacts did not come along, or their owner keeps them elsewhere
            database.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                [root.as_uri(), experiment],
            )
            database.executemany(
                "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?",
                [(old.replace(location, root.as_uri(), 1), run) for run, old in runs],
            )
            for row, old in database.execute(_VERSIONS, [experiment]).fetchall():
                if (new := moved_address(store, old)) != old:
                    database.execute(
                        "UPDATE model_versions SET source = ?, storage_location = ? WHERE rowid = ?",
                        [new, new, row],
                    )
