"""Starts an embedded Ray that keeps to loopback, or joins an existing cluster."""

import logging
import os
import shutil
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from games.errors import UserError
from league.secrets import redact

_OBJECT_STORE = 512 << 20  # bytes, taken only as they are used; Ray's default is 30% of the memory
_LONGEST_TEMP_DIR = 32  # Ray appends about 70 characters, and a socket's path has at most 103
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_SCHEDULER_EVENTS": "0",  # an elastic pool keeps actors pending on purpose
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it answers SIGTERM with a C++ stack trace
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_EMBEDDED = {
    "RAY_worker_niceness": "0",
    "RAY_ROTATION_MAX_BYTES": str(10 << 20),  # for each log; Ray's default allows 3 GB
    "RAY_ROTATION_BACKUP_COUNT": "1",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name: the node's address is 127.0.0.1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def ray_runtime(address: str | None, cpus: int) -> Iterator[None]:
    """Be connected to Ray: the cluster at `address`, or an embedded one with `cpus` CPUs.

    A connection that the caller has already made is used as it is, and left open.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    if address is not None:
        _check_reachable(address)
    local = address is None or address.startswith(("127.", "localhost:"))
    os.environ.update(_QUIET | (_LOOPBACK if local else {}) | (_EMBEDDED if address is None else {}))
    import ray
    from ray._private import utils, worker

    logs = None
    try:
        with (
            warnings.catch_warnings(action="ignore", category=FutureWarning),
            mock.patch.object(utils, "set_sigterm_handler"),  # signals stay the caller's
            # It would print every lost node and actor to standard output. The pool reports those.
            mock.patch.object(worker, "listen_error_messages"),
        ):
            if address is None:
                logs = _start_embedded(cpus)
            else:
                _join(address)
        yield
    except Exception as error:
        if not isinstance(error, UserError):
            logs = None  # kept, since they may say why
        raise
    finally:
        ray.shutdown()
        if logs:
            shutil.rmtree(logs, ignore_errors=True)


def _start_embedded(cpus: int) -> str:
    """Returns the session's folder, with its logs and spilt objects."""
    import ray
    from ray._private import node, ray_constants

    temp: dict[str, Any] = (
        {} if len(tempfile.gettempdir()) + len("/ray") <= _LONGEST_TEMP_DIR else {"_temp_dir": "/tmp/ray"}
    )
    with (
        # The dashboard's process asks cloud metadata addresses where it is, even when it is turned off.
        mock.patch.object(node.Node, "start_api_server"),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Nothing is autoscaled and no log is forwarded, and each of these takes over a second to start.
        mock.patch.object(node.Node, "start_monitor"),
        mock.patch.object(node.Node, "start_log_monitor"),
    ):
        context = ray.init(
            "local",
            num_cpus=cpus,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE,
            **temp,
            **_driver_options(),
        )
    return str(context.address_info["session_dir"])


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address, **_driver_options())
    except Exception as error:  # Ray has no common base for refused tokens, versions and connections
        raise UserError(f"cannot join the Ray cluster at {redact(address)}: {redact(str(error))}") from None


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
