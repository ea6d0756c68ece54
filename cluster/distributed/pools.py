"""Chooses where jobs and learners run: in this process, on an embedded Ray, or on an existing cluster."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from actors.rollouts.jobs import LocalPool, Pool
from cluster.distributed.runtime import cores, ray_runtime
from cluster.training.host import OpenHost
from configs.plan import Plan
from configs.run_config import ClusterSettings, actor_range
from games.errors import UserError
from games.game import Game

log = logging.getLogger("selfplay")


def check_actors(actors: int | str, address: str | None) -> None:
    """Refuse, before any work, a number of actors that cannot be had."""
    fewest, _ = actor_range(actors)
    if address is None and fewest > 4 * cores():
        raise UserError(
            f"actors={actors} is too many for this machine's {cores()} cores; "
            "lower it, or give the --address of a cluster"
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
    check_actors(actors, address)
    fewest, most = actor_range(actors)
    if most == 0:
        yield LocalPool(game)
        return
    if address is None:
        most = max(fewest, min(most, cores()))
    log.info("starting %s actor%s", actors, "s" * (actors != 1))
    settings = settings or ClusterSettings()
    with ray_runtime(address, most, gpus=settings.learner_gpus > 0):
        from cluster.distributed.ray_pool import RayPool

        with closing(RayPool(game, node_budget, most, settings)) as pool:
            pool.wait_for(fewest)
            yield pool


def learner_hosts(plan: Plan, address: str | None = None) -> OpenHost | None:
    """Ray actors for the learners, if the settings ask for them. It needs an open pool's connection."""
    if not plan.config.cluster.learner_actors:
        return None
    from cluster.distributed.ray_host import RayHost, check_gpus

    if address is None:  # a cluster may yet grow
        check_gpus(plan)
    return lambda agent: closing(RayHost(plan, agent))
