"""The agents of a run, in their roles (Vinyals et al. 2019).

A main agent is frozen every generation. An exploiter is frozen once it beats its targets or runs out of
time, and then, by default, starts afresh. A main exploiter's targets are the main agents; a league
exploiter's, everyone; and a Nash exploiter's, the Nash mixture, as in PSRO (Lanctot et al. 2017).
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial

import numpy as np

from cluster.training.agent import Agent, Clock, RngStream, clock_of
from cluster.training.context import RolloutContext
from cluster.training.evolution import evolved_values, select
from cluster.training.host import OpenHost
from configs.evolution import with_values
from configs.plan import Plan
from league.league import League, NewMember
from league.matchmaking import Matchmaker, Opponent
from league.storage.records import Fork, Generation, Replacement
from league.storage.run import States

Matchmakers = Mapping[str, Matchmaker]  # by agent


class Population:
    """With the run's `lag`, that many rounds stay in flight from one generation to the next.

    A checkpoint then also holds the state from which each learner asked for each of them, so that a resume
    can ask again. Without it, each learner has its own lag, and a generation ends with no round in flight.
    """

    def __init__(self, plan: Plan) -> None:
        config = plan.config
        self._plan, self._rounds, self._lag = plan, config.rounds, config.lag
        self._last_round = (config.generations or math.inf) * config.rounds - 1
        # A learner that will move elsewhere starts on the CPU, so this machine need have no GPU.
        self.agents = [
            Agent(
                plan.game, own.on_cpu() if own.is_remote(config) else own, (config.seed,), index, config.lag
            )
            for index, own in enumerate(plan.agents)
        ]
        self.mains = [agent for agent in self.agents if agent.plan.role == "main"]
        self.exploiters = [agent for agent in self.agents if agent.plan.role != "main"]
        self._asked_from: dict[str, States] = {}  # by agent, then as in `states`
        self._frozen_at: dict[str, int] = {}  # by agent: that generation, or the one after which it joined

    def restore(self, states: States, history: Sequence[Generation] = (), forks: Sequence[Fork] = ()) -> None:
        """As after the generations in `history`."""
        values, fork = evolved_values(history, forks), forks[-1] if forks else None
        frozen_at = {member.agent: record.generation for record in history for member in record.members}
        for agent in self.agents:
            name = agent.name
            joined = [f.generation for f in forks if name not in f.clocks]
            self._frozen_at[name], agent.values = max([frozen_at.get(name, 0), *joined]), values.get(name, {})
            clock = clock_of(agent.plan, self._rounds, frozen_at.get(name, 0), fork)
            agent.begin(clock, states.get(name), len(history) * self._rounds)

    def restart_rounds(self, states: States, matchmakers: Matchmakers, context: RolloutContext) -> None:
        """After `restore`: those that were in flight. `matchmakers` are of the generation that began them."""
        if not (ahead := [agent for agent in self.agents if _key(agent) in states]):
            return
        latest = [agent.host.acting_state() for agent in ahead]
        while _key(ahead[0]) in states:
            for agent in ahead:
                agent.host.assume(states[_key(agent)])
            self._start_round(ahead, matchmakers, context)
        for agent, state in zip(ahead, latest, strict=True):
            agent.host.assume(state)

    def states(self) -> States:
        """By agent, and by AGENT@ROUND for the rounds in flight. Training on may change the arrays."""
        earlier = {key: state for own in self._asked_from.values() for key, state in own.items()}
        return {agent.name: agent.host.state() for agent in self.agents} | earlier

    @contextmanager
    def remote_learners(self, open_host: OpenHost) -> Iterator[None]:
        """With the learners that are to have processes of their own in them. They need a `restore` there."""
        with ExitStack() as stack:
            for agent, agent_plan in zip(self.agents, self._plan.agents, strict=True):
                if agent_plan.is_remote(self._plan.config):
                    agent.host = stack.enter_context(open_host(agent_plan))
            yield

    def matchmakers(self, generation: int, league: League) -> Matchmakers:
        """From the standings as they are now."""
        return {
            agent.name: league.matchmaker(
                agent.name,
                agent.plan.mix,
                agent.plan.matchmaking,
                agent.rng(RngStream.OPPONENT_POOL, generation),
            )
            for agent in self.agents
        }

    def train(self, generation: int, matchmakers: Matchmakers, context: RolloutContext) -> Iterator[None]:
        """A generation's rounds, yielding after each. Afterwards agents' statistics are of these alone."""
        end, self._asked_from = generation * self._rounds, {agent.name: {} for agent in self.agents}
        for agent in self.agents:
            agent.reset_statistics()
        for index in range(end - self._rounds, end):
            while (next_round := min(agent.next_round for agent in self.agents)) <= index + (self._lag or 0):
                due = [agent for agent in self.agents if agent.next_round == next_round]
                with context.stopwatch.timing("learning"):
                    for agent in due if next_round >= end else ():
                        agent.wait_for_update()
                        self._asked_from[agent.name][_key(agent)] = agent.host.acting_state()
                self._start_round(due, matchmakers, context)
            drains = self._lag is None and index == end - 1
            for agent in self.agents:
                agent.finish_rounds(0 if drains else agent.lag, context)
            yield
        with context.stopwatch.timing("learning"):
            for agent in self.agents:
                agent.wait_for_update()

    def evaluate_exploiters(
        self, generation: int, league: League, mains: list[NewMember], context: RolloutContext
    ) -> dict[str, dict[str, float]]:
        """By exploiter, and then by its target's hash: its contest score."""
        return {
            agent.name: league.evaluate_exploiter(
                agent.host.policy(),
                mains,
                agent.plan.role,
                context.pool,
                agent.seed(RngStream.TRIAL, generation),
            )
            for agent in self.exploiters
        }

    def exploiters_to_freeze(self, generation: int, trials: Mapping[str, Mapping[str, float]]) -> list[Agent]:
        """The exploiters to freeze."""
        return [
            agent
            for agent in self.exploiters
            if min(trials[agent.name].values()) >= agent.plan.threshold
            or (generation - self._frozen_at.get(agent.name, 0)) * self._rounds * agent.plan.round_games
            >= agent.plan.timeout
        ]

    def reset(self, generation: int, names: Iterable[str]) -> None:
        """Exploiters among those just frozen start afresh, if they are to."""
        frozen = set(names)
        self._frozen_at |= dict.fromkeys(frozen, generation)
        for agent in self.exploiters:
            if agent.name in frozen and agent.plan.reset:
                model = next((main for main in self.mains if main.name == agent.plan.start_name), None)
                agent.begin(Clock(generation * self._rounds), model.host.policy() if model else None)
                self._asked_from.pop(agent.name)

    def select(
        self, generation: int, league: League, mains: list[NewMember], context: RolloutContext
    ) -> list[Replacement]:
        """Which main agents are to copy which, if evolution is due."""
        rule, first = self._plan.config.evolution, self.mains[0]
        if rule is None or generation % rule.every:
            return []
        scores = league.fitness(
            [main.player for main in mains], context.pool, first.seed(RngStream.TRIAL, generation)
        )
        settings = {agent.name: with_values(agent.plan.settings, agent.values) for agent in self.mains}
        fitness = dict(zip(settings, scores, strict=True))
        return select(rule, fitness, settings, first.rng(RngStream.EVOLUTION, generation))

    def replace(self, generation: int, replacements: Iterable[Replacement]) -> None:
        """Each takes over its parent's whole learner: weights, optimiser and buffers."""
        mains = {agent.name: agent for agent in self.mains}
        for each in replacements:
            agent, state = mains[each.agent], mains[each.parent].host.state()
            agent.values = agent.values | each.settings
            copied = {key: np.array(array) for key, array in state.items()}
            agent.begin(agent.clock, copied, generation * self._rounds)
            self._asked_from.pop(agent.name)

    def _start_round(self, agents: list[Agent], matchmakers: Matchmakers, context: RolloutContext) -> None:
        @cache  # one snapshot a round
        def current(main: Agent) -> Opponent:
            main.wait_for_update()
            return Opponent(main.name, main.host.policy())

        for agent in agents:
            draw = partial(self._opponent, agent, matchmakers[agent.name], current)
            agent.start_round(draw, context, agent.next_round <= self._last_round)

    def _opponent(
        self,
        agent: Agent,
        matchmaker: Matchmaker,
        current: Callable[[Agent], Opponent],
        rng: np.random.Generator,
    ) -> Opponent | None:
        drawn = matchmaker.draw(rng) if self._plan.game.side_count > 1 else None
        if drawn is None and agent in self.exploiters:  # in place of playing itself
            return current(self.mains[rng.integers(len(self.mains))])
        return drawn


def _key(agent: Agent) -> str:
    """In a checkpoint, of the state from which it asks for its next round."""
    return f"{agent.name}@{agent.next_round}"
