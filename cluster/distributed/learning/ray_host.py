"""A learner in a Ray actor of its own, so that agents learn at the same time, each with its GPU."""

import logging
import math
import os
import time
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from actors.players.frozen import Storable
from actors.rollouts.jobs import Batch, Request
from cluster.distributed.actor_class import actor_class
from cluster.distributed.relay import Inbox, Outbox, Reply
from cluster.training.host import InitialState, LearnerLost, LocalHost
from configs.plan import AgentPlan, Plan, restore_plan
from configs.validation import validate
from games.errors import UserError
from games.game import Array
from games.plugins.guard import supervised
from games.plugins.trust import preapproved
from games.plugins.watchdog import chosen_timeout, watchdog
from league.storage.members import MemberFile
from league.storage.records import Manifest
from learners.learner import Round

_POLL = 0.2  # seconds; signals are only seen between waits
_NOT_SPOT = {"ray.io/market-type": "!spot"}  # a lost learner costs a generation; unlabelled nodes match


class LearnerActor:
    """What runs in the actor. It builds its learner from the manifest, so it needs no user's files."""

    @supervised()
    def prepare(
        self, manifest: Manifest, borrowed: dict[str, MemberFile], name: str, call_timeout: float
    ) -> Reply:
        watchdog.timeout = call_timeout
        with preapproved():
            plan = restore_plan(manifest, borrowed.__getitem__, here=False)
        agent = next(agent for agent in plan.agents if agent.name == name)
        problems: list[str] = []  # only now is there a machine to hold its device against
        validate(type(agent.settings), agent.settings.model_dump(mode="json"), problems)
        if problem := next((problem for problem in problems if problem.startswith("device:")), None):
            raise UserError(f"the learner of {name} cannot run in its actor: {problem}")
        self._host = LocalHost(plan.game, agent)
        self._outbox = Outbox(logging.INFO)
        return self._outbox.reply(None)

    @supervised()
    def call(self, method: str, *arguments: Any) -> Reply:
        result = getattr(self._host, method)(*arguments)
        return self._outbox.reply(result() if method == "update" else result)


def check_gpus(plan: Plan) -> None:
    """Refuse learners that an embedded Ray can never place."""
    if not (sharing := [agent.name for agent in plan.agents if _gpus(plan, agent)]):
        return
    share, found = plan.config.cluster.learner_gpus, ray.cluster_resources().get("GPU", 0)
    needed = math.ceil(len(sharing) / math.floor(1 / share))  # no share spans two GPUs
    if needed <= found:
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    limit = "" if visible is None else f" with CUDA_VISIBLE_DEVICES={visible!r}"
    fitting = found and math.floor(100 / math.ceil(len(sharing) / found)) / 100
    raise UserError(
        f"cluster.learner_gpus={share:g} needs {needed} GPU{'s' * (needed > 1)} for {', '.join(sharing)}, "
        f"and this machine has {found:g}{limit}. {'Share them with' if found else 'Set'} "
        f"cluster.learner_gpus={fitting:g}, or give the --address of a cluster"
    )


def _gpus(plan: Plan, agent: AgentPlan) -> float:
    return plan.config.cluster.learner_gpus if getattr(agent.settings, "device", "cpu") != "cpu" else 0


class RayHost:
    def __init__(self, plan: Plan, agent: AgentPlan) -> None:
        self._plan, self._name, self._inbox = plan, agent.name, Inbox()
        self._gpus = _gpus(plan, agent)
        self._spawn()

    def begin(self, seed: tuple[int, ...], initial: InitialState) -> None:
        try:
            self._await_place()
            self._call("begin", seed, initial)
        except LearnerLost:  # it has nothing to lose, so a new one will do
            self._spawn()
            self._await_place()
            self._call("begin", seed, initial)

    def requests(self, round: Round) -> list[Request]:
        return list(self._call("requests", round))

    def update(self, batches: list[list[Batch]]) -> Callable[[], dict[str, float]]:
        reference = self._actor.call.remote("update", batches)
        return lambda: dict(self._get(reference))

    def policy(self) -> Storable:
        policy: Storable = self._call("policy")
        return policy

    def state(self) -> dict[str, Array]:
        return dict(self._call("state"))

    def close(self) -> None:
        ray.kill(self._actor)

    def _spawn(self) -> None:
        # It claims no CPU, since elastic actors take every one that there is.
        options: dict[str, Any] = {"scheduling_strategy": "SPREAD", "enable_task_events": False}
        remote = actor_class(LearnerActor, num_cpus=0, num_gpus=self._gpus, **options)
        self._actor = remote.options(label_selector=_NOT_SPOT).remote()
        self._placed = self._actor.__ray_ready__.remote()
        self._prepared = self._actor.prepare.remote(
            self._plan.manifest(), self._plan.borrowed, self._name, chosen_timeout() or watchdog.timeout
        )

    def _await_place(self) -> None:
        timeout = self._plan.config.cluster.start_timeout
        deadline = time.monotonic() + timeout
        while not ray.wait([self._placed], timeout=_POLL)[0]:
            if time.monotonic() > deadline:
                gpus = ray.available_resources().get("GPU", 0)
                raise UserError(
                    f"the learner of {self._name} found no place in {timeout:.0f} s: it needs {self._gpus:g} "
                    f"GPUs, and {gpus:g} are unclaimed. It never uses a spot node. Add other nodes, lower "
                    "cluster.learner_gpus, or raise cluster.start_timeout"
                )
        self._get(self._prepared)

    def _call(self, method: str, *arguments: Any) -> Any:
        return self._get(self._actor.call.remote(method, *arguments))

    def _get(self, reference: Any) -> Any:
        while not ray.wait([reference], timeout=_POLL)[0]:
            pass
        try:
            return self._inbox.open(ray.get(reference))
        except RayError as error:
            if isinstance(error, RayTaskError) and not isinstance(error.cause, RayError):
                raise error.cause if isinstance(error.cause, UserError) else error from None
            raise LearnerLost(self._name) from None
