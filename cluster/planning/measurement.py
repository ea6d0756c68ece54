"""Times a few small rounds of each agent in this process, and scales them to the plan's."""

import math
import pickle
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from actors.players.player import Player
from actors.rollouts.jobs import Job, Request, split
from cluster.planning.costs import AgentCosts, Costs, Linear, Rating
from cluster.planning.passes import Pass, one_row_passes, row_seconds
from cluster.training.host import LocalHost
from configs.estimate import Estimate
from configs.plan import DEFAULT_GENERATIONS, AgentPlan, Plan
from learners.learner import Round, ShardSettings

_ROUND_SECONDS = 8.0  # for the largest round that is timed, shared among the agents
_GAME_SECONDS = 1.0  # a slower game is timed with fewer simulations
_GROWTH = 4  # in games, from one round to the next
_MIXED_JOBS = 10  # in a round, so that each tenth of a mix of opponents has one
_REPEATED_GAMES = 512  # enough for many steps, so that rounding their number up hardly counts


class _Trial(NamedTuple):
    """One round. Its times are in seconds."""

    games: int  # that were played
    games_per_job: float
    job: float
    learned: int  # the games in its update, repeats included
    serial: float
    passes: list[Pass]
    driver: float
    seconds: float


def measure(plan: Plan) -> Costs:
    """Rating and lower bounds are not run: their estimates are scaled as training's has to be."""
    seconds, config = _ROUND_SECONDS / len(plan.agents), plan.config
    agents = {agent.name: _measure_agent(plan, agent, seconds) for agent in plan.agents}
    measured = 0.0
    for agent in plan.agents:
        own, games = agents[agent.name], agent.jobs * agent.games_per_job
        playing = agent.jobs * own.job.at(agent.games_per_job) if own.job else 0
        measured += config.rounds * (playing + own.serial.at(games) + own.network.at(games) + own.driver)
    estimate, every = Estimate(plan, 1), config.lower_bound.every
    training, generations = estimate.training(1).seconds, config.generations or DEFAULT_GENERATIONS
    bounds = generations // every / generations * estimate.lower_bound().seconds if every else 0.0
    without, with_lag = (_rating(plan, lag, generations // 2 + 1, measured / training) for lag in (0, 1))
    return Costs(agents, (without, with_lag), bounds / training)


def _rating(plan: Plan, lag: int, generation: int, scale: float) -> Rating:
    league = plan.config.league.model_copy(update={"rating_lag": lag})
    stage = Estimate(replace(plan, config=plan.config.model_copy(update={"league": league})), 1).rating(
        generation
    )
    # Members are rated in turn. Exact matches are worked out in the driver or, with a lag, as a job each.
    sampled = math.ceil(stage.games / len(plan.agents) / league.rating_games_per_job)
    exact = 1 + lag * (len(plan.baselines) + min(league.rating_members, generation - 1))
    return Rating(scale * stage.seconds, sampled or exact)


def _measure_agent(plan: Plan, agent: AgentPlan, seconds: float) -> AgentCosts:
    takes_shards = isinstance(agent.settings, ShardSettings)
    agent = _with(agent.on_cpu(), shards=1) if takes_shards else agent.on_cpu()
    agent, job_scale = _affordable(plan, agent)
    rounds = _Rounds(plan, agent)
    trials = rounds.growing(seconds)
    row = cache(lambda network, backward: row_seconds(network, backward, rounds.samples[network]))

    def divided(passes: Sequence[Pass]) -> float:
        return sum((each.rows - 1) * row(each.network, each.backward) for each in passes)

    last, job = trials[-1], _fit([(each.games_per_job, each.job) for each in trials])
    weights = [sum(p.nbytes for p in network.module.parameters()) for network in rounds.samples]
    return AgentCosts(
        job=Linear(job.fixed * job_scale, job.per_game * job_scale) if last.games else None,
        serial=_fit([(each.learned, each.serial) for each in trials]),
        network=_fit([(each.learned, divided(each.passes)) for each in trials]),
        passes=_fit([(each.learned, len(each.passes)) for each in trials]),
        threaded=divided([each for each in last.passes if each.threaded]) / (divided(last.passes) or 1),
        weight_bytes=max(weights, default=0),
        most_shards=max((each.rows for each in last.passes), default=1) if takes_shards else 1,
        driver=min(each.driver for each in trials[-2:]),
        lag=rounds.host.learner.lag,
        games_timed=last.games,
    )


def _affordable(plan: Plan, agent: AgentPlan) -> tuple[AgentPlan, float]:
    """The agent with a search that can be timed, and how many times longer its own takes."""
    simulations = agent.learner.move_cost(plan.game, agent.settings).simulations
    if simulations <= 2 or getattr(agent.settings, "simulations", None) != simulations:
        return agent, 1.0
    rounds = _Rounds(plan, _with(agent, simulations=2))
    evaluation = min(rounds.run(1, learn=False).job for _ in range(2)) / 3  # the root has one too
    fewer = min(max(int(_GAME_SECONDS / evaluation) - 1, 2), simulations)
    return _with(agent, simulations=fewer), (simulations + 1) / (fewer + 1)


def _with(agent: AgentPlan, **settings: int) -> AgentPlan:
    return replace(agent, settings=agent.settings.model_copy(update=settings))


def _fit(points: Sequence[tuple[float, float]]) -> Linear:
    """The line through the last point and one far smaller, or else the origin. Neither part is negative."""
    x, y = points[-1]
    if not x:
        return Linear(float(np.mean([y for _, y in points])))
    far, near = ([point for point in points if point[0] * ratio <= x] for ratio in (_GROWTH**2, 3))
    x0, y0 = far[-1] if far else near[0] if near else (0, 0)
    slope = min(max((y - y0) / (x - x0), 0), y / x)
    return Linear(y - slope * x, slope)


class _Rounds:
    """A new learner, whose rounds are cut short."""

    def __init__(self, plan: Plan, agent: AgentPlan) -> None:
        self._game, self._games, self._index = plan.game, agent.jobs * agent.games_per_job, 0
        self._searches = bool(agent.learner.move_cost(plan.game, agent.settings).simulations)
        self.samples: dict[Any, Any] = {}
        self.host = LocalHost(plan.game, agent)
        self.host.begin((plan.config.seed,), None)
        self._opponents = _opponents(plan, agent, self.host.policy().freeze().to_player())

    def growing(self, seconds: float) -> list[_Trial]:
        """Up to a whole round, or until the next would take longer than this."""
        for _ in range(2):  # first calls compile kernels, and some learners alternate two kinds of round
            if self.run(1).games and self._searches:
                break
        size, whole = 1, math.ceil(self._games / len(self._opponents))
        trials = [self.run(size)]
        while size < whole:
            trials.append(self.run(size := min(_GROWTH * size, whole)))
            before, last = (each.seconds for each in trials[-2:])
            if last + _GROWTH * max(last - before, 0) > seconds:
                break
        return trials

    def run(self, size: int, learn: bool = True) -> _Trial:
        """With a job of so many games for each opponent."""
        learner, began, self._index = self.host.learner, time.perf_counter(), self._index + 1
        round = Round(self._index - 1, 0, self._games, np.random.default_rng(self._index), learner.lag)
        jobs: list[list[Job]] = []
        for request in learner.requests(round):
            part = replace(
                request, games=math.ceil(request.games * size * len(self._opponents) / self._games)
            )
            opponents = (_opponent(request, drawn) for drawn in cycle(self._opponents))
            jobs.append(split(self._game, part, opponents, size, (self._index, len(jobs))))
        for player in {id(job.player): job.player for own in jobs for job in own}.values():
            pickle.dumps(player, pickle.HIGHEST_PROTOCOL)
        driver = time.perf_counter() - began
        batches = [[job.run(self._game) for job in own] for own in jobs]
        played = [batch for own in batches for batch in own]
        games, count = sum(batch.games for batch in played), max(len(played), 1)
        # A search plays too few games in this time to fill a batch, so they are learned from repeatedly.
        copies = max(min(self._games, _REPEATED_GAMES) // games, 1) if self._searches and games else 1
        with one_row_passes(self.samples) as passes:
            updating = time.perf_counter()
            if learn:
                learner.update([own * copies for own in batches], round)
            ended = time.perf_counter()
        job = sum(batch.seconds for batch in played) / count
        return _Trial(
            games, games / count, job, games * copies, ended - updating, passes, driver, ended - began
        )


def _opponent(request: Request, drawn: Player | None) -> Player:
    return request.opponent or drawn or request.player


def _opponents(plan: Plan, agent: AgentPlan, member: Player) -> list[Player | None]:
    """In proportion to the agent's mix. None is itself, and `member` stands for every other learned one."""
    mix, baselines = agent.mix, list(plan.baselines.values())
    if plan.game.side_count == 1 or (agent.role == "main" and not mix.past + mix.nash + mix.baselines):
        return [None]
    players = [None if agent.role == "main" else member, member, *baselines]
    ends = np.cumsum([mix.self, mix.past + mix.nash, *(mix.baselines / len(baselines) for _ in baselines)])
    return [players[n] for n in ends.searchsorted((np.arange(_MIXED_JOBS) + 0.5) / _MIXED_JOBS * ends[-1])]
