"""The generation loop: play and learn in rounds, freeze, rate, commit."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from actors.rollouts.jobs import Pool
from cluster.training.agent import Agent, RngStream
from cluster.training.context import ActorLoad, RolloutContext, Stopwatch
from cluster.training.host import LearnerLost, OpenHost
from cluster.training.lower_bound import lower_bound
from cluster.training.population import Population
from configs.plan import Plan
from games.errors import UserError
from league.evaluation.matches import measurable
from league.evaluation.openings import SHORTEST
from league.league import League, NewMember
from league.players import with_search
from league.rating.logged import with_comparable_elo
from league.storage.members import MemberFile
from league.storage.records import Generation, Member
from league.storage.run import Run, States

log = logging.getLogger("selfplay")

_ATTEMPTS = 4  # at one generation, while learners' actors keep being lost


class Training:
    """Takes up a run after its last committed generation."""

    def __init__(self, plan: Plan, population: Population, run: Run) -> None:
        self._plan, self._config, self._population, self._run = plan, plan.config, population, run
        self.load = ActorLoad()
        self._load_checkpoint()
        self._redone_before = self.last.redone_jobs if self.last else 0

    def finished(self) -> bool:
        if self.last is None:
            return False
        generations, seconds = self._config.generations or np.inf, self._config.time or np.inf
        return self.last.generation >= generations or self.last.seconds >= seconds

    def generations(
        self, pool: Pool, after_round: Callable[[], None], open_host: OpenHost | None = None
    ) -> Generator[Generation, None, None]:
        """Train to the end, yielding each generation once it is committed.

        Without `open_host`, the learners stay in this process.
        """
        losses = 0
        with self._population.remote_learners(open_host) if open_host else nullcontext():
            while not self.finished():
                try:
                    for record in self._resume(RolloutContext(pool, load=self.load), after_round):
                        losses = 0
                        yield record
                except LearnerLost as lost:
                    if (losses := losses + 1) == _ATTEMPTS:
                        raise UserError(
                            f"the learner of {lost} was lost {_ATTEMPTS} times in one generation; "
                            "see whether it runs out of memory"
                        ) from None
                    log.warning("the learner of %s was lost; redoing the generation under way", lost)
                    self.load.under_way = 0
                    self._load_checkpoint()

    def _load_checkpoint(self) -> None:
        """Read the league and the learners' states from the run directory."""
        plan, run, history = self._plan, self._run, with_comparable_elo(self._run.generations())
        self.last = history[-1] if history else None
        self.league = League(
            plan.game,
            plan.config.league.model_copy(update={"opening_moves": self._opening_moves()}),
            plan.baselines,
            lambda m: run.member(m).frozen.to_player(),
            len(plan.agents),
        )
        restored, states = (
            (len(history), {}) if self.finished() else run.newest_states(plan.config.keep_states)
        )
        self.league.standings.add(history[:restored])
        self._states: States | None = states  # until the learners have taken them up
        self._to_replay = history[restored:]

    def _opening_moves(self) -> int:
        """A run keeps those that it began with, so that all its ratings measure the same thing."""
        stored = self._run.manifest().opening_moves if self._run.exists() else self._plan.opening_moves
        return min(self._plan.opening_moves, SHORTEST) if stored is None else stored

    def _resume(self, context: RolloutContext, after_round: Callable[[], None]) -> Iterator[Generation]:
        if self._states is not None:
            standings = self.league.standings
            frozen_at = {agent: standings.generation[each.name] for agent, each in standings.latest.items()}
            self._population.restore(self._states, frozen_at)
            self._states = None
            for record in self._to_replay:
                self._replay(record, context, after_round)
        context.stopwatch, began = Stopwatch(), time.perf_counter()
        while not self.finished():
            record = self._generation(context, after_round, began)
            # A record cannot hold the time of its own writing, so that goes to the next.
            context.stopwatch, began = Stopwatch(), time.perf_counter()
            with context.stopwatch.timing("saving"):
                self._run.commit(record, self._config.keep_states)
            self.last = record
            yield record

    def _generation(
        self, context: RolloutContext, after_round: Callable[[], None], began: float
    ) -> Generation:
        population, league, last = self._population, self.league, self.last
        number = last.generation + 1 if last else 1
        cpu_before, cpu_began = last.cpu_seconds if last else 0.0, time.process_time()
        population.train(number, league, context, after_round)
        cpu = time.process_time() - cpu_began
        metrics = {agent.name: agent.metrics() for agent in population.agents}
        met = {agent.name: dict(agent.met) for agent in population.agents}
        games = sum(agent.games for agent in population.agents)
        with context.stopwatch.timing("rating"):
            files: list[MemberFile] = []

            def freeze(agent: Agent) -> NewMember:
                frozen, name = agent.freeze(), f"{agent.name}-{number}"
                files.append(MemberFile(name, frozen, self._plan.game.identity, self._config.node_budget))
                member = Member(
                    name,
                    agent.name,
                    frozen.hash(),
                    elo=None,
                    exploitability=None,
                    score=None,
                    metrics=metrics[agent.name],
                    role=agent.plan.role,
                    simulations=agent.plan.simulations,
                )
                return NewMember(member, frozen.to_player())

            mains = [
                self._with_lower_bound(freeze(a), a, number, context, after_round) for a in population.mains
            ]
            trials = population.evaluate_exploiters(number, league, mains, context)
            new_members = mains + [freeze(agent) for agent in population.exploiters_to_freeze(number, trials)]
            members, pairings = league.rate(
                number, new_members, context.pool, (self._config.seed, RngStream.RATING, number)
            )
            league.standings.add_trials(trials, members)
            thinned = league.thin(number)
            population.reset(number, (member.agent for member in members))
        with context.stopwatch.timing("saving"):
            self._run.stage(number, files, population.states())
        seconds = time.perf_counter() - began
        return Generation(
            generation=number,
            games=games + (last.games if last else 0),
            seconds=seconds + (last.seconds if last else 0),
            timestamp=time.time_ns() // 1_000_000,
            games_per_second=games / seconds,
            split=context.stopwatch.seconds,
            actors=context.pool.actors,
            redone_jobs=self._redone_before + context.pool.redone,
            members=members,
            pairings=pairings,
            thinned=thinned,
            met=met,
            nash=league.standings.nash,
            trials=trials,
            cpu_seconds=None if cpu_before is None else cpu_before + cpu,
            comparable_elo=True,
        )

    def _with_lower_bound(
        self,
        new_member: NewMember,
        agent: Agent,
        generation: int,
        context: RolloutContext,
        after_round: Callable[[], None],
    ) -> NewMember:
        """With a lower bound on its exploitability, if one is due."""
        settings, game = self._config.lower_bound, self._plan.game
        due = game.players == 2 and settings.every and not generation % settings.every
        rated = with_search(game, new_member.player, agent.plan.simulations)
        if not due or (measurable(game, rated) and not settings.always):
            return new_member
        seed = agent.seed(RngStream.LOWER_BOUND, generation)
        bound = lower_bound(self._plan, agent.plan, new_member.player, context.pool, seed, after_round)
        return new_member._replace(member=replace(new_member.member, lower_bound=bound))

    def _replay(self, record: Generation, context: RolloutContext, after_round: Callable[[], None]) -> None:
        """Its members stand as they were frozen; only the learners have to catch up with them."""
        log.warning("replaying generation %d to rebuild the learners' state", record.generation)
        self._population.train(record.generation, self.league, context, after_round)
        agents = {agent.name: agent for agent in self._population.agents}
        for member in record.members:
            if agents[member.agent].freeze().hash() != member.hash:
                log.warning("the replay differs from %s, as it may on another CPU or a GPU", member.name)
        self._population.reset(record.generation, (member.agent for member in record.members))
        self._run.stage(record.generation, [], self._population.states())
        self.league.standings.add([record])
