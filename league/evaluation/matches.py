"""The result between two players: exact where the game and both players allow it, else sampled."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, cast

import numpy as np

from actors.opponents.grading import GradedResults, RecordGrades
from actors.players.history import HistoryPlayer, unmerge_for
from actors.players.plans import has_plan
from actors.players.player import Player, Policy
from actors.players.table import tabulate, to_tabular
from actors.rollouts.jobs import Computation, Job, LocalPool, Pool
from actors.rollouts.recorders import RecordResults, Results
from games.compilation.compiled import Compiled
from games.exact import factored
from games.exact.outcomes import capped_distribution, payoff_distribution
from games.factorisation.form import factorisation_of
from games.game import Array, Game, States
from league.evaluation.factored import Measured, measure, unmeasured
from league.evaluation.openings import Line, default_length, random_openings
from league.rating.contests import HANDS, contest_score
from league.rating.elo import Z95
from league.rating.intervals import mean_interval, score_interval
from league.storage.records import Pairing

MAX_GAMES = 1_000_000  # in one sampled match
EXACT_CONTESTS = 400  # an exact result's weight in the ratings

Interval = tuple[float, float]


class Tally(NamedTuple):
    """Per game, for the player. A game that the move limit ended is never among the draws."""

    win: float
    draw: float
    loss: float
    payoff: float


@dataclass(frozen=True)
class Sample:
    """The games behind a sampled result. Games 2n and 2n + 1 share an opening, with seats swapped."""

    seats: Array  # [games] the player's
    payoffs: Array  # [games] the player's
    lines: list[tuple[int, ...]]  # every move, the opening's included
    openings: list[int]  # how many of each line's moves were its opening
    starts: list[int]  # the hash of each position after its opening
    grades: Array | None = None  # as in `GradedResults`
    resigned: tuple[int, ...] = ()  # the games that the loser resigned
    capped: tuple[int, ...] = ()  # the games that the move limit ended

    def resignations(self) -> tuple[int, int]:
        """How many games the player resigned, and how many the opponent."""
        own = int((self.payoffs[list(self.resigned)] < 0).sum())
        return own, len(self.resigned) - own

    def games(self) -> list[Hashable]:
        """Equal for games that repeat each other, even if their openings took different routes."""
        played = (line[opening:] for line, opening in zip(self.lines, self.openings, strict=True))
        return list(zip(self.seats.tolist(), self.starts, played, strict=True))


@dataclass(frozen=True)
class Match:
    seats: list[Tally]
    score: float  # of a contest; in a single-player game, the mean payoff
    contests: float  # how much evidence it is
    score_interval: Interval | None = None  # 95%
    payoff_interval: Interval | None = None
    sample: Sample | None = None  # None if exact
    capped: tuple[float, ...] = (0.0, 0.0)  # by seat: the share of games that the move limit ended

    @property
    def tally(self) -> Tally:
        """Seats averaged."""
        return Tally(*np.mean(self.seats, axis=0).tolist())

    def pairing(self, player: str, opponent: str) -> Pairing:
        low, high = self.score_interval or (0, 0)
        variance = ((high - low) / 2 / Z95) ** 2
        sampled = self.score_interval, len(self.sample.lines) if self.sample else 0
        first_seat = self.seats[0].payoff
        return Pairing(
            player, opponent, self.score, self.contests, variance, *self.tally, *sampled, first_seat
        )


@dataclass(frozen=True)
class Sampling:
    games: int = 400
    opening_moves: int | None = None  # by default, enough to make nearly all pairs of games distinct
    seed: tuple[int, ...] = (0,)
    games_per_job: int = 50
    always: bool = False  # even where the result could be exact
    grade: bool = False  # the player's moves, against perfect play
    on_actors: bool = False  # exact results too are worked out in the pool, and not in this process
    measure: bool = True  # without it, a factored game's results are exact only between `Measured` players


def measurable(game: Game, player: Player) -> bool:
    """Whether the player's exact figures can be had in reasonable time."""
    if factorisation_of(game):
        return has_plan(unmeasured(player))
    if isinstance(player, HistoryPlayer):
        return isinstance(game, Compiled)
    return isinstance(game, Compiled) and isinstance(player, Policy) and (game.small or not player.costly)


def table_of(game: Game, player: Player) -> tuple[Compiled, Array]:
    """The form of the game in which a `measurable` player of a compiled game is a table, and that table."""
    game, [player] = unmerge_for(game, player)
    assert isinstance(game, Compiled) and isinstance(player, Policy)
    return game, tabulate(game, player)


def is_sampled(game: Game, player: Player, opponent: Player, sampling: Sampling) -> bool:
    if factorisation_of(game) and not sampling.measure:
        return sampling.always or not (isinstance(player, Measured) and isinstance(opponent, Measured))
    return sampling.always or not (measurable(game, player) and measurable(game, opponent))


def play_matches(
    game: Game, pairs: Sequence[tuple[Player, Player]], pool: Pool, sampling: Sampling
) -> list[Match]:
    """Each player against its opponent. In a single-player game the opponent plays no part."""
    jobs: list[Job | Computation] = []
    sampled, exact = {}, {}  # by pair: where its jobs are
    needed = [each for pair in pairs if not is_sampled(game, *pair, sampling) for each in pair]
    ready = dict(zip(needed, measure(game, needed, pool), strict=True))
    for index, (player, opponent) in enumerate(pairs):
        if is_sampled(game, player, opponent, sampling):
            player, opponent = unmeasured(player), unmeasured(opponent)
            rng = np.random.default_rng((*sampling.seed, index))
            played, count = unmerge_for(game, player, opponent)[0], -(-sampling.games // game.players)
            # A sample that stands in for an exact result must estimate that result, so it has no opening.
            stands_in = not sampling.always and measurable(game, player) and measurable(game, opponent)
            starts, lines = random_openings(
                played, count, 0 if stands_in else opening_moves(game, sampling), rng
            )
            starts = np.repeat(starts, game.players, axis=0)  # each once per seat
            openings = [line for line in lines for _ in range(game.players)]
            own = _jobs(game, player, opponent, starts, openings, sampling, index)
            sampled[index] = len(jobs), len(jobs) + len(own), openings, played.state_hashes(starts).tolist()
            jobs += own
        elif sampling.on_actors and not factorisation_of(game):
            exact[index] = len(jobs)
            jobs.append(Computation(player, opponent, exact_match))
    records = [batch.record for batch in pool.submit(jobs).result()] if jobs else []
    found: dict[int, Match] = {index: records[place] for index, place in exact.items()}
    for index, (first, end, openings, hashes) in sampled.items():
        found[index] = summarise(game, _collect(records[first:end], openings, hashes))
    return [found.get(index) or exact_match(game, ready[a], ready[b]) for index, (a, b) in enumerate(pairs)]


def exact_match(game: Game, player: Player, opponent: Player) -> Match:
    if form := factorisation_of(game):
        one, two = (
            cast(Measured, each).reaches for each in measure(game, [player, opponent], LocalPool(game))
        )
        probs = np.stack(
            [factored.payoff_distribution(form, a[0], b[1]) for a, b in ((one, two), (two, one))]
        )
        return _match(game, np.stack([form.payoffs, -form.payoffs]), probs, np.zeros_like(probs))
    game, (player, opponent) = unmerge_for(game, player, opponent)
    game, own = table_of(game, player)
    other = own if opponent is player else table_of(game, opponent)[1]
    probs = np.stack([payoff_distribution(game, own, other), payoff_distribution(game, other, own)])
    capped = np.stack([capped_distribution(game, own, other), capped_distribution(game, other, own)])
    return _match(game, np.stack([game.payoffs, -game.payoffs]), probs, capped)


def summarise(game: Game, sample: Sample) -> Match:
    by_seat = sample.payoffs.reshape(-1, game.players).T  # [seats, pairs]
    probs = np.full(by_seat.shape, 1 / by_seat.shape[1])
    capped = np.isin(np.arange(by_seat.size), sample.capped).reshape(-1, game.players).T
    match = _match(game, by_seat, probs, probs * capped)
    contests, scores, payoffs = _evidence(game, by_seat, match.score, _independent(game, sample))
    return replace(match, contests=contests, score_interval=scores, payoff_interval=payoffs, sample=sample)


def _evidence(
    game: Game, by_seat: Array, score: float, independent: float
) -> tuple[float, Interval | None, Interval | None]:
    """How many contests a sample is worth, and the intervals of its score and its payoff."""
    paired = by_seat.mean(axis=0)
    if game.players == 1:
        interval = mean_interval(paired, independent)
        return independent, interval, interval
    if not game.graded:
        low, high = score_interval((1 + np.sign(by_seat)).mean(axis=0) / 2, independent)
        stake = float(np.abs(by_seat).max()) or 1.0
        return 2 * independent, (low, high), (stake * (2 * low - 1), stake * (2 * high - 1))
    # A contest's total is close to normal, so the payoff's interval carries over to the score's.
    low, high, payoffs = 0.0, 1.0, mean_interval(paired, independent)
    if payoffs is not None:
        total = NormalDist(0, float(paired.std(ddof=1)) / (HANDS / 2) ** 0.5)
        low, high = min(score, total.cdf(payoffs[0])), max(score, total.cdf(payoffs[1]))
    return 2 * independent / HANDS, (low, high), payoffs


def opening_moves(game: Game, sampling: Sampling) -> int:
    return default_length(game, sampling.games) if sampling.opening_moves is None else sampling.opening_moves


def too_few_distinct(game: Game, matches: Iterable[Match]) -> str | None:
    """A warning, if most games of some match repeat others. Cards and joint moves repeat by nature."""
    if (game.stochastic and game.hidden) or game.simultaneous:
        return None
    counts = [(len(set(m.sample.games())), len(m.sample.lines)) for m in matches if m.sample]
    distinct, games = min(counts, default=(0, 0))
    return f"only {distinct:,} of a match's {games:,} games were distinct" if 2 * distinct < games else None


def _match(game: Game, payoffs: Array, probs: Array, capped: Array) -> Match:
    """As if exact, from arrays [seats, endings]. `capped` is the part of `probs` that hit the move limit."""
    seats = [
        Tally._make(float(mean) + 0.0 for mean in (c @ (p > 0), (c - cut) @ (p == 0), c @ (p < 0), c @ p))
        for p, c, cut in zip(payoffs[: game.players], probs, capped, strict=False)
    ]
    score = seats[0].payoff if game.players == 1 else contest_score(payoffs, probs, game.graded)
    return Match(seats, score, EXACT_CONTESTS, capped=tuple(capped[: game.players].sum(axis=1).tolist()))


def _independent(game: Game, sample: Sample) -> float:
    """How many pairs the sample is worth. Without chance, repeats add nothing (Kish's effective size)."""
    games = sample.games()
    pairs = Counter(zip(*(games[seat :: game.players] for seat in range(game.players)), strict=True))
    if len(pairs) > 1 and (game.stochastic or game.simultaneous):
        return pairs.total()
    return pairs.total() ** 2 / sum(count**2 for count in pairs.values())


def _jobs(
    game: Game,
    player: Player,
    opponent: Player,
    starts: States,
    openings: list[Line],
    sampling: Sampling,
    index: int,
) -> list[Job]:
    players, size = (to_tabular(game, player), to_tabular(game, opponent)), sampling.games_per_job // 2 * 2
    recorder = RecordGrades() if sampling.grade else RecordResults()
    parts = [
        (starts[first : first + size], openings[first : first + size])
        for first in range(0, len(starts), size)
    ]
    return [
        Job(*players, len(part), recorder, (0, 1), (*sampling.seed, index, 1 + number), part, lines)
        for number, (part, lines) in enumerate(parts)
    ]


def _collect(results: list[Results], openings: list[tuple[int, ...]], starts: list[int]) -> Sample:
    played = [
        tuple(moves.tolist()) for result in results for moves in np.split(result.moves, result.first[1:-1])
    ]
    grades = [result.grades for result in results if isinstance(result, GradedResults)]
    resigned = [np.zeros_like(r.seats) if r.resigned is None else r.resigned for r in results]
    capped = [np.zeros_like(r.seats) if r.capped is None else r.capped for r in results]
    return Sample(
        np.concatenate([result.seats for result in results]),
        np.concatenate([result.payoffs for result in results]),
        [opening + rest for opening, rest in zip(openings, played, strict=True)],
        [len(opening) for opening in openings],
        starts,
        np.sum(grades, axis=0) if grades else None,
        tuple(np.flatnonzero(np.concatenate(resigned)).tolist()),
        tuple(np.flatnonzero(np.concatenate(capped)).tolist()),
    )
