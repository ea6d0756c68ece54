"""The unit of work that an actor is given."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from actors.players.group import line_up
from actors.players.history import HistoryPlayer, unmerge_for
from actors.players.player import Player
from actors.players.table import to_tabular
from actors.players.transcripts import Line
from actors.progress import Played, report
from actors.rollouts.episodes import play
from actors.rollouts.recorders import Recorder
from games.compilation.unmerged import Unmerged
from games.game import Game, States


@dataclass(frozen=True)
class Request:
    """Games that somebody wants played.

    The player takes `seats` in turn, and its decisions are recorded. When it is its own opponent,
    so is every decision made in those seats. A `HistoryPlayer` is recorded in the unmerged game.

    Asking for both seats asks for all, in a game that has more. Against the league, `seats` count
    teams and the player takes a whole one. An `opponent` that is named has every other seat.
    """

    player: Player
    opponent: Player | None  # None leaves the choice to the league
    games: int
    recorder: Recorder
    seats: tuple[int, ...] = (0, 1)


@dataclass(frozen=True)
class Batch:
    """What came of one job."""

    record: Any  # the recorder's
    games: int
    moves: int
    payoff: float  # the player's total
    seconds: float
    capped: int = 0  # games that the move limit ended


@dataclass(frozen=True)
class Job:
    """A pure function of its fields and the game: it gives the same batch wherever it is run."""

    player: Player
    opponent: Player
    games: int
    recorder: Recorder
    seats: tuple[int, ...]
    seed: tuple[int, ...]
    starts: States | None = (
        None  # [games] where play begins if not at the start, as `unmerge_for` gives the game
    )
    openings: Sequence[Line] | None = None  # [games] the moves that lead to `starts`
    alone: bool = False  # the player has only its seat, and not that seat's team

    def run(self, game: Game) -> Batch:
        began = time.perf_counter()
        cycle = np.array(self.seats if game.players > 1 else (0,), np.int8)
        seats = cycle[np.arange(self.games) % len(cycle)]
        game, (player, opponent) = unmerge_for(game, self.player, self.opponent)
        starts = game.start(self.games) if self.starts is None else self.starts
        openings = [()] * self.games if self.starts is None else self.openings
        seated, rng = line_up(game, player, opponent, self.alone), np.random.default_rng(self.seed)
        episodes = play(game, player, opponent, starts, seats, rng, openings, seated)
        if isinstance(game, Unmerged) and not isinstance(self.player, HistoryPlayer):
            episodes = replace(
                episodes, states=game.nodes[episodes.states], finals=game.nodes[episodes.finals]
            )
            game = game.merged
        recorded = seated.seating == 0
        if len(cycle) < game.side_count:  # it learns only in the seats that it asked for
            recorded &= seated.own[cycle].any(axis=0)
        record = self.recorder.record(game, episodes, (recorded | seated.own).take(seats, 0))
        payoff = float(game.payoff_of(episodes.finals, seats).sum())
        capped = int(game.capped(episodes.finals).sum())
        report(Played(0, self.games, len(episodes.moves)))
        return Batch(record, self.games, len(episodes.moves), payoff, time.perf_counter() - began, capped)


@dataclass(frozen=True)
class Computation:
    """A job that plays no games, such as an exact measurement. Its batch's record is the function's value."""

    player: Player
    opponent: Player
    function: Callable[[Game, Player, Player], Any]  # pure, and importable by an actor
    name: str = ""  # by which its progress is followed; it is not, without one
    games = 0

    def run(self, game: Game) -> Batch:
        began = time.perf_counter()
        value = self.function(game, self.player, self.opponent)
        return Batch(value, 0, 0, 0.0, time.perf_counter() - began)


def split(
    game: Game, request: Request, opponents: Iterable[Player], games_per_job: int, seed: tuple[int, ...]
) -> list[Job]:
    """A request as jobs, each against the next of `opponents`."""
    player, seats, alone = to_tabular(game, request.player), request.seats, request.opponent is not None
    if not game.scalar:
        every = range(game.players) if alone else game.first_seats
        # Who gets the games that are left over changes with the seed.
        rotated = tuple(np.roll(every, sum(seed) % len(every)).tolist())
        seats = rotated if len(seats) > 1 else (every[seats[0] % len(every)],)
    return [
        Job(
            player,
            to_tabular(game, opponent),
            min(games_per_job, request.games - start),
            request.recorder,
            seats[start % len(seats) :] + seats[: start % len(seats)],
            (*seed, index),
            alone=alone,
        )
        for index, (start, opponent) in enumerate(
            zip(range(0, request.games, games_per_job), opponents, strict=False)
        )
    ]


class Pending(Protocol):
    def result(self) -> list[Batch]:
        """Wait for the batches, which come in the order of their jobs."""

    def wait(self) -> list[Batch]:
        """Like `result`, but a record may be left where it was made, with a reference in its place."""

    def cancel(self) -> None:
        """Nobody wants the batches any more."""


class Pool(Protocol):
    """Somewhere to run one game's jobs."""

    @property
    def actors(self) -> int:
        """How many are alive."""

    @property
    def redone(self) -> int:
        """How many jobs were lost and run again."""

    @property
    def seconds(self) -> tuple[float, float]:
        """For how long the actors have been busy, and alive, in all."""

    def submit(self, jobs: Sequence[Job | Computation]) -> Pending: ...


@dataclass(frozen=True)
class Finished:
    batches: list[Batch]

    def result(self) -> list[Batch]:
        return self.batches

    wait = result

    def cancel(self) -> None:
        pass


@dataclass(frozen=True)
class LocalPool:
    """Runs jobs at once, in this process."""

    game: Game
    actors: int = 0
    redone: int = 0
    seconds: tuple[float, float] = 0, 0

    def submit(self, jobs: Sequence[Job | Computation]) -> Finished:
        return Finished([job.run(self.game) for job in jobs])
