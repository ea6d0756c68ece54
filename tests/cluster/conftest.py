from contextlib import closing

import pytest

from tests.support.ray_cluster import RayCluster
from tests.support.trials import Trial


@pytest.fixture(scope="module")
def two_nodes():
    """The head has no CPU to offer, so every job crosses to the second node."""
    with RayCluster(cpus=0) as cluster:
        cluster.add_node()
        yield cluster


@pytest.fixture
def trial(request, tmp_path):
    on_two_nodes = getattr(request, "param", None) == "two nodes"
    cluster = request.getfixturevalue("two_nodes") if on_two_nodes else None
    with closing(Trial(tmp_path / "with a space", cluster)) as trial:
        yield trial
