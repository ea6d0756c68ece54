"""What a run remembers. The terminal and MLflow each render these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from games.identity import Identity

CHANGEABLE = frozenset({"generations", "time", "until", "actors", "keep_states", "mlflow", "cluster"})
"""Settings that decide when to stop and where to run, and so leave the members as they are."""

UNFORKABLE = frozenset({"game", "node_budget", "start", "league.opening_moves", "league.simulations"})
"""Settings that a fork cannot change, since they say what its ratings mean or what happened at its start."""

BOTTLENECKS = {
    "actors": "more `actors` would help",
    "learner": "more `learner.shards`, a GPU or less reuse of each game would help",
    "driver": "a larger `games_per_job` would help",
    "jobs": "too few or too short ones are under way; a larger `jobs`, `lag` or `games_per_job` would help",
    "rating": "`league.rating_lag=1`, more `rounds` or fewer `league.rating_games` would help",
    "saving": "`league.rating_lag=1` or more `rounds` would help",
}
"""What may limit a run's speed, and the remedy."""

_ADDED = frozenset({"league.opening_moves", "league.simulations", "learner.cell_kinds", "learner.ties"})
"""Settings that 0.1.0 lacked. Unset, they are left out, so that its runs keep their default folders."""


@dataclass(frozen=True)
class Inherited:
    """Training in another run, behind the members that a run's learners start from."""

    games: int
    seconds: float


@dataclass(frozen=True)
class Fork:
    """Where a run branched off another, whose generations up to there it holds too."""

    id: str  # the other run's
    location: str  # where that was at the time
    generation: int  # the last that they share
    changes: dict[str, tuple[Any, Any]]  # by dotted key: the setting before and after
    clocks: dict[str, tuple[int, int]] = field(
        default_factory=dict
    )  # by agent: its learner's rounds and games


@dataclass(frozen=True)
class Manifest:
    """What a run is: enough to carry it on with none of the user's files."""

    id: str
    name: str  # of the preset or the configuration file
    config: dict[str, Any]  # resolved
    game: Identity
    sources: dict[str, str]  # by name in `config`: the text of users' files, or the hash of a borrowed member
    measured: dict[str, str]  # for each agent: which policy is frozen, and what its learner looked at
    opening_moves: int | None = None  # of its rating games; None if 0.1.0 began it
    inherited: dict[str, Inherited] | None = None  # through `start`, by each ancestor's id; None if unknown
    forks: list[Fork] = field(default_factory=list)  # oldest first: the last names this run's parent
    teams: list[list[int]] | None = None  # the seats of each side; None in a scalar game
    inexact: str | None = None  # why exact figures are withheld, if that is not for the game's size

    def fixed_settings(self) -> dict[str, Any]:
        """By dotted key: the settings that change the result."""
        fixed = ((key, value) for key, value in _flatten(self.config) if not _changeable(key))
        return {key: value for key, value in fixed if value is not None or not _added(key)}

    def changes_to(self, other: "Manifest") -> dict[str, tuple[Any, Any]]:
        """By dotted key: the fixed settings that differ, here and there."""
        old, new = self.fixed_settings(), other.fixed_settings()
        return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}

    def changeable_settings(self) -> dict[str, Any]:
        return {key: value for key, value in _flatten(self.config) if _changeable(key)}


@dataclass(frozen=True, slots=True)  # a large league reads hundreds of thousands
class Pairing:
    """A result between two players, for the first. Members go by their hash and baselines by name."""

    player: str
    opponent: str
    score: float  # of a contest; a draw counts half
    contests: float  # its weight in the ratings
    variance: float  # of `score`; 0 if it is exact
    win: float
    draw: float
    loss: float
    payoff: float
    interval: tuple[float, float] | None = None  # 95%, of `score`; 0.1.0 kept only the variance
    games: int = 0  # that were sampled, repeats included; 0.1.0 kept no count
    first_seat: float | None = None  # its payoff in that seat alone; 0.1.0 kept none


@dataclass(frozen=True)
class LowerBound:
    """What a freshly trained exploiter wins from a member in new games, seats averaged.

    Unless the game is scalar, that is less what the member wins in its place.
    """

    value: float  # the lower end of the payoff's 95% interval: `exploitability_lower_bound`
    payoff: float
    training_games: int  # the exploiter's budget
    scoring_games: int
    lost: list[int] | None  # the moves of a game that the member lost, if it lost any
    seat: int | None  # the member's in that game


@dataclass(frozen=True)
class Exploit:
    """What an exact best response does to one seat of a player."""

    payoff: float  # the responder's
    line: list[int] | None = None  # the moves of the likeliest game that it wins, if it wins any


@dataclass(frozen=True)
class Member:
    name: str  # AGENT-GENERATION
    agent: str
    hash: str
    elo: float | None  # as logged: comparable along the run, and never revised
    exploitability: float | None  # only ever exact
    score: float | None  # mean payoff in a single-player or cooperative game
    metrics: dict[str, float] = field(default_factory=dict)  # the training return, losses and the like
    role: str = "main"  # or "main_exploiter", "league_exploiter" or "nash_exploiter"
    measures: dict[str, float] = field(default_factory=dict)  # the game's own, such as `wrong_moves`
    lower_bound: LowerBound | None = None
    simulations: int | None = None  # of the search behind its ratings and every figure but `metrics`
    skipped: bool = False  # `league.measure_every` left it without an exploitability
    exploits: list[Exploit] = field(default_factory=list)  # by seat; kept only where they are slow to find
    nash_conv: float | None = None  # `exploitability` times the players; None in a scalar game
    has_partners: bool = False  # NashConv is blind to what they gain together, so it does not rank members


@dataclass(frozen=True, slots=True)
class MetaResult:
    """What one member, in the first seat, wins from another in the second. They go by their hashes."""

    first: str
    second: str
    payoff: float
    games: int = 0  # that were sampled; 0 if it is exact


@dataclass(frozen=True)
class NashMixture:
    """The equilibrium of the game in which each seat chooses a member: `RUN@nash`."""

    weights: list[dict[str, float]]  # by seat, then member's name; only those above 0
    exploitability: float | None  # only ever exact
    candidates: list[str] = field(default_factory=list)  # hashes beside the panel's, the last needed first
    results: list[MetaResult] = field(default_factory=list)  # new ones only

    @property
    def members(self) -> list[str]:
        """The names of those with weight in either seat."""
        return [*self.weights[0] | self.weights[1]]

    def weights_of(self, names: Sequence[str]) -> list[list[float]]:
        """[2, names]"""
        return [[float(seat.get(name, 0)) for name in names] for seat in self.weights]


@dataclass(frozen=True)
class Replacement:
    """A main agent that took over a stronger one's learner at the end of a generation."""

    agent: str
    parent: str
    settings: dict[str, float]  # by key of the learner: its values from now on, or a schedule's start
    fitness: float | None = None  # its mean score against the other main agents, or alone
    parent_fitness: float | None = None


@dataclass(frozen=True)
class Generation:
    generation: int  # from 1
    games: int  # training games so far
    seconds: float  # so far, over every attempt that was committed
    timestamp: int  # milliseconds since 1970
    games_per_second: float  # in this generation, rating included
    split: dict[str, float]  # this generation's seconds: playing, learning, rating, saving
    actors: int
    redone_jobs: int  # so far
    members: list[Member]
    pairings: list[Pairing]  # new ones only
    thinned: list[str]  # members that leave the league, and whose files go
    met: dict[str, dict[str, int]] = field(default_factory=dict)  # training games by agent, then opponent
    nash: dict[str, float] = field(default_factory=dict)  # by hash: the weight of each member of the panel
    trials: dict[str, dict[str, float]] = field(default_factory=dict)  # by exploiter, then hash: its score
    cpu_seconds: float | None = None  # the driver's so far, in playing and learning; 0.1.0 kept none
    comparable_elo: bool = False  # 0.1.0 recorded each generation's own fit instead
    busy: dict[str, float] = field(default_factory=dict)  # share of its time: of the actors, and the learners
    bottleneck: str | None = None  # a key of `BOTTLENECKS`; there are neither without actors
    mixture: NashMixture | None = None  # only with a panel, in a two-player zero-sum game
    playoff: list[Pairing] = field(default_factory=list)  # fresh games among the best, where the run ended
    replacements: list[Replacement] = field(default_factory=list)


def _added(key: str) -> bool:
    """A learner's settings may also be an agent's, or the lower bound's."""
    return any(f".{key}".endswith(f".{added}") for added in _ADDED)


def _changeable(key: str) -> bool:
    return key.partition(".")[0] in CHANGEABLE or key.endswith(".device")


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
