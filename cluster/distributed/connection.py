"""Connects this process to Ray, and keeps Ray off the terminal and the signals."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, cast
from unittest import mock

import ray
from ray._private import utils, worker
from ray.job_config import JobConfig

from cluster.distributed.embedded import embedded_ray
from games.errors import UserError
from league.secrets import redact

log = logging.getLogger("selfplay")

_HEAD_SILENCE = 60  # seconds, as long as Ray gives a head that refuses connections


@contextmanager
def connection(address: str | None, cpus: int) -> Iterator[None]:
    """To the cluster at `address`, or to an embedded one with `cpus` CPUs."""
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
    head, left = cast(Any, worker.global_worker).gcs_client, threading.Event()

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
    class WithoutWorkingDirectory(JobConfig):
        """Ray puts the driver's folder on workers' paths, where a user's `games.py` would shadow ours."""

        def _serialize(self) -> Any:
            self._py_driver_sys_path = []
            return super()._serialize()

    return {"job_config": WithoutWorkingDirectory(), "logging_level": logging.ERROR, "log_to_driver": False}
