"""`lag`, `league.rating_lag` and `learner.shards` together on real Ray, where things go wrong."""

import os
import signal

import pytest

from tests.support import processes
from tests.support.ray_cluster import SPOT_LABEL, RayCluster
from tests.support.trials import OVERLAPPING, undisturbed
from tests.support.waiting import until

LAGS = "lag=2", "league.rating_lag=1"
LARGE_RECORDS = "games_per_job=3000", "generations=4", "jobs=2", *LAGS
GATED = """
import pathlib, time
from learners.values.q_learning import QLearning

class Gated(QLearning):
    def update(self, batches, round):
        if round.index == 3:
            (gate := pathlib.Path({folder!r}, "gate")).touch()
            while gate.exists():
                time.sleep(0.05)
        return super().update(batches, round)
"""


@pytest.mark.slow
@pytest.mark.fault
def test_the_members_are_those_of_one_process_even_if_a_shard_is_killed(trial):
    trial.hold(*OVERLAPPING, "actors=2", "cluster.actor_cpus=0.5")
    shards = processes.actors(trial.process.pid, "LearnerActor")
    [serving] = [shard for shard in shards if "serve" in "".join(shard.cmdline())]
    assert len(shards) == 2 and "4 shards in 2 processes" in trial.stderr
    for shard in shards:
        hosts = {end.ip for each in shard.net_connections() for end in (each.laddr, each.raddr) if end}
        assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}
    serving.kill()
    assert trial.release().finish().hashes() == undisturbed(*OVERLAPPING)
    assert trial.stderr.count("was lost; redoing the generation") == 1
    assert trial.status()["bottleneck"] and 0 < trial.status()["busy"]["actors"] <= 1
    until(lambda: not trial.family(), 60)


@pytest.mark.slow
@pytest.mark.fault
def test_a_hung_actors_jobs_are_run_elsewhere_long_before_it_counts_as_hung(trial):
    trial.order("hang once")
    assert trial.train("actors=2", "cluster.job_timeout=1d").hashes() == undisturbed()
    assert len(trial.obeying()) == 1 and trial.status()["redone_jobs"] == 0


@pytest.mark.slow
def test_0_2_and_12_actors_and_shards_in_1_and_4_processes_give_the_same_members(trial):
    with RayCluster(cpus=2) as cluster:
        for actors, cpus, spread in (2, 0, "1 process,"), (12, 14, "4 processes"):
            if cpus:
                cluster.add_node(cpus)
                trial.run.store.root.rename(trial.folder / "earlier")
            trial.train(*OVERLAPPING, f"actors={actors}", "cluster.start_timeout=5m", cluster=cluster)
            assert f"4 shards in {spread}" in trial.stderr
            assert trial.hashes() == undisturbed(*OVERLAPPING)
            assert {record.actors for record in trial.run.generations()} == {actors}


@pytest.mark.slow
def test_shards_go_on_in_fewer_processes_when_their_node_is_lost(trial):
    with RayCluster(cpus=2) as cluster:
        node = cluster.add_node(cpus=2)
        cluster.add_node(cpus=2, labels=SPOT_LABEL)
        trial.hold(*OVERLAPPING, "actors=1:9", cluster=cluster)
        assert [len(each.actors("LearnerActor")) for each in cluster.nodes] == [2, 2, 0]
        node.kill()
        assert trial.release().finish().hashes() == undisturbed(*OVERLAPPING)


@pytest.mark.slow
@pytest.mark.parametrize("remote", [False, True])
def test_finished_games_that_are_lost_with_their_node_are_played_again(trial, remote):
    (trial.folder / "gated.py").write_text(GATED.format(folder=str(trial.folder)))
    learner = "learner=gated.py:Gated", f"cluster.learner_actors={remote}"
    with RayCluster(cpus=0) as cluster:
        node = cluster.add_node(labels=SPOT_LABEL)
        trial.start(*LARGE_RECORDS, *learner, "actors=1", cluster=cluster)
        trial.until((gate := trial.folder / "gate").exists)
        [actor] = node.actors()
        until(lambda: actor.cpu_percent(1) < 5)  # it has played the rounds in flight
        node.kill()
        cluster.add_node(labels=SPOT_LABEL)
        gate.unlink()
        assert trial.finish().hashes() == undisturbed(*LARGE_RECORDS)
    assert "finished games were lost with their node" in trial.stderr


@pytest.mark.slow
def test_a_signal_stops_a_run_while_it_is_rating(trial):
    trial.hold(*LAGS, "actors=1")
    os.killpg(trial.process.pid, signal.SIGINT)
    assert "Traceback" not in trial.finish(130).stderr
    assert trial.release().train(*LAGS).hashes() == undisturbed(*LAGS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gpus", "message"),
    [
        (0, "cluster.actor_gpus=0.5 needs 1 GPU for actors=2, and this machine has 0"),
        (1, "cluster.actor_gpus is set, but on a worker torch"),
    ],
)
def test_actors_that_cannot_have_their_gpu_say_why(trial, gpus, message):
    env = {"CUDA_VISIBLE_DEVICES": "99" * gpus, "RAY_OVERRIDE_RESOURCES": f'{{"GPU": {gpus}}}'}
    trial.start("actors=2", "cluster.actor_gpus=0.5", env=env).finish(2)
    assert message in trial.stderr and "Traceback" not in trial.stderr


@pytest.mark.slow
def test_n_tuples_that_are_sent_as_patches_train_the_same_members(trial):
    tuples = "game=2048", "learner=td", "learner.function=ntuples", "learner.tuples=[[0,1,2,3,4]]"  # 4 MB
    settings = *tuples, "league.baselines=null", "games_per_job=2", "generations=3"
    with RayCluster(cpus=2) as cluster:
        assert trial.train(*settings, "actors=2", cluster=cluster).hashes() == undisturbed(*settings)
