"""What a run remembers. The terminal and MLflow each render these."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from games.identity import Identity

CHANGEABLE = frozenset({"generations", "time", "actors", "keep_states", "mlflow", "cluster"})
"""Settings that decide when to stop and where to run, and so leave the members as they are."""


@dataclass(frozen=True)
class Manifest:
    """What a run is: enough to carry it on with none of the user's files."""

    id: str
    name: str  # of the preset or the configuration file
    config: dict[str, Any]  # resolved
    game: Identity
    sources: dict[str, str]  # by name in `config`: the text of users' files, or the hash of a borrowed member
    measured: dict[str, str]  # for each agent: which policy is frozen, and what its learner looked at

    def fixed_settings(self) -> dict[str, Any]:
        """By dotted key: the settings that change the result."""
        return {key: value for key, value in _flatten(self.config) if not _changeable(key)}

    def changeable_settings(self) -> dict[str, Any]:
        return {key: value for key, value in _flatten(self.config) if _changeable(key)}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Manifest":
        return Manifest(**{**fields, "game": Identity(**fields["game"])})


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Member:
    name: str  # AGENT-GENERATION
    agent: str
    hash: str
    elo: float | None  # the fit when its generation was committed
    exploitability: float | None  # only ever exact
    score: float | None  # mean payoff in a single-player game
    metrics: dict[str, float] = field(default_factory=dict)  # the training return, losses and the like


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

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Generation":
        members = [Member(**member) for member in fields["members"]]
        pairings = [Pairing(**pairing) for pairing in fields["pairings"]]
        return Generation(**{**fields, "members": members, "pairings": pairings})


def _changeable(key: str) -> bool:
    return key.partition(".")[0] in CHANGEABLE or key.endswith(".device")


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
