"""The end of a generation: freezing its members, and then rating them and committing the record."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cluster.training.agent import Agent, RngStream
from cluster.training.background import waiting
from cluster.training.context import RolloutContext
from cluster.training.lower_bound import lower_bound
from cluster.training.population import Population
from cluster.training.stopping import is_spent, reached
from cluster.training.usage import Usage
from configs.memory import has_lower_bound
from configs.plan import Plan
from league.evaluation.matches import measurable
from league.league import League, NewMember
from league.players import with_search
from league.storage.members import MemberFile
from league.storage.records import Generation, Member, Replacement
from league.storage.run import Run, States


@dataclass(frozen=True)
class Trained:
    """All that a generation's record needs from the learners, who may then go on."""

    generation: int
    members: list[tuple[Agent, NewMember]]  # the main agents' first
    files: list[MemberFile]
    states: States
    games: int
    met: dict[str, dict[str, int]]
    trials: dict[str, dict[str, float]]
    replacements: list[Replacement]
    cpu_seconds: float


def freeze(
    plan: Plan, population: Population, league: League, context: RolloutContext, number: int, cpu: float
) -> Trained:
    """Freeze the main agents, and those exploiters that are due, and replace the learners that are to be."""
    files: list[MemberFile] = []

    def new_member(agent: Agent) -> tuple[Agent, NewMember]:
        frozen, name = agent.freeze(), f"{agent.name}-{number}"
        files.append(MemberFile(name, frozen, plan.game.identity, plan.config.node_budget))
        member = Member(
            name,
            agent.name,
            frozen.hash(),
            elo=None,
            exploitability=None,
            score=None,
            metrics=agent.metrics(),
            role=agent.plan.role,
            simulations=agent.plan.simulations,
        )
        return agent, NewMember(member, frozen.to_player())

    met = {agent.name: dict(agent.met) for agent in population.agents}
    games = sum(agent.games for agent in population.agents)
    with context.stopwatch.timing("rating"):
        members = [new_member(agent) for agent in population.mains]
        mains = [new for _, new in members]
        trials = population.evaluate_exploiters(number, league, mains, context)
        replacements = population.select(number, league, mains, context)
        members += map(new_member, population.exploiters_to_freeze(number, trials))
        population.replace(number, replacements)
        population.reset(number, (agent.name for agent, _ in members))
    with context.stopwatch.timing("saving"):
        states = population.states()
        if plan.config.league.rating_lag:  # they will be written while the learners change them
            states = {name: {key: np.array(v) for key, v in state.items()} for name, state in states.items()}
    return Trained(number, members, files, states, games, met, trials, replacements, cpu)


class Committer:
    """Rates generations and writes them, in order."""

    def __init__(self, plan: Plan, league: League, run: Run, last: Generation | None, redone: int) -> None:
        """`redone` jobs were counted before this pool's."""
        self._plan, self._league, self._run, self._last, self._redone = plan, league, run, last, redone
        self._began = time.perf_counter() - (last.seconds if last else 0)
        self.ended = False  # whether the last record is the run's last

    def seconds(self) -> float:
        """The run's so far."""
        return time.perf_counter() - self._began

    def commit(
        self,
        trained: Trained,
        context: RolloutContext,
        usage: Callable[[], Usage],
        after_round: Callable[[], None],
    ) -> Generation:
        league, config, number, last = self._league, self._plan.config, trained.generation, self._last
        with context.stopwatch.timing("rating"):
            bounded = [
                self._with_lower_bound(*each, number, context, after_round) for each in trained.members
            ]
            seed = config.seed, RngStream.RATING, number
            members, pairings = league.rate(number, bounded, context.pool, seed)
            league.standings.add_trials(trained.trials, members)
            thinned = league.thin(number)
        with context.stopwatch.timing("saving"), waiting():
            self._run.stage(number, trained.files, trained.states)
        seconds, playoff = self.seconds(), []
        ended = is_spent(config, number, seconds) or bool(reached(config.until, league.standings))
        if ended:
            with context.stopwatch.timing("rating"):
                playoff = league.play_off(context.pool, (config.seed, RngStream.PLAYOFF, number))
            seconds = self.seconds()
        used, cpu_before = usage(), last.cpu_seconds if last else 0.0
        record = Generation(
            generation=number,
            games=trained.games + (last.games if last else 0),
            seconds=seconds,
            timestamp=time.time_ns() // 1_000_000,
            games_per_second=trained.games / used.seconds,
            split=used.split,
            actors=context.pool.actors,
            redone_jobs=self._redone + context.pool.redone,
            members=members,
            pairings=pairings,
            thinned=thinned,
            met=trained.met,
            nash=league.standings.nash,
            trials=trained.trials,
            cpu_seconds=None if cpu_before is None else cpu_before + trained.cpu_seconds,
            comparable_elo=True,
            busy=used.busy,
            bottleneck=used.bottleneck,
            mixture=league.standings.mixture,
            playoff=playoff,
            replacements=trained.replacements,
        )
        # A record cannot hold the time of its own writing, so that goes to the next.
        with context.stopwatch.timing("saving"), waiting():
            self._run.commit(record, config.keep_states, config.league.rating_lag)
        self._last, self.ended = record, ended
        return record

    def _with_lower_bound(
        self,
        agent: Agent,
        new_member: NewMember,
        generation: int,
        context: RolloutContext,
        after_round: Callable[[], None],
    ) -> NewMember:
        """With a lower bound on its exploitability, if one is due."""
        settings, game = self._plan.config.lower_bound, self._plan.game
        due = has_lower_bound(game) and settings.every and not generation % settings.every
        if not due or agent.plan.role != "main":
            return new_member
        if (
            measurable(game, with_search(game, new_member.player, agent.plan.simulations))
            and not settings.always
        ):
            return new_member
        seed = agent.seed(RngStream.LOWER_BOUND, generation)
        bound = lower_bound(
            self._plan, agent.plan, new_member.player, context.pool, seed, after_round, agent.host
        )
        return new_member._replace(member=replace(new_member.member, lower_bound=bound))
