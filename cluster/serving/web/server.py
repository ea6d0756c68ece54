"""Listens, and runs the application until it is stopped."""

import signal
import socket
import sys
from contextlib import suppress

import uvicorn

from cluster.serving.web.app import create_app
from cluster.serving.web.guards import is_loopback
from games.errors import UserError
from league.storage.run import Run

_SHORTEST_TOKEN = 16


def serve(run: Run, host: str, port: int, token: str | None, levels: int, simulations: int) -> None:
    if token is None and not is_loopback(host):
        raise UserError(f"other machines can reach --host {host}, so set a token: SELFPLAY_TOKEN or --token")
    if token is not None and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise UserError(f"a token needs at least {_SHORTEST_TOKEN} characters, all of them plain ASCII")
    run.manifest()
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UserError(
            f"cannot serve on {host}, port {port}: {error.strerror}; choose another with --host or --port"
        ) from None
    with listener:
        listener.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )  # or each answer waits 40 ms for an ACK
        app = create_app(run, token, levels, simulations)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Play: {address}/\nAPI:  {address}/docs", flush=True)
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=1)
        signal.signal(
            signal.SIGTERM, signal.default_int_handler
        )  # uvicorn raises it again once it has shut down
        sys.setswitchinterval(
            0.005
        )  # Python's own: the event loop and the backend's thread then swap less often
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
