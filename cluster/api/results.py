"""What `evaluate`, `arena` and `exploitability` return. Fields are named as in the commands' JSON.

An interval is 95%, and None where the result is exact.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeatResult:
    """Per game, for the player in one seat."""

    win: float
    draw: float
    loss: float
    payoff: float
    capped: float = 0.0


@dataclass(frozen=True)
class MatchResult:
    """Per game, for `player`, with the seats averaged."""

    player: str
    opponent: str | None  # None in a single-player game, as are `win`, `draw` and `loss`
    exact: bool
    win: float | None
    draw: float | None
    loss: float | None
    payoff: float
    payoff_low: float | None
    payoff_high: float | None
    score: float  # the chance of winning a contest; in a single-player game, the mean payoff
    score_low: float | None
    score_high: float | None
    games: int | None  # None where the result is exact
    seats: tuple[SeatResult, ...]  # in each seat, or each team; empty in a game of one side
    capped: float = 0.0  # the share of games that the move limit ended; none of them is in `draw`
    resigned: int = 0  # games that `player` gave up, which count among its losses
    opponent_resigned: int = 0


@dataclass(frozen=True)
class SprtResult:
    decision: str  # "pass", "fail" or "undecided"
    games: int  # 0 where the result is exact
    llr: float | None  # the log-likelihood ratio; None where the result is exact
    llr_lower: float
    llr_upper: float


@dataclass(frozen=True)
class Evaluation:
    game: str
    player: str
    exact: bool
    score: float  # the mean over the opponents; in a single-player game, the player's mean payoff
    exploitability: float | None  # only ever exact
    matches: tuple[MatchResult, ...]  # by opponent; in a single-player game, the player's own comes first
    sprt: SprtResult | None = None  # if a test was asked for
    nash_conv: float | None = None  # `exploitability` times the players, unless they are two zero-sum ones


@dataclass(frozen=True)
class Rating:
    name: str
    elo: float  # with `random` at 0
    elo_low: float | None
    elo_high: float | None
    nash_weight: float
    nash_average: float


@dataclass(frozen=True)
class Tournament:
    game: str
    exact: bool
    matches: tuple[MatchResult, ...]  # each pair once
    ratings: tuple[Rating, ...]  # best first
    cycles: tuple[tuple[str, ...], ...]  # each player beats the next, and the last beats the first


@dataclass(frozen=True)
class Exploitability:
    game: str
    player: str
    value: float  # NashConv divided by the players, in the game's payoffs
    best_response_payoffs: tuple[float, ...]
    """Against the player in the first seat, and in the second. With more seats, by the responder's own."""
    nash_conv: float | None = None  # as in `Evaluation`
