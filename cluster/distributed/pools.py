"""Chooses where jobs and learners run: in this process, on an embedded Ray, or on an existing cluster."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

from rich.filesize import decimal

from actors.rollouts.jobs import LocalPool, Pool
from cluster.distributed.runtime import cores, ray_runtime
from cluster.training.host import OpenHost
from configs.memory import machine_memory
from configs.plan import Plan
from configs.run_config import ClusterSettings, actor_range
from games.errors import UserError
from games.game import Game

log = logging.getLogger("selfplay")

_ACTOR_BYTES = 100_000_000  # with no game and no torch


def check_actors(actors: int | str, address: str | None, actor_cpus: float = 1) -> None:
    """Refuse, before any work, a number of actors that cannot be had."""
    fewest, _ = actor_range(actors)
    if address is None and fewest * actor_cpus > 4 * cores():
        raise UserError(
            f"actors={actors} is too many for this machine's {cores()} cores; "
            "lower it, or give the --address of a cluster"
        )
    if address is None and fewest * _ACTOR_BYTES > machine_memory():
        raise UserError(
            f"actors={actors} needs at least {decimal(fewest * _ACTOR_BYTES)} of memory, and this machine "
            f"has {decimal(machine_memory())}; lower it, or give the --address of a cluster"
        )
    if address is not None and fewest == 0:
        raise UserError("actors=0 plays in this process, so --address would go unused; drop one of them")


@contextmanager
def open_pool(
    game: Game,
    node_budget: int | None,
    actors: int | str,
    address: str | None,
    settings: ClusterSettings | None = None,
) -> Iterator[Pool]:
    settings = settings or ClusterSettings()
    check_actors(actors, address, settings.actor_cpus)
    fewest, most = _actors(actors, address, settings)
    if most == 0:
        yield LocalPool(game)
        return
    log.info("starting %s actor%s", actors, "s" * (actors != 1))
    with ray_runtime(address, _cpus(most, settings), _uses_gpus(settings)):
        from cluster.distributed.playing.ray_pool import RayPool
        from cluster.distributed.playing.workers import check_gpus

        if address is None:  # a cluster may yet grow
            check_gpus(fewest, settings)
        with closing(RayPool(game, node_budget, most, settings, remote=address is not None)) as pool:
            pool.wait_for(fewest)
            yield pool


@contextmanager
def learner_hosts(plan: Plan, address: str | None = None) -> Iterator[OpenHost | None]:
    """Ray actors for the learners that are to have them. Open the pool inside, which takes the CPUs left."""
    config = plan.config
    if not (agents := [agent for agent in plan.agents if agent.is_remote(config)]):
        yield None
        return
    fewest, most = _actors(config.actors, address, config.cluster)
    with runtime_for([plan], address):
        from cluster.distributed.learning.placement import check_gpus, reserve
        from cluster.distributed.learning.processes import Processes
        from cluster.distributed.learning.ray_host import RayHost

        if address is None:
            check_gpus(plan, fewest)
        with reserve(plan, agents, fewest if address else most) as places:
            yield lambda agent: closing(RayHost(Processes(plan, agent.name, places[agent.name])))


def runtime_for(plans: Sequence[Plan], address: str | None) -> AbstractContextManager[None]:
    """Ray, if any of these runs needs it. An embedded one has room for each of them in turn."""
    needs = [
        _cpus(_actors(plan.config.actors, address, plan.config.cluster)[1], plan.config.cluster)
        + sum(min(agent.shards, cores()) for agent in plan.agents if agent.shards > 1)
        for plan in plans
        if plan.config.actors != 0
    ]
    gpus = any(_uses_gpus(plan.config.cluster) for plan in plans)
    return ray_runtime(address, max(needs), gpus) if needs else nullcontext()


def _actors(actors: int | str, address: str | None, settings: ClusterSettings) -> tuple[int, int]:
    """The fewest and the most. On this machine, an elastic pool stops at its cores."""
    fewest, most = actor_range(actors)
    return fewest, most if address else max(fewest, min(most, int(cores() / settings.actor_cpus)))


def _cpus(actors: int, settings: ClusterSettings) -> int:
    return math.ceil(round(actors * settings.actor_cpus, 4))


def _uses_gpus(settings: ClusterSettings) -> bool:
    return settings.learner_gpus > 0 or settings.actor_gpus > 0
