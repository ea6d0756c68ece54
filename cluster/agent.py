"""One learner's rounds: it asks for games, the league fills in opponents, and it learns from the results."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from itertools import repeat

import numpy as np

from actors.jobs import Batch, Pending, Pool, Request, split
from actors.player import Player
from configs.plan import AgentPlan, Plan
from games.errors import UserError
from league.league import League
from learners.learner import Round


class Stream(IntEnum):
    """Independent streams of randomness, each seeded by the run's seed and its place in the run."""

    WEIGHTS = 1
    LEARNING = 2
    MATCHMAKING = 3
    PLAYING = 4
    RATING = 5


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("playing", "learning", "rating", "saving"), 0.0)

    @contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[part] += time.perf_counter() - began


@dataclass
class Load:
    """The work that training has given the actors."""

    jobs: int = 0  # finished
    seconds: float = 0.0  # spent on those
    under_way: int = 0
    at_once: int = 0  # the most under way

    def add(self, jobs: int) -> None:
        self.under_way += jobs
        self.at_once = max(self.at_once, self.under_way)

    def finish(self, batch: Batch) -> None:
        self.under_way -= 1
        self.jobs += 1
        self.seconds += batch.seconds

    def clear(self) -> None:
        self.jobs, self.seconds, self.at_once = 0, 0.0, self.under_way


class Agent:
    def __init__(self, plan: Plan, own: AgentPlan) -> None:
        self.name, self._plan, self._mix = own.name, plan, own.mix
        self._index = plan.agents.index(own)
        self.learner = own.learner(
            plan.game, own.settings, np.random.default_rng(self._seed(Stream.WEIGHTS, 0))
        )
        self._under_way: deque[tuple[Round, list[Pending]]] = deque()
        self._reported: dict[str, list[float]] = defaultdict(list)
        self._totals: Counter[str] = Counter()

    def start_round(self, index: int, league: League, pool: Pool, watch: Stopwatch, load: Load) -> None:
        config = self._plan.config
        budget = config.jobs * config.games_per_job
        round = Round(
            index, index * budget, budget, np.random.default_rng(self._seed(Stream.LEARNING, index))
        )
        with watch.timing("learning"):
            requests = self.learner.requests(round)
        with watch.timing("playing"):
            rng, pending = np.random.default_rng(self._seed(Stream.MATCHMAKING, index)), []
            for number, request in enumerate(requests):
                seed = (*self._seed(Stream.PLAYING, index), number)
                opponents = self._opponents(request, league, rng)
                jobs = split(self._plan.game, request, opponents, config.games_per_job, seed)
                pending.append(pool.submit(jobs))
                load.add(len(jobs))
        self._under_way.append((round, pending))

    def finish_rounds(self, leaving: int, watch: Stopwatch, load: Load) -> None:
        """Learn from the oldest rounds under way, until only `leaving` are left."""
        while len(self._under_way) > leaving:
            round, pending = self._under_way.popleft()
            with watch.timing("playing"):
                batches = [jobs.result() for jobs in pending]
            with watch.timing("learning"):
                metrics = self.learner.update(batches, round)
            for name, value in metrics.items():
                if not math.isfinite(value):
                    raise self.diverged(f"its {name} became {value}")
                self._reported[name].append(float(value))
            for batch in (batch for of_request in batches for batch in of_request):
                self._totals.update({"games": batch.games, "payoff": batch.payoff})
                load.finish(batch)

    def report(self) -> tuple[int, dict[str, float]]:
        """The games played since the last report, and the means of the return and the learner's metrics."""
        games = self._totals["games"]
        metrics = {"return": self._totals["payoff"] / games} if games else {}
        metrics |= {name: float(np.mean(values)) for name, values in self._reported.items()}
        self._reported.clear()
        self._totals.clear()
        return games, metrics

    def diverged(self, symptom: str) -> UserError:
        return UserError(
            f"the learner of {self.name} diverged: {symptom}. The generations before this one are intact; "
            "start again with a smaller step size"
        )

    def _opponents(self, request: Request, league: League, rng: np.random.Generator) -> Iterator[Player]:
        if request.opponent is not None:
            yield from repeat(request.opponent)
        while True:
            yield league.opponent(request.player, self._mix, rng)

    def _seed(self, stream: Stream, round: int) -> tuple[int, ...]:
        return self._plan.config.seed, stream, self._index, round
