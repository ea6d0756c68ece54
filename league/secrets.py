"""Keeps passwords and tokens out of logs, stored files and MLflow."""

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

log = logging.getLogger("selfplay")

HIDDEN = "***"

_VARIABLES = (
    "RAY_AUTH_TOKEN",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
_SHORTEST = 8  # hiding a shorter secret wherever it occurs would garble ordinary words and numbers
# USER:PASSWORD@, where people leave a slash unescaped, though HOST:PORT/a@b is none; or TOKEN@.
_USER = re.compile(r"(?<=://)(?:[^\s/:@\[]*:(?!\d+/)(\S*)|[^\s/]+)@")
_QUERY = re.compile(r"(?i)([?&;][\w-]*(?:password|pwd|token|secret|key|signature)=)[^&;\s]+")


def redact(text: str) -> str:
    text = _QUERY.sub(rf"\1{HIDDEN}", _USER.sub(f"{HIDDEN}@", text))
    for secret in _secrets():
        text = text.replace(secret, HIDDEN) if len(secret) >= _SHORTEST else text
    return text


def usable_uri(stored: str | None) -> str | None:
    """A run's own tracking URI; None, for the default store, if it was stored without its password."""
    if HIDDEN not in (stored or ""):
        return stored
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        log.warning(
            "the password of %s was not stored, so this publishes to the default store; "
            "set MLFLOW_TRACKING_URI to go on publishing there",
            stored,
        )
    return None


def _secrets() -> Iterator[str]:
    yield from (os.environ.get(name, "").strip() for name in _VARIABLES)
    if (user := _USER.search(os.environ.get("MLFLOW_TRACKING_URI", ""))) and user[1]:
        yield from (user[1], unquote(user[1]))
    with contextlib.suppress(OSError, UnicodeError, RuntimeError):  # the last: there is no home folder
        yield (
            Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray/auth_token").read_text().strip()
        )
