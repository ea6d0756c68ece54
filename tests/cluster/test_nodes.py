"""Training on a real head and further nodes, which come and go."""

import os
import signal

import pytest

from tests.support.ray_cluster import RayCluster
from tests.support.trials import undisturbed


@pytest.fixture(scope="module")
def cluster():
    """A head with one CPU. Tests add the nodes that they need."""
    with RayCluster(cpus=1) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def only_the_head_stays(cluster):
    yield
    for node in cluster.nodes[1:]:
        node.kill()


def assert_unharmed(trial, redone):
    """The same members from the same number of games, though jobs were lost."""
    assert trial.finish().hashes() == undisturbed()
    last = trial.run.generations()[-1]
    assert last.games == last.generation * 3 * 4 * 10
    assert (last.redone_jobs > 0) == redone
    assert "raylet" not in trial.stdout + trial.stderr


def test_an_existing_cluster_gives_the_same_members_even_if_an_actor_is_killed(trial, cluster):
    (trial.folder / "games.py").write_text("raise SystemExit('shadowed')")
    (actor,) = trial.hold("actors=1", cluster=cluster).obeying()
    assert trial.status()["actors"] == 1
    os.kill(actor, signal.SIGKILL)
    assert_unharmed(trial.release(), redone=True)
    assert "an actor was lost" in trial.stderr


def test_a_game_that_raises_in_an_actor_gives_one_message(trial, cluster):
    trial.order("raise")
    trial.start("actors=1", cluster=cluster).finish(2)
    assert trial.stderr.count("ZeroDivisionError: no stones left to share") == 1
    assert 'File "nim.py"' in trial.stderr
    assert "ray" not in trial.stderr.partition("error: ")[2].lower()
    moves = trial.stderr.rpartition("Moves: ")[2].split(",")
    assert 6 <= sum(int(move) + 1 for move in moves) <= 9  # it raises as the last stones are taken
    assert len(trial.obeying()) == 1
    assert (trial.status()["state"], trial.run.count()) == ("failed", 2)


@pytest.mark.slow
def test_actors_that_do_not_fit_are_refused(trial, cluster):
    trial.start("actors=30", "cluster.start_timeout=3s", cluster=cluster).finish(2)
    assert "actors=30 needs a CPU for each, and the cluster has 1" in trial.stderr


@pytest.mark.slow
def test_a_hung_actor_is_replaced(trial, cluster):
    trial.order("hang once")
    assert_unharmed(trial.start("actors=1", "cluster.job_timeout=8s", cluster=cluster), redone=True)
    assert "an actor was silent" in trial.stderr


@pytest.mark.slow
def test_a_job_that_kills_every_actor_is_given_up(trial, cluster):
    trial.order("crash")
    trial.start("actors=1", cluster=cluster).finish(2)
    assert "one job has taken 4 actors with it" in trial.stderr
    assert len(trial.obeying()) == 4


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["kill", "freeze"])
def test_a_node_is_lost(trial, cluster, fate):
    node = cluster.add_node()
    trial.hold("actors=2", actors=2, cluster=cluster)
    getattr(node, fate)()
    assert_unharmed(trial.release(), redone=True)
    assert trial.run.generations()[-1].actors == 1


@pytest.mark.slow
def test_a_job_is_not_blamed_for_the_idle_actors_that_died_with_its_own(trial, cluster):
    node, settings = cluster.add_node(cpus=6), ("jobs=1", "rounds=1", "games_per_job=40")
    trial.hold("actors=7", *settings, cluster=cluster)
    node.kill()
    for actor in cluster.head.actors():
        actor.kill()
    assert trial.release().finish().hashes() == undisturbed(*settings)


@pytest.mark.slow
def test_an_elastic_run_grows_as_a_node_joins(trial, cluster):
    trial.start("actors=1:3", "generations=99999", cluster=cluster).until(trial.run.count)
    assert trial.status()["actors"] == 1
    cluster.add_node(cpus=2)
    trial.until(lambda: trial.run.generations(trial.run.count())[0].actors == 3)
    trial.process.terminate()
    hashes = trial.finish(143).hashes()
    assert hashes == undisturbed(f"generations={len(hashes)}")


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["kill", "freeze"])
def test_the_driver_ends_with_the_head_and_can_resume(trial, fate):
    with RayCluster(cpus=1) as doomed:
        trial.hold("actors=1", cluster=doomed)
        getattr(doomed.head, fate)()
        assert trial.process.wait(300) not in (0, 2), trial.stderr  # 2 would forbid a restart
    assert trial.status()["state"] in ("failed", "killed")
    assert trial.release().train().hashes() == undisturbed()
