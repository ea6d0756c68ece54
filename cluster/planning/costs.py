"""What the parts of a run cost, in seconds of one CPU."""

from dataclasses import dataclass
from typing import NamedTuple


class Linear(NamedTuple):
    """A quantity that grows with the number of games."""

    fixed: float = 0.0
    per_game: float = 0.0

    def at(self, games: float) -> float:
        return self.fixed + self.per_game * games


@dataclass(frozen=True)
class AgentCosts:
    """`job` goes by the games of a job, and the other lines by those of a round."""

    job: Linear | None  # on an actor; None if the learner plays no games
    serial: Linear  # the part of an update that shards do not divide
    network: Linear = Linear()  # noqa: RUF009 (the part that they do: the rows of forward and backward passes)
    passes: Linear = Linear()  # noqa: RUF009 (how many of those)
    threaded: float = 0.0  # the share of `network` that a second thread takes, if there are no shards
    weight_bytes: int = 0  # of its largest network
    most_shards: int = 1  # the rows of its largest pass, if it takes shards
    driver: float = 0.0  # to ask for a round's games, and to tabulate and pickle its players
    lag: int = 1  # the learner's own
    games_timed: int = 0  # in the largest round that was played


class Rating(NamedTuple):
    """Of one generation."""

    seconds: float = 0.0
    jobs: int = 1  # that can run at once


@dataclass(frozen=True)
class Costs:
    agents: dict[str, AgentCosts]
    rating: tuple[Rating, Rating] = Rating(), Rating()  # by `league.rating_lag`
    lower_bounds: float = 0.0  # their work over the run, as a share of training's
