"""Requests to Ray's Jobs REST API, with deadlines, and with errors that name the fix.

Ray's own client has no deadlines, and gives a status only as text.
"""

import contextlib
import io
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import requests

from games.errors import UserError
from league.secrets import redact

TIMEOUT = 15.0  # seconds for an answer; an upload or a submission gets four times as long
_KUBERNETES_TOKEN = "/var/run/secrets/ray.io/serviceaccount/token"
_TOKEN = (
    "Put the cluster's token in ~/.ray/auth_token or RAY_AUTH_TOKEN (`ray get-auth-token` on the head "
    "prints it), and leave RAY_AUTH_MODE unset"
)
_TUNNEL = "reach the head through a tunnel, such as `ssh -L` or `kubectl port-forward`"


class NoAnswer(UserError):
    """It may pass."""


class NotFound(UserError):
    pass


class JobApi:
    def __init__(self, address: str) -> None:
        self.url = _checked(address)
        self._headers = {"Authorization": f"Bearer {token}"} if (token := _token()) else {}

    def json(self, method: str, path: str, body: Any = None) -> Any:
        response = self._request(method, path, json=body)
        try:
            return response.json()
        except ValueError:
            raise self.not_a_job_server() from None

    def has(self, path: str) -> bool:
        with contextlib.suppress(NotFound):
            return self._request("GET", path).ok
        return False

    def put(self, path: str, data: bytes) -> None:
        self._request("PUT", path, data=io.BytesIO(data))  # so that the deadline is for each block

    async def stream(self, path: str) -> AsyncIterator[str]:
        async with (
            aiohttp.ClientSession(headers=self._headers) as session,
            session.ws_connect(self.url + path) as socket,
        ):
            async for message in socket:
                if message.type == aiohttp.WSMsgType.TEXT:
                    yield message.data

    def not_a_job_server(self) -> UserError:
        return UserError(
            f"{self.url} is not a Ray job server, whose port is usually 8265. "
            f"If it is a sign-in page, {_TUNNEL}"
        )

    def _request(self, method: str, path: str, **body: Any) -> requests.Response:
        timeout = TIMEOUT if method == "GET" else 4 * TIMEOUT
        try:
            response = requests.request(
                method, self.url + path, headers=self._headers, timeout=timeout, **body
            )
        except requests.exceptions.SSLError:
            raise UserError(
                f"{self.url} offers no TLS that this machine trusts. Name its certificate's authority in "
                "REQUESTS_CA_BUNDLE, or write http:// if it has no TLS"
            ) from None
        except requests.RequestException:
            if method == "PUT":
                raise NoAnswer(
                    f"an upload to {self.url} broke off. The same command carries on; if a proxy keeps "
                    f"cutting it off, {_TUNNEL}"
                ) from None
            raise NoAnswer(
                f"no Ray job server answers at {self.url}. Its port is usually 8265, which a head opens "
                "only to itself unless it is forwarded or --dashboard-host says otherwise"
            ) from None
        if response.request.method != method:  # most redirects turn a POST into a GET, which would succeed
            raise UserError(
                f"{self.url} redirects to {response.url.removesuffix(path)}; give that as --address"
            )
        if response.status_code >= 300:
            raise self._error(response)
        return response

    def _error(self, response: requests.Response) -> UserError:
        status = response.status_code
        if status in (401, 403):
            if self._headers:
                return UserError(f"{self.url} refused this machine's Ray token. {_TOKEN}")
            return UserError(f"{self.url} needs a token, and there is no Ray token in use here. {_TOKEN}")
        if status == 413:
            size = int(response.request.headers.get("Content-Length", 0)) / 2**20
            return UserError(
                f"{self.url} refused {size:.1f} MiB as too large. Ray takes 100 MiB, so a proxy in front of "
                f"it has a lower limit. Raise that to 33 MiB (client_max_body_size in nginx), or {_TUNNEL}"
            )
        # Ray answers with a traceback, whose last line says why. A proxy answers with a page.
        detail = "" if "<html" in response.text.lower() else response.text.strip().rpartition("\n")[2][:300]
        said = f"{self.url} answered {status} {response.reason}{f' ({detail})' * bool(detail)}"
        if status == 404:
            return NotFound(f"{said}. A head forgets its jobs when it restarts; submit again to resume")
        if status in (408, 429) or status > 501:
            return NoAnswer(f"{said}. The head is starting, busy or down; try again in a minute")
        if status == 500:
            return UserError(f"{said}. Try again, or see dashboard*.log in the head's Ray session folder")
        return UserError(f"{said}. If that comes from a proxy, {_TUNNEL}")


def _token() -> str:
    """From where Ray looks for it, in Ray's order."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return ""
    if not (token := os.environ.get("RAY_AUTH_TOKEN", "").strip()):
        named = os.environ.get("RAY_AUTH_TOKEN_PATH", "").strip()
        in_pod = os.environ.get("RAY_ENABLE_K8S_TOKEN_AUTH", "").lower() in ("1", "true")
        file = Path(named or (_KUBERNETES_TOKEN if in_pod else "~/.ray/auth_token")).expanduser()
        try:
            token = file.read_text(encoding="utf-8", errors="replace").strip()
        except OSError as error:
            if named or not isinstance(error, FileNotFoundError):
                raise UserError(f"cannot read the Ray token in {file}: {error.strerror}") from None
    if not (token.isascii() and token.isprintable()):
        raise UserError(f"this machine's Ray token is not one line of ASCII. {_TOKEN}")
    return token


def _checked(address: str) -> str:
    url = (address if "://" in address else f"http://{address}").strip().rstrip("/")
    if redact(url) != url:
        raise UserError(f"--address {redact(url)} holds a password; Ray takes a token instead. {_TOKEN}")
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and (parts.port or "://" in address):
            return url
    raise UserError(f"--address takes the URL of a Ray job server, such as http://HEAD:8265, not {address!r}")
