"""A match's figures, from the endings of its games: all of them with their probabilities, or a sample."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from games.game import Array, Game
from games.payoffs import margins
from league.rating.contests import contest_evidence, contest_score
from league.rating.elo import Z95
from league.rating.intervals import bounded_interval, mean_interval
from league.storage.records import Pairing

EXACT_CONTESTS = 400  # an exact result's weight in the ratings

Interval = tuple[float, float]


class Tally(NamedTuple):
    """Per game, for the player. A game that the move limit ended is not among the draws.

    At a table, a win is first place alone, and a draw is a share of it, even in a capped game that is scored.
    """

    win: float
    draw: float
    loss: float
    payoff: float


@dataclass(frozen=True)
class Sample:
    """The games behind a sampled result. Each opening is played once on each side, in a row."""

    seats: Array  # [games] the player's
    payoffs: Array  # [games] the player's
    lines: list[tuple[int, ...]]  # every move, the opening's included
    openings: list[int]  # how many of each line's moves were its opening
    starts: list[int]  # the hash of each position after its opening
    grades: Array | None = None  # as in `GradedResults`
    resigned: tuple[int, ...] = ()  # the games that the loser resigned
    capped: tuple[int, ...] = ()  # the games that the move limit ended
    returns: Array | None = None  # [games, players], unless the game is scalar
    idle_moves: int = 0  # the game's

    def resignations(self) -> tuple[int, int]:
        """How many games the player resigned, and how many the opponent."""
        own = int((self.payoffs[list(self.resigned)] < 0).sum())
        return own, len(self.resigned) - own

    def games(self) -> list[Hashable]:
        """Equal for games that repeat each other, even if their openings took different routes."""
        played = (line[max(n, self.idle_moves) :] for line, n in zip(self.lines, self.openings, strict=True))
        return list(zip(self.seats.tolist(), self.starts, played, strict=True))


@dataclass(frozen=True)
class Match:
    seats: list[Tally]  # by side
    score: float  # of a contest; in a game of one side, the mean payoff
    contests: float  # how much evidence it is
    score_interval: Interval | None = None  # 95%
    payoff_interval: Interval | None = None
    sample: Sample | None = None  # None if exact
    capped: tuple[float, ...] = (0.0, 0.0)  # by seat: the share of games that the move limit ended
    outcomes: tuple[Array, Array] | None = field(default=None, compare=False, repr=False)
    """The margins and probabilities behind the score, as `contest_score` takes them."""
    swapped: Sample | None = None  # the games in which the opponent sat alone, if the score counts them too

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample in (self.sample, self.swapped) if sample]

    @property
    def games(self) -> int:
        """That were sampled for the score."""
        return sum(len(sample.lines) for sample in self.samples)

    @property
    def distinct_games(self) -> int:
        return sum(len(set(sample.games())) for sample in self.samples)

    @property
    def tally(self) -> Tally:
        """Seats averaged."""
        return Tally(*np.mean(self.seats, axis=0).tolist())

    def pairing(self, player: str, opponent: str) -> Pairing:
        low, high = self.score_interval or (0, 0)
        variance = ((high - low) / 2 / Z95) ** 2
        sampled = self.score_interval, self.games
        first_seat = self.seats[0].payoff
        return Pairing(
            player, opponent, self.score, self.contests, variance, *self.tally, *sampled, first_seat
        )


def summarise(game: Game, sample: Sample) -> Match:
    by_seat = sample.payoffs.reshape(-1, game.side_count).T  # [sides, openings]
    leads = by_seat[..., None]
    if sample.returns is not None:
        leads = by_side(game, sample.returns.reshape(-1, game.side_count, game.players).swapaxes(0, 1))[1]
    probs = np.full(by_seat.shape, 1 / by_seat.shape[1])
    capped = np.isin(np.arange(by_seat.size), sample.capped).reshape(-1, game.side_count).T
    match, independent = (
        match_of(game, by_seat, probs, probs * capped, leads),
        independent_openings(game, sample),
    )
    paired = by_seat.mean(axis=0)
    if game.side_count == 1:
        interval = mean_interval(paired, independent)
        return replace(
            match, contests=independent, score_interval=interval, payoff_interval=interval, sample=sample
        )
    contests, (low, high) = contest_evidence(leads, independent, match.score, game.graded, game.scalar)
    if game.graded:
        payoffs = mean_interval(paired, independent)
    elif sample.returns is not None:
        least, most = sample.returns.min(), sample.returns.max()  # if they are equal, nothing gives a scale
        payoffs = (
            bounded_interval(paired, independent, game.side_count, least, most) if least < most else None
        )
    else:
        stake = float(np.abs(by_seat).max()) or 1.0
        payoffs = stake * (2 * low - 1), stake * (2 * high - 1)
    return replace(
        match, contests=contests, score_interval=(low, high), payoff_interval=payoffs, sample=sample
    )


def by_side(game: Game, returns: Array) -> tuple[Array, Array]:
    """From [sides, endings, players]: each side's own payoffs, and its leads over the other sides."""
    payoffs = np.stack([own[:, seat] for own, seat in zip(returns, game.first_seats, strict=True)])
    if game.side_count == 1:
        return payoffs, payoffs[..., None]
    return payoffs, np.stack([margins(own, game.teams, side) for side, own in enumerate(returns)])


def match_of(game: Game, payoffs: Array, probs: Array, capped: Array, leads: Array | None = None) -> Match:
    """As if exact, from arrays [sides, endings]. `capped` is the part of `probs` that hit the move limit.

    `leads` have a last axis for the other sides. In a scalar game the payoffs say who leads.
    """
    leads = payoffs[..., None] if leads is None else leads
    no_draws = np.zeros_like(capped) if game.scores_capped and not game.scalar else capped
    seats = [
        Tally._make(float(mean) + 0.0 for mean in (c @ (m > 0), (c - cut) @ (m == 0), c @ (m < 0), c @ p))
        for p, m, c, cut in zip(payoffs[: game.side_count], leads.min(axis=-1), probs, no_draws, strict=False)
    ]
    score = seats[0].payoff if game.side_count == 1 else contest_score(leads, probs, game.graded)
    shares = tuple(capped[: game.side_count].sum(axis=1).tolist())
    return Match(seats, score, EXACT_CONTESTS, capped=shares, outcomes=(leads, probs))


def independent_openings(game: Game, sample: Sample) -> float:
    """How many openings the sample is worth. Without chance, repeats add nothing (Kish's effective size)."""
    games = sample.games()
    pairs = Counter(zip(*(games[side :: game.side_count] for side in range(game.side_count)), strict=True))
    if len(pairs) > 1 and (game.stochastic or game.simultaneous):
        return pairs.total()
    return pairs.total() ** 2 / sum(count**2 for count in pairs.values())
