"""What must be settled before Ray is imported: its environment, and whether a cluster answers."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from games.errors import UserError
from league.secrets import redact

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_SCHEDULER_EVENTS": "0",  # an elastic pool keeps actors pending on purpose
    "RAY_DEDUP_LOGS": "0",  # or it prints a count of its repeated notices as it shuts down
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it answers SIGTERM with a C++ stack trace
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name: the node's address is 127.0.0.1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def connected() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextmanager
def ray_runtime(address: str | None, cpus: int, gpus: bool = False) -> Iterator[None]:
    """Be connected to Ray: the cluster at `address`, or an embedded one with `cpus` CPUs.

    With `gpus`, an embedded one also hands out this machine's GPUs.
    A connection that the caller has already made is used as it is, and left open.
    """
    if connected():
        yield
        return
    if address is not None:
        _check_reachable(address)
    local = address is None or address.startswith(("127.", "localhost:"))
    os.environ.update(_QUIET | (_LOOPBACK if local else {}))
    if address is None and "ray" not in sys.modules:
        os.environ.setdefault("RAY_AUTH_MODE", "token")  # before 2.59, other users here could connect
    from cluster.distributed.connection import connection  # Ray reads those variables as it loads

    with connection(address, cpus, gpus):
        yield


def _check_reachable(address: str) -> None:
    """Ray itself retries a dead address for many minutes."""
    if address == "auto":
        return
    if "://" in address:
        raise UserError(
            "--address takes HOST:PORT of a Ray head (often port 6379), on a machine of the cluster; "
            f"to start a run from outside it through {redact(address)}, use `selfplay submit`"
        )
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), timeout=5).close()
    except ValueError:
        raise UserError(f"--address takes HOST:PORT or auto, not {redact(address)!r}") from None
    except OSError as error:
        raise UserError(f"no Ray cluster answers at {redact(address)}: {error.strerror or error}") from None
