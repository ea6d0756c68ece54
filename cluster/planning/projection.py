"""The use that given settings should make of a cluster, from what the run's parts cost.

A round takes as long as the slowest of four things: the actors, the driver, a learner in processes of its
own, and the trip of a round from its request to its update, which `lag + 1` rounds make at once.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from cluster.planning.costs import AgentCosts, Costs
from configs.plan import Plan
from configs.run_config import actor_range

# Assumed, since they cannot be measured without a cluster.
CALL_SECONDS, FURTHER_JOB_SECONDS = 1.2e-3, 1e-4  # of the driver: a call, and each further job in it
PACKED_SECONDS = 0.1  # of jobs that may share a call, as the scheduler has it
MESSAGE_SECONDS, BYTES_PER_SECOND = 1e-4, 1e9  # between shards
SLOWEST_JOB = 1.5  # of a round, as a multiple of the mean


class AgentLayout(NamedTuple):
    jobs: int
    games_per_job: int
    shards: int = 1

    @property
    def games(self) -> int:
        """Of a round."""
        return self.jobs * self.games_per_job


@dataclass(frozen=True)
class Layout:
    """The settings that decide a run's speed."""

    agents: dict[str, AgentLayout]
    actors: int
    rounds: int
    lag: int | None = None
    rating_lag: int = 0
    learner_actors: bool = False
    generations: int | None = 1
    time: float | None = None

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """With the most actors that it allows."""
        config = plan.config
        return cls(
            {agent.name: AgentLayout(agent.jobs, agent.games_per_job, agent.shards) for agent in plan.agents},
            actor_range(config.actors)[1],
            config.rounds,
            config.lag,
            config.league.rating_lag,
            config.cluster.learner_actors,
            config.generations,
            config.time,
        )

    @property
    def learner_cpus(self) -> int:
        return sum(map(self.processes, self.agents.values()))

    def processes(self, agent: AgentLayout) -> int:
        """That its learner has outside the driver."""
        return agent.shards if self.actors and (agent.shards > 1 or self.learner_actors) else 0


class Projection(NamedTuple):
    busy_cpus: float
    busy: dict[str, float]  # as in a generation's record: of the actors, and of the busiest learner
    games_per_second: float
    generation_seconds: float
    seconds: float  # of the whole run
    games: float  # likewise
    games_in_flight: int
    jobs_in_flight: int
    bottleneck: str  # a key of `BOTTLENECKS`


def update_seconds(costs: AgentCosts, games: int, shards: int) -> float:
    """For a round of so many games, with a CPU for each shard."""
    if shards <= 1:
        return costs.serial.at(games) + costs.network.at(games) * (1 - costs.threaded)
    # Weights go down a binary tree and gradients come up it. Rank 0 exchanges three messages with each shard.
    tree = 2 * math.ceil(math.log2(shards)) * (MESSAGE_SECONDS + costs.weight_bytes / BYTES_PER_SECOND)
    messages = costs.passes.at(games) * (tree + 3 * (shards - 1) * MESSAGE_SECONDS)
    return costs.serial.at(games) + costs.network.at(games) / min(shards, costs.most_shards) + messages


def project(costs: Costs, layout: Layout, cpus: float = math.inf) -> Projection:
    """Each actor and each shard has a whole CPU, and all the work, the driver's included, fits in `cpus`."""
    actors = layout.actors
    lag = min(own.lag for own in costs.agents.values()) if layout.lag is None else layout.lag
    playing = longest_job = driver = learning = local = remote = 0.0  # seconds of a round
    jobs = games = 0
    for name, agent in layout.agents.items():
        own, processes = costs.agents[name], layout.processes(agent)
        update = update_seconds(own, agent.games, processes)
        local, remote = (local, max(remote, update + own.driver)) if processes else (local + update, remote)
        learning += own.serial.at(agent.games) + own.network.at(agent.games)
        driver += own.driver
        if own.job:
            job = own.job.at(agent.games_per_job)
            playing, longest_job = playing + agent.jobs * job, max(longest_job, job)
            jobs, games = jobs + agent.jobs, games + agent.games
            driver += _dispatch_seconds(agent.jobs, job, actors)
    learner = max(local, remote)
    if actors:
        last_job = (math.ceil(jobs / actors) - 1) * playing / max(jobs, 1) + SLOWEST_JOB * longest_job
        trip = last_job + driver + learner
    else:
        trip, lag = playing + driver + local, 0

    rounds, rating = layout.rounds * (1 + costs.lower_bounds), costs.rating[layout.rating_lag]
    rating_seconds = rating.seconds / max(min(actors, rating.jobs), 1)
    overlaps = bool(layout.rating_lag and actors)
    on_actors = rounds * playing + rating.seconds * (overlaps or rating.jobs > 1)
    limits = {  # seconds of a generation
        "actors": (rounds * playing + rating.seconds * overlaps) / max(actors, 1),
        "learner": rounds * remote,
        "driver": rounds * (driver + local),
        "jobs": rounds * trip / (lag + 1),
        "rating": rating_seconds * overlaps,
    }
    training = max(limits.values())
    # Without the run's `lag`, each generation starts and ends with no round in flight.
    step = max(limits["actors"], limits["learner"], limits["driver"]) / rounds
    trips, behind = divmod(layout.rounds - 1, lag + 1)
    drained = trip + max((layout.rounds - 1) * step, trips * trip + behind * step)
    filling = max(drained - training * layout.rounds / rounds, 0)
    work = rounds * (playing + driver + learning) + rating.seconds
    generation = max(training + filling * (layout.lag is None) + rating_seconds * (not overlaps), work / cpus)
    generations = min(layout.generations or math.inf, max((layout.time or math.inf) / generation, 1))
    ends = filling * (layout.lag is not None) + rating_seconds * overlaps

    # A limit takes the name of its largest part.
    limits["rating"] = rating_seconds
    if (bottleneck := max(limits, key=limits.__getitem__)) == "jobs":
        parts = {"actors": playing / max(actors, 1), "learner": learner, "driver": driver}
        largest = max(parts, key=parts.__getitem__)
        bottleneck = largest if not actors or parts[largest] > trip / 2 else "jobs"
    elif bottleneck == "driver" and local > driver:
        bottleneck = "learner"
    busy = {"actors": on_actors / actors / generation} if actors else {}
    return Projection(
        busy_cpus=work / generation,
        busy=busy | {"learners": rounds * learner / generation},
        games_per_second=layout.rounds * games / generation,
        generation_seconds=generation,
        seconds=generations * generation + ends,
        games=generations * layout.rounds * games,
        games_in_flight=games * (lag + 1),
        jobs_in_flight=jobs * (lag + 1),
        bottleneck=bottleneck,
    )


def _dispatch_seconds(jobs: int, seconds: float, actors: int) -> float:
    """The driver's, for so many jobs of this length. No call takes more than an actor's share of them."""
    if not actors:
        return 0.0
    packed = max(min(int(PACKED_SECONDS / max(seconds, 1e-9)), math.ceil(jobs / actors)), 1)
    calls = math.ceil(jobs / packed)
    return calls * CALL_SECONDS + (jobs - calls) * FURTHER_JOB_SECONDS
