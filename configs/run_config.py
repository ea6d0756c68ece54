"""The typed configuration of a run."""

import re
from typing import Annotated, Any, Literal, Self

import pytimeparse2
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from actors.settings import Settings, added
from configs.evolution import EvolutionSettings
from configs.until import Until
from league.settings import LeagueSettings, Matchmaking, Mix, TrackingSettings

MAX_ACTORS = 4096
MAX_AGENTS = 32


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if ":" in value or (seconds := pytimeparse2.parse(value)) is None:  # 1:30 could be hours or minutes
        raise ValueError("should be a time such as 90s, 10m, 2h or 1h30m")
    return seconds


Duration = Annotated[PositiveFloat, BeforeValidator(_seconds)]


def actor_range(actors: int | str) -> tuple[int, int]:
    """The fewest actors to start with, and the most to use: `4` or `4:64`."""
    numbers = re.fullmatch(r"(\d+)(?:\s*:\s*(\d+))?", str(actors).strip())
    fewest, most = (int(numbers[1]), int(numbers[2] or numbers[1])) if numbers else (1, 0)
    if not fewest <= most <= MAX_ACTORS or fewest == 0 < most:
        raise ValueError(f"should be a count from 0 to {MAX_ACTORS}, or a range from 1 upwards such as 4:64")
    return fewest, most


class ClusterSettings(Settings):
    start_timeout: Duration = 60  # for the fewest actors to be placed; allow more for an autoscaler
    outage_timeout: Duration = 3600  # with no actor alive, before the run stops
    job_timeout: Duration | None = None  # before an actor counts as hung; by default from the jobs so far
    learner_actors: bool = False  # each learner in a Ray actor of its own, and not in the driver
    learner_gpus: float = Field(default=0, ge=0, le=1)  # for each such learner that has a network
    actor_cpus: float = added(1, ge=0.01, le=1)  # that each actor claims
    actor_gpus: float = added(0, ge=0, le=1)  # likewise; an actor with any runs its networks there


Role = Literal["main", "main_exploiter", "league_exploiter", "nash_exploiter"]


class AgentSettings(Settings):
    """An agent beside `main`, from which it takes what is left out."""

    role: Role
    learner: dict[str, Any] = {}  # noqa: RUF012 (without a name, changes to main's)
    start: str | None = None
    jobs: PositiveInt | None = Field(default=None, le=65_536)
    games_per_job: PositiveInt | None = Field(default=None, le=10_000_000)
    mix: Mix | None = None
    matchmaking: Matchmaking | None = None
    threshold: float | None = Field(
        default=None, gt=0.5, le=1
    )  # the contest score at which an exploiter is frozen
    timeout: PositiveInt | None = None  # the games after which it is frozen regardless
    reset: bool = added(True)  # after it is frozen; otherwise it goes on from what it has learned


class LowerBoundSettings(Settings):
    every: NonNegativeInt = 10  # generations; 0 is never
    games: PositiveInt | None = None  # to train for; by default, see `budgeted`
    scoring_games: int | None = Field(default=None, ge=100, le=100_000_000)
    learner: dict[str, Any] | None = None  # by default, a table or a network as suits the game
    always: bool = False  # even where exploitability is exact

    def budgeted(self, generation: int, small: bool) -> Self:
        """With its defaults spelt out, from the games in a `generation`. A `small` game is cheap."""
        games = self.games or max(2 * generation, 4_000_000 if small and self.always else 0)
        scoring_games = self.scoring_games or min(max(games // 2, 400), 10_000_000)
        return self.model_copy(update={"games": games, "scoring_games": scoring_games})


class RunConfig(Settings):
    game: Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)] = (
        "tic_tac_toe"
    )
    node_budget: NonNegativeInt | None = Field(default=None, le=200_000_000)
    seed: NonNegativeInt = Field(0, lt=2**32)
    generations: PositiveInt | None = None  # 20 unless there is a `time`
    time: Duration | None = None
    until: Until | None = added(None)
    rounds: PositiveInt = 20  # per generation
    jobs: PositiveInt = Field(4, le=65_536)  # per round
    games_per_job: PositiveInt = Field(500, le=10_000_000)
    lag: int | None = added(None, ge=0, le=64)  # round r plays the weights of round r - lag; see `Population`
    actors: int | str = 2
    keep_states: int = Field(2, ge=2)
    learner: dict[str, Any] = {"name": "q_learning"}  # noqa: RUF012 (checked against the learner's own settings)
    start: str | None = None  # the member that the learner starts from
    agents: dict[str, AgentSettings] = Field({}, max_length=MAX_AGENTS - 1)
    evolution: EvolutionSettings | None = added(None)
    league: LeagueSettings = LeagueSettings()
    lower_bound: LowerBoundSettings = LowerBoundSettings()
    cluster: ClusterSettings = ClusterSettings()
    mlflow: TrackingSettings = TrackingSettings()

    @field_validator("actors", mode="before")
    @classmethod
    def _count_or_range(cls, value: Any) -> int | str:
        fewest, most = actor_range(int(value) if isinstance(value, float) and value.is_integer() else value)
        return fewest if fewest == most else f"{fewest}:{most}"
