"""The generation loop: play and learn in rounds, freeze, rate, commit."""

import logging
import time
from collections.abc import Callable, Iterator

import numpy as np

from actors.jobs import Pool
from cluster.agent import Agent, Load, Stopwatch, Stream
from configs.plan import Plan
from league.league import League, Newcomer
from league.members import MemberFile
from league.records import Generation
from league.run import Run, States

log = logging.getLogger("selfplay")


class Training:
    """Takes up a run after its last committed generation."""

    def __init__(self, plan: Plan, agents: list[Agent], run: Run) -> None:
        self._plan, self._config, self._agents, self._run = plan, plan.config, agents, run
        self.league = League(
            plan.game, plan.config.league, plan.baselines, lambda m: run.member(m).frozen.thaw()
        )
        self.load = Load()
        history = run.generations()
        self.last = history[-1] if history else None
        self._redone_before = self.last.redone_jobs if self.last else 0
        restored, states = (
            run.newest_states(plan.config.keep_states) if not self.finished() else (len(history), {})
        )
        for agent in agents if states else ():
            agent.learner.restore(states[agent.name])
        self.league.standings.add(history[:restored])
        self._to_replay = history[restored:]

    def finished(self) -> bool:
        if self.last is None:
            return False
        generations, seconds = self._config.generations or np.inf, self._config.time or np.inf
        return self.last.generation >= generations or self.last.seconds >= seconds

    def generations(self, pool: Pool, after_round: Callable[[], None]) -> Iterator[Generation]:
        """Train to the end, yielding each generation once it is committed."""
        for record in self._to_replay:
            self._replay(record, pool, after_round)
        watch, began = Stopwatch(), time.perf_counter()
        while not self.finished():
            number = self.last.generation + 1 if self.last else 1
            games, metrics = self._train(number, pool, watch, after_round)
            with watch.timing("rating"):
                files = [self._freeze(agent, number) for agent in self._agents]
                newcomers = [
                    Newcomer(file.name, agent.name, file.frozen.hash(), file.frozen.thaw(), own)
                    for file, agent, own in zip(files, self._agents, metrics, strict=True)
                ]
                members, pairings = self.league.admit(
                    number, newcomers, pool, (self._config.seed, Stream.RATING, number)
                )
                thinned = self.league.thin(number)
            with watch.timing("saving"):
                self._run.stage(number, files, self._states())
            seconds = time.perf_counter() - began
            record = Generation(
                generation=number,
                games=games + (self.last.games if self.last else 0),
                seconds=seconds + (self.last.seconds if self.last else 0),
                timestamp=time.time_ns() // 1_000_000,
                games_per_second=games / seconds,
                split=watch.seconds,
                actors=pool.actors,
                redone_jobs=self._redone_before + pool.redone,
                members=members,
                pairings=pairings,
                thinned=thinned,
            )
            # A record cannot hold the time of its own writing, so that goes to the next.
            watch, began = Stopwatch(), time.perf_counter()
            with watch.timing("saving"):
                self._run.commit(record, self._config.keep_states)
            self.last = record
            yield record

    def _replay(self, record: Generation, pool: Pool, after_round: Callable[[], None]) -> None:
        """Its members stand as they were frozen; only the learners have to catch up with them."""
        log.warning("replaying generation %d to rebuild the learners' state", record.generation)
        self._train(record.generation, pool, Stopwatch(), after_round)
        for agent, member in zip(self._agents, record.members, strict=True):
            if self._freeze(agent, record.generation).frozen.hash() != member.hash:
                log.warning("the replay differs from %s, as it may on another CPU or a GPU", member.name)
        self._run.stage(record.generation, [], self._states())
        self.league.standings.add([record])

    def _states(self) -> States:
        return {agent.name: agent.learner.state() for agent in self._agents}

    def _train(
        self, generation: int, pool: Pool, watch: Stopwatch, after_round: Callable[[], None]
    ) -> tuple[int, list[dict[str, float]]]:
        rounds = self._config.rounds
        for index in range((generation - 1) * rounds, generation * rounds):
            for agent in self._agents:
                agent.start_round(index, self.league, pool, watch, self.load)
            # The pipeline drains at the generation's end, so that a learner's state is all there is to save.
            for agent in self._agents:
                agent.finish_rounds(agent.learner.lag if (index + 1) % rounds else 0, watch, self.load)
            after_round()
        games, metrics = zip(*(agent.report() for agent in self._agents), strict=True)
        return sum(games), list(metrics)

    def _freeze(self, agent: Agent, generation: int) -> MemberFile:
        frozen = agent.learner.policy().freeze()
        if not all(
            np.isfinite(tensor).all() for tensor in frozen.tensors.values() if tensor.dtype.kind == "f"
        ):
            raise agent.diverged("its weights are no longer finite")
        # Copied, so that nothing the learner does later can reach a member.
        frozen = frozen._replace(tensors={name: np.array(tensor) for name, tensor in frozen.tensors.items()})
        return MemberFile(
            f"{agent.name}-{generation}", frozen, self._plan.game.identity, self._config.node_budget
        )
