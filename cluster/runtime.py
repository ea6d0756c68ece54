"""Connects to Ray, embedded or an existing cluster, and keeps it off the terminal and the signals."""

import logging
import os
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, cast
from unittest import mock
from urllib.parse import urlsplit

from cluster.embedded import embedded_ray
from games.errors import UserError
from league.secrets import redact

log = logging.getLogger("selfplay")

_HEAD_SILENCE = 60  # seconds, as long as Ray gives a head that refuses connections
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_SCHEDULER_EVENTS": "0",  # an elastic pool keeps actors pending on purpose
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it answers SIGTERM with a C++ stack trace
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name: the node's address is 127.0.0.1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def connected() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextmanager
def ray_runtime(address: str | None, cpus: int) -> Iterator[None]:
    """Be connected to Ray: the cluster at `address`, or an embedded one with `cpus` CPUs.

    A connection that the caller has already made is used as it is, and left open.
    """
    if connected():
        yield
        return
    if address is not None:
        _check_reachable(address)
    local = address is None or address.startswith(("127.", "localhost:"))
    os.environ.update(_QUIET | (_LOOPBACK if local else {}))
    from ray._private import utils, worker

    with ExitStack() as stack:
        with (
            warnings.catch_warnings(action="ignore", category=FutureWarning),
            mock.patch.object(utils, "set_sigterm_handler"),  # signals stay the caller's
            # It would print every lost node and actor to standard output. The pool reports those.
            mock.patch.object(worker, "listen_error_messages"),
        ):
            stack.enter_context(
                embedded_ray(cpus, _driver_options()) if address is None else _joined(address)
            )
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        try:
            ray.init(address, **_driver_options())
        except Exception as error:  # Ray has no common base for refused tokens, versions and connections
            raise UserError(redact(f"cannot join the Ray cluster at {address}: {error}")) from None
        with _watching_the_head():
            yield
    finally:
        ray.shutdown()


@contextmanager
def _watching_the_head() -> Iterator[None]:
    """Ray ends a driver whose head has died, but waits for ever on one that has fallen silent."""
    from ray._private.worker import global_worker

    head, left = cast(Any, global_worker).gcs_client, threading.Event()

    def watch() -> None:
        heard = time.monotonic()
        while not left.wait(5):
            with suppress(Exception):
                head.internal_kv_exists(b"selfplay", None, timeout=10)
                heard = time.monotonic()
            if time.monotonic() > heard + _HEAD_SILENCE and not left.is_set():
                log.warning("the Ray head has been silent for %d s; resume once there is one", _HEAD_SILENCE)
                os._exit(1)  # the main thread may be waiting for it in C++

    threading.Thread(target=watch, name="head", daemon=True).start()
    try:
        yield
    finally:
        left.set()


def _driver_options() -> dict[str, Any]:
    from ray.job_config import JobConfig

    class WithoutWorkingDirectory(JobConfig):
        """Ray puts the driver's folder on workers' paths, where a user's `games.py` would shadow ours."""

        def _serialize(self) -> Any:
            self._py_driver_sys_path = []
            return super()._serialize()

    return {"job_config": WithoutWorkingDirectory(), "logging_level": logging.ERROR, "log_to_driver": False}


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
