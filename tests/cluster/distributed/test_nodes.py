"""Training on a real head and further nodes, which come and go."""

import os
import signal
from importlib.metadata import version

import pytest

from tests.support.ray_cluster import SPOT_LABEL, RayCluster
from tests.support.trials import hook, undisturbed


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


@pytest.mark.oldest_ray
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
def test_a_driver_with_another_ray_is_told_both_versions(trial, cluster):
    other = hook(trial.folder, "import ray; ray.__version__ = '2.1.0'")
    trial.start("actors=1", cluster=cluster, env=other).finish(2)
    assert f"Ray: {version('ray')}" in trial.stderr and "Ray: 2.1.0" in trial.stderr
    assert "Traceback" not in trial.stderr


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
@pytest.mark.parametrize("fate", [pytest.param("kill", marks=pytest.mark.fault), "freeze"])
def test_a_node_is_lost(trial, cluster, fate):
    node = cluster.add_node()
    trial.hold("actors=2", actors=2, cluster=cluster)
    getattr(node, fate)()
    trial.until(lambda: "an actor was lost" in trial.stderr)  # or the other would just take over its jobs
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


EXPLOITED = ("agents.hunter={role: main_exploiter, timeout: 240}",)
WITNESS = """
import os, pathlib
from learners.values.q_learning import QLearning, QSettings

class WitnessSettings(QSettings):
    device: str = "auto"

class Witness(QLearning):
    Settings = WitnessSettings

    def update(self, batches, round):
        mark = pathlib.Path({folder!r}, f"learner-{{os.getpid()}}")
        mark.write_text(os.environ.get("CUDA_VISIBLE_DEVICES", ""))
        return super().update(batches, round)
"""


def witnessed(trial):
    """Settings for learners in actors of their own, which each leave their process id and their GPU."""
    (trial.folder / "witness.py").write_text(WITNESS.format(folder=str(trial.folder)))
    return *EXPLOITED, "learner=witness.py:Witness", "actors=1", "cluster.learner_actors=true"


@pytest.mark.slow
@pytest.mark.fault
def test_learners_in_actors_give_the_same_members_even_if_one_is_killed(trial, cluster):
    trial.hold(*witnessed(trial), cluster=cluster)
    learners = [int(mark.name.removeprefix("learner-")) for mark in trial.folder.glob("learner-*")]
    assert len(learners) == 2 and not {trial.process.pid, *trial.obeying()} & set(learners)
    os.kill(learners[0], signal.SIGKILL)
    assert trial.release().finish().hashes() == undisturbed(*EXPLOITED)
    assert "was lost; redoing the generation" in trial.stderr


@pytest.mark.slow
def test_learners_stay_off_spot_nodes_even_for_a_gpu(trial, cluster):
    cluster.add_node(cpus=2, gpus=2, labels=SPOT_LABEL)
    settings = witnessed(trial)
    trial.start(*settings, "cluster.learner_gpus=1", "cluster.start_timeout=20s", cluster=cluster).finish(2)
    assert "never uses a spot node" in trial.stderr
    trial.hold(*settings, cluster=cluster)
    learners = {int(mark.name.removeprefix("learner-")) for mark in trial.folder.glob("learner-*")}
    assert len(learners) == 2 and learners <= {process.pid for process in cluster.head.processes()}
    trial.release().finish()


@pytest.mark.slow
def test_each_learner_is_given_a_gpu_or_the_lack_is_named(trial, cluster):
    settings = *witnessed(trial), "cluster.learner_gpus=1"
    trial.start(*settings, "cluster.start_timeout=8s", cluster=cluster).finish(2)
    assert "it needs 1 GPUs, and 0 are unclaimed" in trial.stderr
    cluster.add_node(cpus=0, gpus=2)
    trial.train(*settings, cluster=cluster)
    assert sorted(mark.read_text() for mark in trial.folder.glob("learner-*")) == ["0", "1"]


def with_gpus(visible):
    """An embedded Ray then schedules by that many GPUs, whatever the machine has."""
    return {"CUDA_VISIBLE_DEVICES": ",".join(visible), "RAY_OVERRIDE_RESOURCES": f'{{"GPU": {len(visible)}}}'}


@pytest.mark.slow
@pytest.mark.parametrize(("share", "seen"), [(1, ["5", "7"]), (0, ["5,7", "5,7"])])
def test_an_embedded_ray_hands_out_the_gpus_that_the_driver_may_see(trial, share, seen):
    trial.train(*witnessed(trial), f"cluster.learner_gpus={share}", env=with_gpus("57"))
    assert sorted(mark.read_text() for mark in trial.folder.glob("learner-*")) == seen
    assert trial.hashes() == undisturbed(*EXPLOITED)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, "has 0 with CUDA_VISIBLE_DEVICES=''. Set cluster.learner_gpus=0"),
        (with_gpus("57"), "has 2 with CUDA_VISIBLE_DEVICES='5,7'. Share them with cluster.learner_gpus=0.5"),
    ],
)
def test_too_few_gpus_here_are_refused_without_waiting(trial, env, message):
    third = "agents.scout={role: main_exploiter}"  # three times 0.6 is under 2, but no two share a GPU
    settings = *witnessed(trial), third, "cluster.learner_gpus=0.6", "cluster.start_timeout=1d"
    trial.start(*settings, env=env).finish(2)
    assert "needs 3 GPUs for main, hunter, scout" in trial.stderr and message in trial.stderr


@pytest.mark.slow
def test_a_gpu_that_torch_cannot_use_is_named(trial):
    learner = "learner=ppo", "learner.device=cuda", "cluster.learner_actors=true", "cluster.learner_gpus=1"
    trial.start(*learner, "game=kuhn_poker", "actors=1", env=with_gpus(["99"])).finish(2)
    assert "cannot run in its actor: device: torch" in trial.stderr and "Traceback" not in trial.stderr
