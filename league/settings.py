"""Settings of the league, its storage and its tracking."""

import re
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from actors.opponents.gtp.command import PREFIX, is_engine
from actors.settings import Settings, added

_WITHIN = r"[^,]|,(?=\s*\w+\s*=)"  # a character of a player's name: a comma only before an option
_PLAYER = re.compile(rf"""\s*{PREFIX}(?:'[^']*'|"[^"]*"|\\.|{_WITHIN})*|(?:{_WITHIN})+""")

Matchmaking = Annotated[
    Literal["latest", "uniform", "prioritised", "balanced", "unbeaten", "nash"],
    BeforeValidator(lambda rule: "prioritised" if rule == "prioritized" else rule),
]
"""How past members are drawn. For a score of w, `prioritised` weighs (1 - w)² and `balanced` w(1 - w).

`unbeaten` weighs a member by how far w is below a half, and gives way to `self` if it is nowhere.
"""


class Mix(Settings):
    """Shares of training games; they are scaled to sum to 1, and one left out is 0."""

    self: NonNegativeFloat = 0
    past: NonNegativeFloat = 0
    baselines: NonNegativeFloat = 0
    nash: float = added(0, ge=0)  # the Nash mixture

    @model_validator(mode="after")
    def _has_opponents(mix) -> Self:
        if not mix.self + mix.past + mix.baselines + mix.nash:
            raise ValueError("should give a share above 0 to self, past, baselines or nash")
        return mix


class Thinning(Settings):
    """Which members stay in the league, beside the champion and the Nash mixture's."""

    latest: PositiveInt = 20
    every: PositiveInt = 10  # generations


class LeagueSettings(Settings):
    baselines: list[str] | None = None  # by default, what suits the game
    guests: list[str] = []  # noqa: RUF012 (members of other runs, who join the baselines)
    mix: Mix | None = None  # by default, what suits the learner
    matchmaking: Matchmaking = "uniform"
    rating_games: int = Field(default=400, ge=2, le=1_000_000)  # per opponent, where results are sampled
    opening_moves: NonNegativeInt | None = None  # of those games; by default, enough to make them distinct
    rating_members: NonNegativeInt = Field(default=16, le=16)
    nash_candidates: int = added(0, ge=0, le=512)  # beside the panel, and those whom the mixture needs
    nash_members: Literal["all", "main"] = added("all")  # who may have weight; all count as opponents
    rating_lag: int = added(0, ge=0, le=1)  # with 1, a generation is rated and saved while the next trains
    measure_every: int = added(1, ge=1)  # generations between exact measurements of exploitability
    simulations: NonNegativeInt | None = None  # of the search with which members are rated and measured
    thinning: Thinning | None = None

    @property
    def rating_games_per_job(self) -> int:
        """Few with search, since an actor whose job takes far longer than any before counts as hung.

        Few with a lag too, which is for runs that have many actors to share them.
        """
        return 50 if self.simulations or self.rating_lag else 200

    @field_validator("baselines", "guests", mode="before")
    @classmethod
    def _whole_players(cls, value: Any) -> Any:
        """Commas part players and options too: `random,minimax:noise=0.1,ties=first` is two players."""
        if isinstance(value, str):
            return _split_players(value)
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            return value
        players: list[str] = []
        for engines, group in groupby(value, is_engine):  # in a list, a command keeps all its commas
            items = list(group)
            players += items if engines else _split_players(",".join(items))
        return players


def _split_players(text: str) -> list[str]:
    return [player.strip() for player in _PLAYER.findall(text) if player.strip()]


class TrackingSettings(Settings):
    enabled: bool = True
    uri: str | None = None  # by default MLFLOW_TRACKING_URI, else mlflow.db beside the run
    experiment: str = Field(default="selfplay", min_length=1, max_length=250)
    group: str | None = Field(default=None, min_length=1, max_length=250)  # the parent run to nest under
