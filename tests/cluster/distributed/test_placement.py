"""How many processes shards get, with Ray's account of the cluster made up."""

from types import SimpleNamespace

import pytest

from cluster.distributed.learning import placement
from cluster.distributed.pools import check_actors
from configs.plan import read_plan
from games.errors import UserError
from tests.support.ray_cluster import SPOT_LABEL

GPUS = "cluster.learner_gpus=1", "cluster.learner_actors=true", "agents.b={role: main, learner.shards: 1}"


@pytest.mark.parametrize(
    ("steady", "spot", "free", "actors", "more", "processes"),
    [
        (48, 0, 48, 32, (), 16),
        (48, 0, 48, 40, (), 8),
        (48, 0, 30, 40, (), 0),  # the actors will need all that comes free
        (8, 0, 8, 16, (), 8),  # the actors' nodes are still to come
        (8, 8, 16, 16, (), 8),
        (0, 64, 64, 16, (), 0),
        (48, 0, 48, 8, GPUS, 3),  # of four GPUs, one is the other learner's
    ],
)
def test_shards_take_what_the_others_can_spare(monkeypatch, steady, spot, free, actors, more, processes):
    nodes = [{"Alive": True, "Labels": {}, "Resources": {"CPU": steady, "GPU": 4}}]
    nodes += [{"Alive": True, "Labels": SPOT_LABEL, "Resources": {"CPU": spot}}] * bool(spot)
    ray = SimpleNamespace(nodes=lambda: nodes, available_resources=lambda: {"CPU": free, "GPU": 4})
    asked = []
    monkeypatch.setattr(placement, "ray", ray)
    monkeypatch.setattr(placement, "_group", lambda count, claim: asked.append(count))
    plan = read_plan(None, ["learner=ppo", "learner.shards=16", f"actors={actors}", *more])
    with placement.reserve(plan, plan.agents, actors):
        assert asked == [processes]


def test_more_actors_than_this_machine_has_memory_for_are_refused(monkeypatch):
    monkeypatch.setattr("cluster.distributed.pools.machine_memory", lambda: 16 * 10**9)
    check_actors(100, None, 0.01)
    with pytest.raises(UserError, match=r"actors=300 needs at least 30\.0 GB of memory, .* has 16\.0 GB"):
        check_actors(300, None, 0.01)
