"""The Ray actors of one agent's learner. They start together, and the loss of one is the loss of all."""

import logging
import time
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from cluster.distributed.actor_class import actor_class
from cluster.distributed.learning.learner_actor import Directory, LearnerActor
from cluster.distributed.learning.placement import Places
from cluster.distributed.playing.records import LOST
from cluster.distributed.relay import Inbox
from cluster.training.background import waiting
from cluster.training.host import LearnerLost
from configs.plan import Plan
from games.errors import UserError
from games.plugins.watchdog import chosen_timeout, watchdog

log = logging.getLogger("selfplay")

_POLL = 0.2  # seconds; signals are only seen between waits


class RecordsLost(Exception):
    """A call did not run, because Ray could not fetch its arguments."""


class Processes:
    def __init__(self, plan: Plan, name: str, places: Places) -> None:
        self._plan, self._name, self._places, self._inbox = plan, name, places, Inbox()
        self._remote = actor_class(LearnerActor, enable_task_events=False)
        self._actors: dict[int, Any] = {}
        self._serving: list[Any] = []  # a reference for each process but the first, ready only if it fails
        self._started = False
        self._spawn()

    @property
    def learner(self) -> Any:
        """The actor that holds it."""
        return next(iter(self._actors.values()))

    def start(self) -> None:
        """Have them ready, with new ones if any was lost."""
        if self._started:
            return
        if not self._actors:
            self._spawn()
        self._await_places()
        plan, actors = self._plan, list(self._actors.values())
        timeout = chosen_timeout() or watchdog.timeout
        self._get_all(
            [actor.prepare.remote(plan.manifest(), plan.borrowed, self._name, timeout) for actor in actors]
        )
        if len(actors) > 1:
            directory = actor_class(Directory, num_cpus=0, enable_task_events=False).remote()
            try:
                self._get_all(
                    [actor.join.remote(rank, len(actors), directory) for rank, actor in enumerate(actors)]
                )
            finally:
                ray.kill(directory)
            self._serving = [actor.serve.remote() for actor in actors[1:]]
        self._started = True

    def call(self, method: str, *arguments: Any) -> Any:
        """Start a call to the actor that holds the learner. `get` waits for it."""
        if not self._started:
            raise LearnerLost(self._name)
        return getattr(self.learner, method).remote(*arguments)

    def get(self, reference: Any) -> Any:
        return self._open(self._first_ready([reference, *self._serving]))

    def close(self) -> None:
        actors, self._actors, self._serving, self._started = self._actors, {}, [], False
        for actor in actors.values():
            ray.kill(actor)

    def _spawn(self) -> None:
        self._actors = {
            key: self._remote.options(**own).remote() for key, own in self._places.options().items()
        }

    def _await_places(self) -> None:
        timeout = self._plan.config.cluster.start_timeout
        deadline, asked = (
            time.monotonic() + timeout,
            {k: a.__ray_ready__.remote() for k, a in self._actors.items()},
        )
        while asked and ray.wait(list(asked.values()), num_returns=len(asked), timeout=_POLL)[1]:
            if asked.keys() - self._places.options().keys():  # a node has gone since they were placed
                self.close()
                raise LearnerLost(self._name)
            if -1 in asked and time.monotonic() > deadline:
                gpus = ray.available_resources().get("GPU", 0)
                raise UserError(
                    f"the learner of {self._name} found no place in {timeout:.0f} s: it needs "
                    f"{self._places.gpus:g} GPUs, and {gpus:g} are unclaimed. It never uses a spot node. "
                    "Add other nodes, lower cluster.learner_gpus, or raise cluster.start_timeout"
                )

    def _get_all(self, references: list[Any]) -> None:
        """As they come, since the others may wait for ever on one that has failed."""
        while references:
            references.remove(ready := self._first_ready(references))
            self._open(ready)

    def _first_ready(self, references: list[Any]) -> Any:
        ready: list[Any] = []
        while not ready:
            with waiting():
                ready = ray.wait(references, timeout=_POLL)[0]
        return ready[0]

    def _open(self, reference: Any) -> Any:
        try:
            return self._inbox.open(ray.get(reference))
        except RayTaskError as error:
            if isinstance(error.cause, LOST):
                raise RecordsLost from None
            if not isinstance(error.cause, RayError | LearnerLost):
                raise error.cause if isinstance(error.cause, UserError) else error from None
        except RayError:
            pass
        self.close()
        raise LearnerLost(self._name)
