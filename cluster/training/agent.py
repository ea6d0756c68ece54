"""One learner's rounds: it asks for games, somebody fills in opponents, and it learns from the results."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from actors.players.frozen import Frozen
from actors.players.group import group_of
from actors.rollouts.jobs import Pending, Request, split
from cluster.training.context import RolloutContext
from cluster.training.host import Host, InitialState, LocalHost
from configs.plan import AgentPlan
from games.errors import UserError
from games.game import Game
from league.matchmaking import Opponent
from league.storage.records import Fork
from learners.learner import Round

Draw = Callable[[np.random.Generator], Opponent | None]
"""Gives the opponent on one side of a job, or None for self-play."""


class RngStream(IntEnum):
    """Independent streams of randomness, each seeded by the run's seed and its place in the run."""

    WEIGHTS = 1
    LEARNING = 2
    MATCHMAKING = 3
    PLAYING = 4
    RATING = 5
    OPPONENT_POOL = 6
    TRIAL = 7
    LOWER_BOUND = 8
    EVOLUTION = 9
    PLAYOFF = 10


class Clock(NamedTuple):
    """At the run's round `since`, a learner had had so many rounds, and so many games budgeted."""

    since: int = 0
    rounds: int = 0
    games: int = 0

    def at(self, index: int, round_games: int) -> "Clock":
        passed = index - self.since
        return Clock(index, self.rounds + passed, self.games + passed * round_games)


def clock_of(plan: AgentPlan, rounds: int, frozen_at: int, fork: Fork | None) -> Clock:
    """An agent's, in a run with so many `rounds` to a generation. `frozen_at` is a generation, or 0."""
    reset_at = frozen_at if plan.reset else 0
    if fork is None or reset_at > fork.generation:
        return Clock(reset_at * rounds)
    return Clock(fork.generation * rounds, *fork.clocks.get(plan.name, ()))


class _InFlight(NamedTuple):
    """A round that has been asked for, and not yet learned from."""

    played: list[Pending]  # for each request
    met: Counter[str]  # games by opponent


class Agent:
    """Rounds are numbered over the whole run, but its learner counts them from its own first."""

    def __init__(
        self, game: Game, plan: AgentPlan, seed: tuple[int, ...], index: int, lag: int | None = None
    ) -> None:
        """Without a `lag`, it has its learner's."""
        self.name, self.plan, self._game, self._seed, self._index = plan.name, plan, game, seed, index
        local = LocalHost(game, plan)
        self.host: Host = local
        self._in_flight: deque[_InFlight] = deque()
        self.values: dict[str, float] = {}  # that evolution has given its settings, from the next `begin`
        self.begin(Clock(), None)
        plan.check_lag(lag, local.learner.lag)
        self.lag = local.learner.lag if lag is None else lag
        source = "the exact game tree" if local.learner.exact else "sampled games"
        self.measured = f"{local.learner.measured}, learned from {source}"
        if plan.simulations:
            self.measured += f"; they are rated and measured with a search of {plan.simulations} simulations"

    def begin(self, clock: Clock, initial: InitialState, next_round: int | None = None) -> None:
        """Go on with another learner. Any rounds in flight are dropped."""
        while self._in_flight:
            for pending in self._in_flight.pop().played:
                pending.cancel()
        self.host.begin(self.seed(RngStream.WEIGHTS, clock.since), initial, self.values)
        self.clock, self.next_round = clock, clock.since if next_round is None else next_round
        self._learning: Callable[[], dict[str, float]] | None = None
        self.reset_statistics()

    def reset_statistics(self) -> None:
        self.met: Counter[str] = Counter()  # games by opponent
        self.games, self._payoff, self._capped = 0, 0.0, 0
        self._reported: dict[str, list[float]] = defaultdict(list)

    def start_round(self, draw: Draw, context: RolloutContext, play: bool = True) -> None:
        """The next one. Unless it is to `play`, the learner is only asked, as past the end of a run."""
        index, budget = self.next_round, self.plan.round_games
        rng, now = self.rng(RngStream.LEARNING, index), self.clock.at(index, budget)
        with context.stopwatch.timing("learning"):
            self.wait_for_update()
            requests = self.host.requests(Round(now.rounds, now.games, budget, rng, self.lag))
        with context.stopwatch.timing("playing"):
            rng, started = self.rng(RngStream.MATCHMAKING, index), _InFlight([], Counter())
            others = range(max(self._game.side_count - 1, 1))  # each is drawn on its own
            for number, request in enumerate(requests if play else ()):
                count = -(-request.games // self.plan.games_per_job)
                tables = [[self._opponent(request, draw, rng) for _ in others] for _ in range(count)]
                players = (group_of([each.player for each in table]) for table in tables)
                seed = *self.seed(RngStream.PLAYING, index), number
                jobs = split(self._game, request, players, self.plan.games_per_job, seed)
                for job, table in zip(jobs, tables, strict=True):
                    for opponent in table:
                        started.met[opponent.name] += job.games
                started.played.append(context.pool.submit(jobs))
        self._in_flight.append(started)
        self.next_round += 1

    def finish_rounds(self, leaving: int, context: RolloutContext) -> None:
        """Learn from the oldest rounds in flight, until only `leaving` are left."""
        while len(self._in_flight) > leaving:
            played, met = self._in_flight[0]
            with context.stopwatch.timing("playing"):
                batches = [batch for pending in played for batch in pending.wait()]
            with context.stopwatch.timing("learning"):
                self.wait_for_update()
                self._learning = self.host.update(played)
            self._in_flight.popleft()
            self.met.update(met)
            for batch in batches:
                self.games += batch.games
                self._payoff += batch.payoff
                self._capped += batch.capped

    def wait_for_update(self) -> None:
        learning, self._learning = self._learning, None
        for name, value in learning().items() if learning else ():
            if not math.isfinite(value):
                raise self._diverged(f"its {name} became {value}")
            self._reported[name].append(float(value))

    def metrics(self) -> dict[str, float]:
        """The means of the return and of the learner's own figures, and any share of capped games."""
        means = {name: float(np.mean(values)) for name, values in self._reported.items()}
        if self.games and self._game.spec.max_moves:
            means["capped"] = self._capped / self.games
        return {"return": self._payoff / self.games} | means if self.games else means

    def freeze(self) -> Frozen:
        frozen = self.host.policy().freeze()
        if not all(np.isfinite(each).all() for each in frozen.tensors.values() if each.dtype.kind == "f"):
            raise self._diverged("its weights are no longer finite")
        # Copied, so that nothing the learner does later can reach a member.
        return frozen._replace(tensors={name: np.array(tensor) for name, tensor in frozen.tensors.items()})

    def seed(self, stream: RngStream, place: int) -> tuple[int, ...]:
        return *self._seed, stream, self._index, place

    def rng(self, stream: RngStream, place: int) -> np.random.Generator:
        return np.random.default_rng(self.seed(stream, place))

    def _opponent(self, request: Request, draw: Draw, rng: np.random.Generator) -> Opponent:
        drawn = draw(rng) if request.opponent is None else None
        return drawn or Opponent(self.name, request.opponent or request.player)

    def _diverged(self, symptom: str) -> UserError:
        return UserError(
            f"the learner of {self.name} diverged: {symptom}. The generations before this one are intact; "
            "start again with a smaller step size"
        )
