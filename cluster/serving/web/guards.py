"""What every request must pass before it is read."""

import re
import secrets
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cluster.serving.web import limits

_TOO_LARGE = f"a request's body may have at most {limits.BODY_BYTES:,} bytes"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guards:
    """With a token, the API needs it. Without one, a request must be addressed to this machine: a page from
    elsewhere could otherwise point its own name at it.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            return await refusal(scope, receive, send)
        size = 0

        async def limited() -> Message:  # a chunked body declares no length
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limits.BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self._app(scope, limited, send)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        if self._token is None:
            if not is_loopback(re.sub(r":\d*$", "", headers.get("host", "")).strip("[]").lower()):
                return JSONResponse({"detail": "without a token, only localhost may be the Host"}, 403)
        elif path.startswith("/v1/"):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self._token.encode()):
                detail = "this server needs its token, in the header `Authorization: Bearer TOKEN`"
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None
