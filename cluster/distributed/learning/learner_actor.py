"""What runs in a learner's actors. Each builds the learner from the manifest, so it needs no user's files."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import ray

from actors.rollouts.jobs import Batch, Finished
from cluster.distributed.playing.records import with_records
from cluster.distributed.relay import Outbox, Reply
from cluster.training.host import LearnerLost, LocalHost
from configs.plan import restore_plan
from configs.validation import validate
from games.errors import UserError
from games.plugins.guard import supervised
from games.plugins.trust import preapproved
from games.plugins.watchdog import watchdog
from league.storage.members import MemberFile
from league.storage.records import Manifest

if TYPE_CHECKING:
    from learners.common.process_group import ProcessGroup


class LearnerActor:
    """The first of an agent's holds its learner, and any others `serve` its shards."""

    def __init__(self) -> None:
        self._hosts: dict[int, LocalHost] = {}  # the agent's own, and any sibling
        self._group: ProcessGroup | None = None

    @supervised()
    def prepare(
        self, manifest: Manifest, borrowed: dict[str, MemberFile], name: str, call_timeout: float
    ) -> Reply:
        watchdog.timeout = call_timeout
        with preapproved():
            plan = restore_plan(manifest, borrowed.__getitem__, here=False)
        agent = next(agent for agent in plan.agents if agent.name == name)
        problems: list[str] = []  # only now is there a machine to hold its device against
        validate(type(agent.settings), dict(agent.settings), problems)
        if problem := next((problem for problem in problems if problem.startswith("device:")), None):
            raise UserError(f"the learner of {name} cannot run in its actor: {problem}")
        self._game, self._agent, self._outbox = plan.game, agent, Outbox(logging.INFO)
        return self._outbox.reply(None)

    @supervised()
    def join(self, rank: int, size: int, directory: Any) -> Reply:
        """The group of the agent's processes, which find each other through a `Directory` actor."""
        from learners.common import shards
        from learners.common.process_group import ProcessGroup

        self._host(0).begin((0,), None)  # which declares its networks
        self._group = ProcessGroup()
        with self._watching_the_group():
            host = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
            self._group.connect(host, rank, size, _Rendezvous(directory))
        shards.join(self._group)
        return self._outbox.reply(None)

    @supervised()
    def serve(self) -> None:
        from learners.common import shards

        self._hosts.clear()
        with self._watching_the_group():
            shards.serve()

    @supervised()
    def call(self, key: int, method: str, *arguments: Any) -> Reply:
        """Its result, with the seconds that the host has spent so far."""
        host = self._host(key)
        with self._watching_the_group():
            result = getattr(host, method)(*arguments)
            return self._outbox.reply((result() if method == "update" else result, host.seconds))

    def update(self, key: int, batches: list[list[Batch]], *records: list[Any]) -> Reply:
        """Ray has fetched the `records`, to which the batches refer by number."""
        return self.call(
            key, "update", [Finished(with_records(own, dict(enumerate(records)))) for own in batches]
        )

    def drop(self, key: int) -> None:
        self._hosts.pop(key, None)

    def _host(self, key: int) -> LocalHost:
        return self._hosts.setdefault(key, LocalHost(self._game, self._agent))

    @contextmanager
    def _watching_the_group(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # of any class, since a user's learner may stand between
            if self._group and self._group.broken:
                raise LearnerLost(self._agent.name) from None
            raise


class Directory:
    """Runs in an actor of its own, while a group's processes join."""

    def __init__(self) -> None:
        self._values: dict[str, bytes] = {}

    def set(self, key: str, value: bytes) -> None:
        self._values[key] = value

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)


class _Rendezvous:
    def __init__(self, directory: Any) -> None:
        self._directory = directory

    def set(self, key: str, value: bytes) -> None:
        ray.get(self._directory.set.remote(key, value))

    def get(self, key: str) -> bytes:
        while (value := ray.get(self._directory.get.remote(key))) is None:
            time.sleep(0.2)
        return bytes(value)
