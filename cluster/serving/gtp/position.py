"""The engine's board. GTP lets either colour move at any time, which a game's own rules do not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from actors.players.transcripts import Line
from games.compilation.compiled import source_of
from games.errors import UserError
from games.game import Game, States
from games.rules import TERMINAL

COLOURS = ("black", "white")  # by seat
PASS = "pass"

_SIDES = ("x", "o")  # the second word of a text form, by seat


@dataclass(frozen=True, eq=False)
class Position:
    rules: Game  # uncompiled, so that it can hold a position that no game reaches
    state: States  # [1]
    moves: Line = ()  # since `origin`, with the passes that the controller left out
    origin: str | None = None  # the text form that `moves` follow, unless they follow the start
    passes: int = 0  # in a row, without those that were left out

    @classmethod
    def start(cls, game: Game) -> Self:
        rules = source_of(game)
        return cls(rules, rules.start(1))

    @property
    def turn(self) -> int:
        return int(self.rules.turn(self.state)[0])

    @property
    def over(self) -> bool:
        return self.turn == TERMINAL

    def vertices(self) -> dict[str, int]:
        """The legal actions, by their names in lower case. OpenSpiel's Go starts each with a colour."""
        names = self.rules.legal_names(self.state).items()
        return {name.lower().removeprefix("b ").removeprefix("w "): action for action, name in names}

    def all_vertices(self) -> set[str]:
        """Legal or not, as far as the game names its actions in advance."""
        return {name.strip().lower() for name in self.rules.spec.action_names or self.vertices()}

    def after(self, vertex: str) -> Self:
        if (action := self.vertices().get(vertex)) is None:
            raise UserError("illegal move")
        return replace(
            self,
            state=self.rules.step(self.state, np.array([action])),
            moves=(*self.moves, action),
            passes=self.passes + 1 if vertex == PASS else 0,
        )

    def handed_to(self, seat: int) -> Self:
        """The same stones with this seat to move, or still over if the stones themselves end the game.

        Go is taken up again: the controller need not share our move limit, or our draw by repetition.
        """
        if self.turn == seat:
            return self
        if PASS in self.vertices() and (passed := self.after(PASS)).turn == seat:
            return replace(passed, passes=self.passes)
        if self.over and family(self.rules) != "go":
            return self
        return self._rewritten(seat)

    def state_in(self, game: Game) -> States:
        """[1]: as a state of the player's form of the game, which may be compiled or have another komi."""
        return game.replay(self.moves, None if self.origin is None else game.from_text(self.origin))

    def _rewritten(self, seat: int) -> Self:
        refusal = UserError(f"{COLOURS[seat]} cannot move out of turn in {self.rules.name}")
        words = self.rules.to_text(self.state)[0].split() if self.rules.spec.to_text else []
        if len(words) < 2 or words[1] not in _SIDES:
            raise refusal
        if family(self.rules) == "go" and words[1] != _SIDES[seat]:
            del words[2:]  # the last move and the ko, which concern the other colour
        words[1] = _SIDES[seat]
        try:
            state = self.rules.from_text(text := " ".join(words))
        except UserError:
            raise refusal from None
        if self.rules.turn(state)[0] != seat:
            raise refusal
        return replace(self, state=state, moves=(), origin=text)


def family(game: Game) -> str:
    """A built-in game's name without its options."""
    return game.name.partition(":")[0]
