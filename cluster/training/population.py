"""The agents of a run, in their roles (Vinyals et al. 2019).

A main agent is frozen every generation. An exploiter is frozen once it beats its targets or runs out of
time, and then starts afresh. A main exploiter's targets are the main agents; a league exploiter's, everyone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial

import numpy as np

from cluster.training.agent import Agent, RngStream
from cluster.training.context import RolloutContext
from cluster.training.host import OpenHost
from configs.plan import Plan
from league.league import League, NewMember
from league.matchmaking import Matchmaker, Opponent
from league.storage.run import States


class Population:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._rounds, self._seed = plan, plan.config.rounds, plan.config.seed
        elsewhere = plan.config.cluster.learner_actors  # so this machine need have no GPU
        self.agents = [
            Agent(plan.game, agent_plan.on_cpu() if elsewhere else agent_plan, (self._seed,), index)
            for index, agent_plan in enumerate(plan.agents)
        ]
        self.mains = [agent for agent in self.agents if agent.plan.role == "main"]
        self.exploiters = [agent for agent in self.agents if agent.plan.role != "main"]

    def restore(self, states: States, frozen_at: Mapping[str, int]) -> None:
        """`frozen_at` has the last generation in which each agent was frozen, if any."""
        for agent in self.agents:
            first_round = frozen_at.get(agent.name, 0) * self._rounds if agent in self.exploiters else 0
            agent.begin(first_round, states.get(agent.name))

    def states(self) -> States:
        return {agent.name: agent.host.state() for agent in self.agents}

    @contextmanager
    def remote_learners(self, open_host: OpenHost) -> Iterator[None]:
        """With each learner in a process of its own. They need a `restore` there."""
        with ExitStack() as stack:
            for agent, agent_plan in zip(self.agents, self._plan.agents, strict=True):
                agent.host = stack.enter_context(open_host(agent_plan))
            yield

    def train(
        self, generation: int, league: League, context: RolloutContext, after_round: Callable[[], None]
    ) -> None:
        """One generation's rounds. Afterwards each agent's statistics are of this generation alone."""
        for agent in self.agents:
            agent.reset_statistics()
        matchmakers = [
            league.matchmaker(
                agent.name,
                agent.plan.mix,
                agent.plan.matchmaking,
                agent.rng(RngStream.OPPONENT_POOL, generation),
            )
            for agent in self.agents
        ]
        for index in range((generation - 1) * self._rounds, generation * self._rounds):
            current = cache(lambda main: Opponent(main.name, main.host.policy()))  # one snapshot a round
            for agent, matchmaker in zip(self.agents, matchmakers, strict=True):
                agent.start_round(index, partial(self._opponent, agent, matchmaker, current), context)
            # The pipeline drains at the generation's end, so that a learner's state is all there is to save.
            for agent in self.agents:
                agent.finish_rounds(agent.lag if (index + 1) % self._rounds else 0, context)
            after_round()
        with context.stopwatch.timing("learning"):
            for agent in self.agents:
                agent.wait_for_updates()

    def evaluate_exploiters(
        self, generation: int, league: League, mains: list[NewMember], context: RolloutContext
    ) -> dict[str, dict[str, float]]:
        """By exploiter, and then by its target's hash: its contest score."""
        return {
            agent.name: league.evaluate_exploiter(
                agent.host.policy(),
                mains,
                agent.plan.role == "league_exploiter",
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
            or agent.played(generation * self._rounds) >= agent.plan.timeout
        ]

    def reset(self, generation: int, names: Iterable[str]) -> None:
        """Exploiters among those just frozen start afresh."""
        frozen = set(names)
        for agent in self.exploiters:
            if agent.name in frozen:
                model = next((main for main in self.mains if main.name == agent.plan.start_name), None)
                agent.begin(generation * self._rounds, model.host.policy() if model else None)

    def _opponent(
        self,
        agent: Agent,
        matchmaker: Matchmaker,
        current: Callable[[Agent], Opponent],
        rng: np.random.Generator,
    ) -> Opponent | None:
        drawn = matchmaker.draw(rng) if self._plan.game.players == 2 else None
        if drawn is None and agent in self.exploiters:  # in place of playing itself
            return current(self.mains[rng.integers(len(self.mains))])
        return drawn
