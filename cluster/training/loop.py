"""The generation loop: play and learn in rounds, freeze, rate, commit.

With `league.rating_lag`, a generation is rated and committed while the next one trains. That one then draws
its opponents from the standings as they were a generation earlier.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, nullcontext, suppress

from actors.rollouts.jobs import Pool
from cluster.training.background import Background, take_turns
from cluster.training.context import RolloutContext
from cluster.training.host import LearnerLost, OpenHost
from cluster.training.population import Matchmakers, Population
from cluster.training.rating import Committer, Trained, freeze
from cluster.training.stopping import is_spent, reached
from cluster.training.usage import Usage, UsageMeter
from configs.plan import Plan
from games.errors import UserError
from league.evaluation.openings import SHORTEST
from league.league import League
from league.rating.logged import with_comparable_elo
from league.rating.standings import Standings
from league.storage.records import Generation
from league.storage.run import Run, States

log = logging.getLogger("selfplay")

_ATTEMPTS = 4  # at one generation, while learners' actors keep being lost


class Training:
    """Takes up a run after its last committed generation."""

    def __init__(self, plan: Plan, population: Population, run: Run) -> None:
        self._plan, self._config, self._population, self._run = plan, plan.config, population, run
        self.last: Generation | None = None
        self.achieved: str | None = None  # of `until`
        self._rating: Background[Generation] | None = None
        self._furthest = 0, 0  # a generation, and a round of it
        self._load_checkpoint()
        self._redone_before = self.last.redone_jobs if self.last else 0

    def finished(self) -> bool:
        last = self.last
        return last is not None and (
            is_spent(self._config, last.generation, last.seconds) or bool(self.achieved)
        )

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
                    with closing(self._resume(RolloutContext(pool), after_round)) as records:
                        for record in records:
                            self.last, losses = record, 0
                            self.achieved = reached(self._config.until, self.league.standings)
                            yield record
                except LearnerLost as lost:
                    if (losses := losses + 1) == _ATTEMPTS:
                        raise UserError(
                            f"the learner of {lost} was lost {_ATTEMPTS} times in one generation; "
                            "see whether it runs out of memory"
                        ) from None
                    log.warning("the learner of %s was lost; redoing the generation under way", lost)
                    self._load_checkpoint()

    def _load_checkpoint(self) -> None:
        """Read the league and the learners' states from the run directory."""
        plan, run, history = self._plan, self._run, with_comparable_elo(self._run.generations())
        self.last = history[-1] if history else None
        self.achieved = reached(plan.config.until, Standings(history)) if plan.config.until else None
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
        self._states: States | None = states  # until the learners have taken them up
        self._restored, self._to_replay = history[:restored], history[restored:]
        self._unseen = deque(history)  # by the standings

    def _opening_moves(self) -> int:
        """A run keeps those that it began with, so that all its ratings measure the same thing."""
        stored = self._run.manifest().opening_moves if self._run.exists() else self._plan.opening_moves
        return min(self._plan.opening_moves, SHORTEST) if stored is None else stored

    def _matchmakers(self, generation: int) -> Matchmakers:
        """Ask in order, and before the standings hold more than that generation may know of."""
        known = generation - 1 - self._config.league.rating_lag
        count = sum(record.generation <= known for record in self._unseen)
        if count:
            self.league.add([self._unseen.popleft() for _ in range(count)])
        return self._population.matchmakers(generation, self.league)

    def _resume(
        self, context: RolloutContext, after_round: Callable[[], None]
    ) -> Generator[Generation, None, None]:
        if self._states is not None:
            forks = self._run.manifest().forks if self._run.exists() else []
            self._population.restore(self._states, self._restored, forks)
            if self._config.lag:
                self._population.restart_rounds(self._states, self._matchmakers(len(self._restored)), context)
            self._states = None
            for record in self._to_replay:
                self._replay(record, context)
        try:
            yield from self._train(context, after_round)
        except Exception:
            with suppress(
                Exception
            ):  # the generation before is sound, and the first error is the one to show
                yield from self._rated(context)
            raise
        finally:
            if self._rating:
                self._rating.cancel()
                self._rating = None

    def _train(self, context: RolloutContext, after_round: Callable[[], None]) -> Iterator[Generation]:
        plan, population, league = self._plan, self._population, self.league
        number = self.last.generation + 1 if self.last else 1
        matchmakers = self._matchmakers(number)
        league.add(self._unseen)
        self._unseen.clear()
        committer = Committer(plan, league, self._run, self.last, self._redone_before)
        meter = UsageMeter(context, [agent.host for agent in population.agents])
        while True:
            cpu_began, rating = time.process_time(), self._rating
            for index, _ in enumerate(population.train(number, matchmakers, context)):
                if (number, index) > self._furthest:  # a round that is redone is no progress
                    self._furthest = number, index
                    after_round()
                with context.stopwatch.timing("rating"):
                    take_turns()
                if self._rating and self._rating.done():
                    yield from self._rated(context)
                if committer.ended and not self._rating:
                    break
            yield from self._rated(context)
            if committer.ended:  # by the generation before, which was rated only now
                return
            cpu = max(time.process_time() - cpu_began - (rating.cpu_seconds if rating else 0), 0)
            trained = freeze(plan, population, league, context, number, cpu)
            if plan.config.league.rating_lag:
                matchmakers, seconds = self._matchmakers(number + 1), committer.seconds()
                self._rate_in_background(committer, trained, context.pool, meter.take())
                del trained
                ends = is_spent(plan.config, number, seconds)
            else:
                record = committer.commit(trained, context, meter.take, after_round)
                del trained  # its states are as large as the learners
                yield record
                matchmakers, ends = self._matchmakers(number + 1), committer.ended
            if ends:
                break
            number += 1
        yield from self._rated(context)

    def _rate_in_background(self, committer: Committer, trained: Trained, pool: Pool, usage: Usage) -> None:
        own = RolloutContext(pool)  # its time counts only where training has to wait for it
        self._rating = Background(lambda: committer.commit(trained, own, lambda: usage, take_turns))

    def _rated(self, context: RolloutContext) -> Iterator[Generation]:
        """Wait for the generation that is being rated, if one is."""
        if self._rating:
            with context.stopwatch.timing("rating"):
                record = self._rating.result()
            self._rating = None
            yield record

    def _replay(self, record: Generation, context: RolloutContext) -> None:
        """Its members stand as they were frozen; only the learners have to catch up with them."""
        log.warning("replaying generation %d to rebuild the learners' state", record.generation)
        for _ in self._population.train(record.generation, self._matchmakers(record.generation), context):
            pass
        agents = {agent.name: agent for agent in self._population.agents}
        for member in record.members:
            if agents[member.agent].freeze().hash() != member.hash:
                log.warning("the replay differs from %s, as it may on another CPU or a GPU", member.name)
        self._population.replace(record.generation, record.replacements)
        self._population.reset(record.generation, (member.agent for member in record.members))
        self._run.stage(record.generation, [], self._population.states())
