"""Connects this process to Ray, and keeps Ray off the terminal and the signals."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any, TextIO, cast

import ray

from cluster.distributed.embedded import embedded_ray
from games.errors import UserError
from league.secrets import redact

log = logging.getLogger("selfplay")

_HEAD_SILENCE = 60  # seconds, as long as Ray gives a head that refuses connections
_OPTIONS: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connection(address: str | None, cpus: int, gpus: bool = False) -> Iterator[None]:
    """To the cluster at `address`, or to an embedded one with `cpus` CPUs and, if asked, the GPUs here."""
    with redirect_stdout(cast(TextIO, _WithoutRaysNotices(sys.stdout))), ExitStack() as stack:
        with warnings.catch_warnings(action="ignore", category=FutureWarning), _keeping_sigterm():
            stack.enter_context(embedded_ray(cpus, _OPTIONS, gpus) if address is None else _joined(address))
        yield


class _WithoutRaysNotices:
    """A thread of Ray's prints every lost node and actor to standard output. The pool reports those."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if threading.current_thread().name.startswith("ray_") else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """In the main thread, `ray.init` installs a handler that exits. The caller's is put back."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    callers = signal.getsignal(signal.SIGTERM)
    try:
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, callers)
    except SystemExit as exit:
        if exit.code == signal.SIGTERM:  # it came while Ray's was in place
            signal.raise_signal(signal.SIGTERM)
        raise


@contextmanager
def _joined(address: str) -> Iterator[None]:
    try:
        try:
            ray.init(address, **_OPTIONS)
        except Exception as error:  # Ray has no common base for refused tokens, versions and connections
            raise UserError(redact(f"cannot join the Ray cluster at {address}: {error}")) from None
        with _watching_the_head():
            yield
    finally:
        ray.shutdown()


@contextmanager
def _watching_the_head() -> Iterator[None]:
    """Ray ends a driver whose head has died, but waits for ever on one that has fallen silent."""
    heard, left = time.monotonic(), threading.Event()

    def ask() -> None:
        nonlocal heard
        while not left.wait(5):
            with suppress(Exception):
                ray.cluster_resources()  # it takes no deadline, so another thread keeps the time
                heard = time.monotonic()

    def watch() -> None:
        unanswered, last = 0, heard  # in seconds that this process ran for, since it may be suspended
        while asking.is_alive():
            asking.join(1)
            unanswered, last = unanswered + 1 if heard == last else 0, heard
            if unanswered > _HEAD_SILENCE:
                log.warning("the Ray head has been silent for %d s; resume once there is one", _HEAD_SILENCE)
                os._exit(1)  # the main thread may be waiting for it in C++

    asking = threading.Thread(target=ask, name="head", daemon=True)
    asking.start()
    threading.Thread(target=watch, name="head", daemon=True).start()
    try:
        yield
    finally:
        left.set()
        asking.join()  # Ray must not shut down under a question
