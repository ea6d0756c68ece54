"""How far a run has got, how fast it goes, and how long it has left."""

import math
import time
from collections.abc import Callable

from actors.progress import Played
from configs.estimate import Estimate, Stage
from configs.plan import Plan
from league.reporting.formatting import duration
from league.storage.records import Generation

Show = Callable[[float, str], None]
"""Takes the share of the run that is done, and a description."""

_EVIDENCE = 1.5  # seconds of play before a speed is shown
_REFRESH = 0.25  # seconds


class RunProgress:
    """An observer and a listener. The time left is the estimate's, scaled by the speed so far."""

    def __init__(
        self,
        plan: Plan,
        estimate: Estimate,
        last: Generation | None,
        show: Show,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._config, self._estimate, self._show, self._clock = plan.config, estimate, show, clock
        self._games = self._moves = 0  # of finished jobs, which tell how long a game is
        self._earlier = Stage(0, 0.0)  # this command's training games, and the estimate for its generations
        self._origin: tuple[float, float, float] | None = None  # the time, games and work at the first news
        self._shown, self._playing = -math.inf, 0.0  # games of this stage, unfinished ones by their share
        self._measured: float | None = None  # the share, where rating is a long measurement
        self._begin(*(last.generation + 1, last.seconds) if last else (1, 0.0))

    def played(self, played: Played) -> None:
        if played.measured is not None:
            self._measured = played.measured
            self._update()
        self._games, self._moves = self._games + played.games, self._moves + played.moves
        self._finished += played.games
        length = self._moves / self._games if self._moves else self._estimate.moves
        if (playing := self._finished + played.under_way / length) > self._playing:
            self._playing = playing
            self._update()

    def round_done(self) -> None:
        self._rounds += 1
        if self._rounds == self._config.rounds:  # the games from here on are not training's
            self._finished, self._playing = 0, 0.0
            if self._config.league.rating_lag and self._generation != self._config.generations:
                self._next(self._spent + self._clock() - self._began)
        self._update()

    def generation_done(self, record: Generation) -> None:
        if record.generation == self._generation:  # or else the next is already in training
            self._next(record.seconds)

    def _next(self, spent: float) -> None:
        self._earlier = self._earlier.plus(self._training).plus(self._rating._replace(games=0))
        self._begin(self._generation + 1, spent)

    def _begin(self, generation: int, spent: float) -> None:
        estimate, config = self._estimate, self._config
        self._generation, self._spent = generation, spent
        self._began, self._rounds, self._finished, self._playing = self._clock(), 0, 0, 0.0
        self._training, self._rating = estimate.training(self._generation), estimate.rating(self._generation)
        if config.lower_bound.every and not self._generation % config.lower_bound.every:
            self._rating = self._rating.plus(estimate.lower_bound())
        self._measured = None
        self._later: float | None = None  # the estimate for the generations after it, once that is needed

    def _update(self) -> None:
        now, training, rating = self._clock(), self._training, self._rating
        if now < self._shown + _REFRESH:
            return
        if self._rounds < self._config.rounds:
            games = min(self._playing, training.games)
            # A round counts as done while its games are in flight, so games are the better measure.
            share = games / training.games if training.games else self._rounds / self._config.rounds
            work, stage = share * training.seconds, f"has played {games:,.0f} of {training.games:,} games"
        else:
            games, share = training.games, min(self._playing / (rating.games or math.inf), 1)
            share, done_to = (share, "rated") if self._measured is None else (self._measured, "measured")
            work, stage = training.seconds + share * rating.seconds, f"is {share:.0%} {done_to}"
        point = now, self._earlier.games + games, self._earlier.seconds + work
        if not (self._origin or point[2]):  # starting actors and compiling say nothing of the speed
            return
        self._origin, self._shown = self._origin or point, now
        seconds, played, done = (new - old for new, old in zip(point, self._origin, strict=True))
        if seconds >= _EVIDENCE and done > 0:
            spent = self._spent + now - self._began
            left = self._seconds_left(training.seconds + rating.seconds - work, seconds / done, spent)
            speed = played / seconds
            rate = f"{speed:,.0f}" if speed >= 100 else f"{speed:.2g}" if speed < 10 else f"{speed:.0f}"
            parts = [f"generation {self._generation} {stage}", f"{rate} games/s"] if played else []
            self._show(spent / (spent + left), ", ".join([*parts, f"about {duration(left)} left"]))

    def _seconds_left(self, work: float, slowness: float, spent: float) -> float:
        """`work` is the estimate for the rest of this generation, which is finished whatever the `time`."""
        config = self._config
        if self._later is None:
            last = config.generations
            self._later = self._estimate.seconds(self._generation + 1, last) if last else math.inf
        return max(work * slowness, min((work + self._later) * slowness, (config.time or math.inf) - spent))
