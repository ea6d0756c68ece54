"""Where the backend runs: quick requests in one thread, and searches in other processes.

So a long search keeps nothing else waiting, and users' code is never run by two threads at once.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from cluster.distributed.runtime import cores
from cluster.serving.web import limits
from cluster.serving.web.backend import Backend, Slow
from cluster.serving.web.limits import Refusal
from games.plugins.guard import supervised
from games.plugins.trust import preapproved
from league.evaluation.levels import build_ladder
from league.storage.run import Run

T = TypeVar("T")

_MOST_PROCESSES = 4


class Workers:
    def __init__(self, run: Run) -> None:
        self.backend, self._location = Backend(run, quick=True), run.location
        self._thread, self._processes = ThreadPoolExecutor(1), _search_processes()
        self._waiting: Counter[str] = Counter()

    async def call(self, method: Callable[..., T], *arguments: Any) -> T:
        """One of `Backend`'s."""
        try:
            return await self._run(
                self._thread, partial(method, self.backend, *arguments), "requests", limits.WAITING
            )
        except Slow:
            return await self.search(method, *arguments)

    async def search(self, method: Callable[..., T], *arguments: Any) -> T:
        processes, work = self._processes, partial(_in_process, self._location, method, *arguments)
        try:
            return await self._run(processes, work, "searches", limits.WAITING_SEARCHES)
        except BrokenExecutor:
            if processes is self._processes:
                self._processes = _search_processes()
            raise Refusal(503, "the searching process ended unexpectedly; ask again") from None

    async def levels(self, count: int) -> list[str]:
        """Weakest first. They can take minutes, so they have a process of their own."""
        process = _processes(1)
        try:
            return await asyncio.wrap_future(process.submit(_measure_levels, self._location, count))
        finally:
            process.shutdown(wait=False)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        for child in multiprocessing.active_children():
            child.kill()

    async def _run(self, executor: Executor, work: Callable[[], T], kind: str, most: int) -> T:
        if self._waiting[kind] >= most:
            raise Refusal(429, f"{most} {kind} are waiting, which is the limit; ask again soon")
        self._waiting[kind] += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(executor, work)
        finally:
            self._waiting[kind] -= 1


def _search_processes() -> Executor:
    return _processes(min(max(cores() - 1, 1), _MOST_PROCESSES))


def _processes(count: int) -> Executor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin)


def _begin() -> None:
    """A child leaves Ctrl-C to the server, and ends with it even after `kill -9`."""

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


@cache
def _backend(location: str) -> Backend:
    return Backend(Run(location), quick=False)


def _in_process(location: str, method: Callable[..., T], *arguments: Any) -> T:
    with preapproved(), supervised():
        return method(_backend(location), *arguments)


def _measure_levels(location: str, count: int) -> list[str]:
    os.nice(10)
    with preapproved(), supervised():
        return [level.name for level in build_ladder(Run(location), count).levels]
