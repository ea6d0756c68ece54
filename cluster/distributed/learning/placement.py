"""Finds CPUs and GPUs for learners. Shards reserve theirs first, since elastic actors take the rest."""

import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.util import placement_group, placement_group_table, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from configs.plan import AgentPlan, Plan
from configs.run_config import ClusterSettings
from games.errors import UserError

log = logging.getLogger("selfplay")

_MARKET = "ray.io/market-type"
_NOT_SPOT = {_MARKET: "!spot"}  # a lost learner costs a generation; unlabelled nodes match
_PATIENCE = 5.0  # seconds for Ray to reserve resources that seem to be free


class Places:
    """Where one agent's processes may run."""

    def __init__(self, gpus: float, group: Any = None) -> None:
        self.gpus, self._group = gpus, group

    def options(self) -> dict[int, dict[str, Any]]:
        """Of each actor that has a place now. With nothing reserved, there is one, which claims no CPU."""
        table = placement_group_table(self._group) if self._group else {}
        reserved = {
            bundle: {
                "num_cpus": 1,
                "num_gpus": self.gpus,
                "scheduling_strategy": PlacementGroupSchedulingStrategy(self._group, bundle),
            }
            for bundle, node in table.get("bundles_to_node_id", {}).items()
            if node
        }
        anywhere = {"scheduling_strategy": "SPREAD", "label_selector": _NOT_SPOT}
        return reserved or {-1: {"num_cpus": 0, "num_gpus": self.gpus, **anywhere}}


@contextmanager
def reserve(plan: Plan, agents: list[AgentPlan], actors: int) -> Iterator[dict[str, Places]]:
    """By agent. Shards get what so many `actors` do not need, in proportion to their number."""
    shards = sum(agent.shards for agent in agents if agent.shards > 1)
    spare, groups = _spare(plan.config.cluster, actors), {}
    spare["GPU"] -= sum(_gpus(plan, agent) for agent in agents if agent.shards == 1)
    try:
        for agent in (agent for agent in agents if agent.shards > 1):
            claim = {"CPU": 1.0} | ({"GPU": gpus} if (gpus := _gpus(plan, agent)) else {})
            room = min(spare[kind] / amount for kind, amount in claim.items())
            groups[agent.name] = group = _group(min(agent.shards, int(room * agent.shards / shards)), claim)
            count = group.bundle_count if group else 1
            lack = f", since the actors leave {spare['CPU']:g} CPUs" + f" and {spare['GPU']:g} GPUs" * bool(
                gpus
            )
            log.info(
                "%s: %d shards in %d process%s%s",
                *(agent.name, agent.shards, count, "es" * (count > 1), lack * (count < agent.shards)),
            )
        yield {agent.name: Places(_gpus(plan, agent), groups.get(agent.name)) for agent in agents}
    finally:
        for group in filter(None, groups.values()):
            remove_placement_group(group)


def _spare(cluster: ClusterSettings, actors: int) -> dict[str, float]:
    """What is unclaimed outside spot nodes, less what the actors need of it."""
    nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    steady = [node for node in nodes if node["Labels"].get(_MARKET) != "spot"]
    free, spare = ray.available_resources(), {}
    for kind, claim in (("CPU", cluster.actor_cpus), ("GPU", cluster.actor_gpus)):
        total, needed = sum(node["Resources"].get(kind, 0) for node in steady), round(actors * claim, 4)
        # Actors are meant for spot nodes, if there are any; and if they cannot fit, for nodes still to come.
        elsewhere = len(steady) < len(nodes) or total < needed
        spare[kind] = max(min(total, round(free.get(kind, 0) - needed * (not elsewhere), 4)), 0)
    return spare


def _group(count: int, claim: dict[str, float]) -> Any:
    """As many bundles as can be had, which may be fewer than the totals suggest; None for under two."""
    while count > 1:
        group = placement_group([claim] * count, "PACK", bundle_label_selector=[_NOT_SPOT] * count)
        if group.wait(_PATIENCE):
            return group
        remove_placement_group(group)
        count = count * 3 // 4
    return None


def check_gpus(plan: Plan, actors: int) -> None:
    """Refuse learners that an embedded Ray can never place."""
    remote = [agent for agent in plan.agents if agent.is_remote(plan.config)]
    if not (sharing := [agent.name for agent in remote if _gpus(plan, agent)]):
        return
    share, found = plan.config.cluster.learner_gpus, ray.cluster_resources().get("GPU", 0)
    needed = math.ceil(len(sharing) / math.floor(1 / share))  # no share spans two GPUs
    if needed <= found:
        playing = actors * plan.config.cluster.actor_gpus
        if round(playing + share * len(sharing), 4) > found:
            raise UserError(
                f"the actors need {playing:g} GPUs and the learners {share * len(sharing):g}, and this "
                f"machine has {found:g}. Lower `actors`, cluster.actor_gpus or cluster.learner_gpus"
            )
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
