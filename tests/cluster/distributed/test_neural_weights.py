"""A network learns the same weights wherever its games are played."""

from cluster.training.population import Population
from configs.plan import restore_plan
from league.storage.run import Run
from tests.support import processes
from tests.support.trials import GENERATIONS

# The game is not compiled, so actors run the network itself and are not sent a table.
PPO = "learner=ppo", "learner.network.hidden=[16]"


def as_bytes(frozen):
    return {name: (tensor.dtype, tensor.shape, tensor.tobytes()) for name, tensor in frozen.tensors.items()}


def weights(run):
    return [as_bytes(run.member(record.members[0]).frozen) for record in run.generations()]


def test_ppo_learns_the_same_weights_with_two_ray_actors_as_with_none(trial):
    trial.train(*PPO, "actors=0")
    local = Run(trial.run.store.root.rename(trial.folder / "local"))

    playing = set(trial.hold(*PPO, "actors=2", actors=2).obeying())  # each is held in the middle of a game
    assert len(playing) == 2 and playing == {actor.pid for actor in processes.actors(trial.process.pid)}
    trial.release().finish()
    assert {record.actors for record in trial.run.generations()} == {2}
    assert weights(trial.run) == weights(local)

    untrained = Population(restore_plan(local.manifest(), local.borrowed))
    untrained.restore({}, {})
    steps = [as_bytes(untrained.agents[0].freeze()), *weights(local)]
    assert steps[0] and all(len({step[name] for step in steps}) == 1 + GENERATIONS for name in steps[0])
