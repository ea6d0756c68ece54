"""When a run stops early."""

from collections.abc import Collection, Iterator
from typing import Any, Self

from pydantic import NonNegativeFloat, model_validator

from actors.settings import Settings
from games.compilation.compiled import Compiled
from games.errors import unknown
from games.factorisation.form import factorisation_of, overall_size
from games.game import Game

_FORMS = "plateau, exploitability:NUMBER or score:NUMBER, or several of them with commas between"


class Until(Settings):
    """The run stops as soon as any that is given holds."""

    exploitability: NonNegativeFloat | None = None  # of a main agent's new member, or of the Nash mixture
    score: float | None = None
    against: str | None = None  # the baseline that `score` is against; by default, each of them
    plateau: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str | int | float):
            return value
        parts = (part.replace("=", ":").partition(":") for part in str(value).split(","))
        given = {key.strip(): number.strip() or True for key, _, number in parts}
        if not given.keys() <= {"plateau", "exploitability", "score"}:
            raise ValueError(f"should be {_FORMS}")
        return given

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if self.against and self.score is None:
            raise ValueError("has `against`, so it needs the `score` to reach")
        return self

    def problems(self, game: Game, baselines: Collection[str], searches: bool) -> Iterator[str]:
        """Why a target could never be met. `searches` is whether all main members are rated with search."""
        exact = isinstance(game, Compiled) and game.players > 1 and (game.small or not searches)
        if self.exploitability is not None and not (exact or factorisation_of(game)):
            named = game.name + overall_size(game)
            yield f"until.exploitability: is not exact for these members of {named}; use until.score"
        if self.against and game.side_count == 1:
            side = "player" if game.players == 1 else "team"
            yield f"until.against: {game.name} has one {side}, whose score is against nobody"
        if self.score is None or game.side_count == 1:
            return
        if not 0 < self.score <= 1:
            yield f"until.score: is a share of contests won, above 0 and at most 1, not {self.score:g}"
        if self.against and self.against not in baselines:
            yield f"until.against: {unknown('baseline', self.against, baselines)}"
