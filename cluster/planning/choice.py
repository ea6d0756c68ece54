"""Chooses the settings that finish a run soonest on so many CPUs, and change its learning least."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

from cluster.planning.costs import AgentCosts, Costs
from cluster.planning.projection import AgentLayout, Layout, Projection, project, update_seconds
from configs.agents import MAIN
from games.errors import UserError

IN_FLIGHT = 0.05  # the largest share of a run's games, unless its own settings have more
_TOLERANCE = 1.03  # a smaller gain in speed is not worth a change, or more CPUs
_SPARE = 1.25  # so many times the CPUs may be spent to change the learning less
_LAGS = 1, 2, 3, 4, 6, 8, 12, 16
_MORE_ROUNDS = 1, 2, 4  # never fewer, which would mean fewer steps of improvement


def setting_key(agent: str, key: str) -> str:
    return key if agent == MAIN else f"agents.{agent}.{key}"


def choose(costs: Costs, given: Layout, cpus: int, kept: Collection[str] = ()) -> tuple[Layout, Projection]:
    """Each agent's games in a generation stay as `given`, and so do the settings whose keys are `kept`."""
    as_given = project(costs, replace(given, actors=max(given.actors, 1)))
    found = []
    for layout in _layouts(costs, given, cpus, kept):
        use = project(costs, layout, cpus)
        if use.games_in_flight <= max(IN_FLIGHT * use.games, as_given.games_in_flight):
            found.append((layout, use))
    if not found:
        raise UserError(
            f"--cpus {cpus} is too few for the actors and shards that are set, which need a CPU each; "
            "raise it, or lower them"
        )
    best = min(_quick_and_small(costs, found, cpus), key=lambda layout: _changes(layout, given))
    return (best, project(costs, best, cpus)) if "actors" in kept else _fewest_actors(costs, best, cpus)


def _quick_and_small(costs: Costs, found: list[tuple[Layout, Projection]], cpus: int) -> list[Layout]:
    """Of those that are about as quick as any, the ones that need about as few CPUs as any."""
    limit = _TOLERANCE * min(_pace(use) for _, use in found)
    needs = []
    for layout, use in found:
        if _pace(use) <= limit:
            busy = math.ceil(_TOLERANCE**2 * use.busy.get("actors", 0) * layout.actors)
            fewer = replace(layout, actors=min(max(busy, 1), layout.actors))
            enough = fewer if _pace(project(costs, fewer, cpus)) <= limit else layout
            needs.append((layout, 1 + enough.actors + layout.learner_cpus))
    most = math.ceil(_SPARE * min(count for _, count in needs))
    return [layout for layout, count in needs if count <= most]


def _fewest_actors(costs: Costs, layout: Layout, cpus: int) -> tuple[Layout, Projection]:
    room = _actors(layout, cpus)
    full = project(costs, replace(layout, actors=room[-1]), cpus)
    fed = max(full.jobs_in_flight, costs.rating[layout.rating_lag].jobs)
    pools = [replace(layout, actors=count) for count in room if count <= fed]
    uses = [project(costs, pool, cpus) for pool in pools]
    limit = math.sqrt(_TOLERANCE) * min(map(_pace, uses))
    best, use = next(pair for pair in zip(pools, uses, strict=True) if _pace(pair[1]) <= limit)
    # Just enough actors are nearly always busy. What limits the run shows once it has all that fit.
    return best, use._replace(bottleneck=full.bottleneck)


def _pace(use: Projection) -> float:
    """Seconds a game; a run with a `time` always takes as long."""
    return use.seconds / use.games if use.games else use.generation_seconds


def _changes(layout: Layout, given: Layout) -> tuple[float, ...]:
    """Those that matter most to learning come first."""
    pairs = [(agent, given.agents[name]) for name, agent in layout.agents.items()]
    return (
        layout.rounds,
        0 if layout.lag == given.lag else 1 + (layout.lag or 0),
        layout.rating_lag != given.rating_lag,
        sum(abs(math.log(new.jobs / old.jobs)) for new, old in pairs),
        sum(new.shards for new, _ in pairs),
    )


def _actors(layout: Layout, cpus: int) -> range:
    """The counts that fit beside its shards. Only a run with every learner in the driver can have none."""
    apart = replace(layout, actors=1).learner_cpus
    return range(1 if apart else 0, cpus - apart + 1)


def _layouts(costs: Costs, given: Layout, cpus: int, kept: Collection[str]) -> Iterator[Layout]:
    lags = [] if "lag" in kept or not all(own.lag for own in costs.agents.values()) else _LAGS
    rating_lags = [given.rating_lag] if "league.rating_lag" in kept else [0, 1]
    for factor in [1] if "rounds" in kept else _MORE_ROUNDS:
        games = {name: agent.games // factor for name, agent in given.agents.items()}
        if any(agent.games % factor for agent in given.agents.values()):
            continue
        jobs = [_jobs(name, costs.agents[name], given, games[name], cpus, kept) for name in games]
        shards = [_shards(name, costs.agents[name], given, games[name], cpus, kept) for name in games]
        unchanged = [tuple(agent.jobs for agent in given.agents.values())] * (factor == 1)
        for counts, parts in product({*unchanged, *_balanced(jobs)}, _balanced(shards)):
            each = zip(games, counts, parts, strict=True)
            agents = {name: AgentLayout(count, games[name] // count, part) for name, count, part in each}
            layout = replace(given, agents=agents, rounds=given.rounds * factor)
            if not (room := _actors(layout, cpus)):
                continue
            pools = [given.actors] if "actors" in kept else sorted({room[0], room[-1]})
            for lag, rating_lag, actors in product([given.lag, *lags], rating_lags, pools):
                if (lag or 0) <= layout.rounds and (actors in room or not actors):
                    yield replace(layout, actors=actors, lag=lag, rating_lag=rating_lag)


def _jobs(
    name: str, costs: AgentCosts, given: Layout, games: int, cpus: int, kept: Collection[str]
) -> dict[int, float]:
    """By each number of jobs that a round of so many games may have: the seconds of one."""
    own = given.agents[name]
    return {
        jobs: costs.job.at(games // jobs) if costs.job else 0.0
        for jobs in range(1, min(games, max(cpus, own.jobs)) + 1)
        if not games % jobs
        and (jobs == own.jobs or (costs.job and setting_key(name, "jobs") not in kept))
        and (games // jobs == own.games_per_job or setting_key(name, "games_per_job") not in kept)
        and games // jobs <= own.games_per_job  # a job has one opponent, so larger ones would meet fewer
    }


def _shards(
    name: str, costs: AgentCosts, given: Layout, games: int, cpus: int, kept: Collection[str]
) -> dict[int, float]:
    """By each number of shards that is clearly quicker than any fewer: the seconds of an update."""
    fixed = setting_key(name, "learner.shards") in kept
    options: dict[int, float] = {}
    for shards in [given.agents[name].shards] if fixed else range(1, min(costs.most_shards, cpus, 1024) + 1):
        seconds = update_seconds(costs, games, shards)
        if seconds * _TOLERANCE < min(options.values(), default=math.inf):
            options[shards] = seconds
    return options


def _balanced(options: list[dict[int, float]]) -> list[tuple[int, ...]]:
    """A count for each agent. Rounds wait for all agents, so each takes its least that meets one deadline."""
    deadlines = sorted({seconds for own in options for seconds in own.values()}) if all(options) else []
    picks = (
        tuple(next((count for count, seconds in own.items() if seconds <= due), max(own)) for own in options)
        for due in deadlines
    )
    return list(dict.fromkeys(picks))
