"""The scheduler, driven by simulated actors and a simulated clock."""

import random
from collections import Counter

import pytest

from actors.players.player import Uniform
from actors.rollouts.jobs import Batch, Job
from actors.rollouts.recorders import RecordResults
from cluster.distributed.playing.scheduler import Actor, Call, Scheduler, Submission, Task

TICK = 0.005


class Simulation:
    def __init__(self, paces):
        """An actor takes its pace, in seconds, for a game."""
        self.scheduler, self.now, self.paces = Scheduler(), 0.0, {}
        self.calls, self.runs, self.costs = [], Counter(), {}
        for pace in paces:
            self.add(pace)

    def add(self, pace):
        self.paces[actor := Actor()] = pace
        self.scheduler.add_actor(actor)

    def submit(self, count):
        submission, player = Submission(), Uniform()
        tasks = [Task(Job(player, player, 1, RecordResults(), (0,), (n,)), submission) for n in range(count)]
        self.scheduler.submit(submission, tasks)
        return tasks

    def tick(self):
        for _, call in self.scheduler.calls(self.now):
            self.calls.append(call)
        self.now += TICK
        for actor, pace in self.paces.items():
            call = actor.calls[0] if actor.calls else Call([])
            jobs = [task.job for task in call.tasks]
            batches = [Batch(job.seed, 1, 1, 0, pace * self.costs.get(job.opponent, 1)) for job in jobs]
            if jobs and self.now >= actor.last_seen + sum(batch.seconds for batch in batches):
                batches = [] if call.probing else batches
                self.runs.update(call.tasks[: len(batches)])
                self.scheduler.finish(actor, call, batches, self.now)
                if call.probing:
                    self.scheduler.assign(actor, Call(call.tasks), self.now)

    def wait(self, tasks, meanwhile=lambda: None):
        """The seconds that it took."""
        began = self.now
        while tasks[0].submission.unfinished:
            self.scheduler.hasten(tasks[0].submission)
            self.scheduler.back_up(tasks, self.now)
            meanwhile()
            self.tick()
            assert self.now < began + 200
        assert [task.batch.record for task in tasks] == [task.job.seed for task in tasks]
        return self.now - began

    def warmed(self, count):
        self.wait(self.submit(count))
        self.calls.clear()
        return self


def test_short_jobs_share_calls_evenly_and_long_ones_do_not():
    short, long = Simulation([0.002] * 2).warmed(2), Simulation([0.5] * 2).warmed(2)
    for simulation in (short, long):
        simulation.wait(simulation.submit(12))
    assert [len(call.tasks) for call in short.calls] == [6, 6]
    assert [len(call.tasks) for call in long.calls] == [1] * 12


def test_equal_actors_run_nothing_twice_and_never_idle():
    simulation = Simulation([1.0] * 8)
    assert simulation.wait(simulation.submit(40)) == pytest.approx(5, abs=0.1)
    assert set(simulation.runs.values()) == {1}


@pytest.mark.parametrize("pace", [20.0, float("inf")])
def test_a_slow_or_hung_actor_holds_a_round_up_for_about_three_jobs(pace):
    simulation = Simulation([1.0] * 7 + [pace])
    assert 3 <= simulation.wait(simulation.submit(8)) <= 3.2
    assert simulation.wait(simulation.submit(7)) <= 1.1


def test_a_costly_opponent_of_a_usual_class_does_not_make_its_actor_late():
    simulation, submission = Simulation([0.1] * 2), Submission()
    simulation.warmed(8)
    player, deep = Uniform(), Uniform()
    simulation.costs[deep] = 20
    opponents = [deep] * 4 + [player] * 4
    tasks = [
        Task(Job(player, each, 1, RecordResults(), (0,), (n,)), submission)
        for n, each in enumerate(opponents)
    ]
    simulation.scheduler.submit(submission, tasks)
    assert simulation.wait(tasks) < 4.5 and set(simulation.runs.values()) == {1}


def test_a_hung_job_with_none_like_it_is_given_to_an_idle_actor():
    simulation = Simulation([1.0, 1.0]).warmed(2)
    tasks = simulation.submit(1)
    simulation.tick()
    simulation.paces[tasks[0].actor] = float("inf")
    assert simulation.wait(tasks) <= 3.2


def test_what_is_waited_for_goes_first_and_what_is_cancelled_never():
    simulation = Simulation([1.0] * 2)
    dropped, ahead, urgent = (simulation.submit(count) for count in (4, 20, 2))
    dropped[0].submission.cancelled = True
    assert simulation.wait(urgent) <= 1.1
    simulation.wait(ahead)
    assert not simulation.runs.keys() & set(dropped)


@pytest.mark.parametrize("seed", range(20))
def test_every_job_gets_its_own_batch_as_actors_come_go_and_lag(seed):
    rng = random.Random(seed)
    paces = [0.003, 0.003, 0.02, 0.4]
    simulation = Simulation(rng.choices(paces, k=rng.randint(1, 6)))

    def disturb():
        if rng.random() < 0.02:
            del simulation.paces[actor := rng.choice(list(simulation.paces))]
            for task in simulation.scheduler.remove_actor(actor):
                task.failures += rng.random() < 0.5
            simulation.add(rng.choice(paces))

    rounds = [simulation.submit(rng.randint(1, 30)) for _ in range(3)]
    for _ in range(12):
        simulation.wait(rounds.pop(rng.randrange(3)), disturb)
        rounds.append(simulation.submit(rng.randint(1, 30)))
