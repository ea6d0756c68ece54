"""Players that must be told the moves so far, such as outside engines, and the record that tells them."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack

import numpy as np
from numpy.typing import ArrayLike

from actors.players.player import Choice, Player
from games.errors import UserError
from games.game import Array, Game, States

RESIGNED = "resigned"
"""A `Choice`'s note, true from a resignation on. The action is still legal, so that play can go on."""

Line = tuple[int, ...]  # every move from the start of a game, chance's included
Session = Callable[[States, Sequence[Line]], list[int | None]]
"""From states and the lines that lead to them: a legal action in each, or None to resign."""


class TranscriptPlayer(Player):
    """It plays through a session, which may hold a process or a memory for as long as some games last."""

    @abstractmethod
    def session(self, game: Game) -> AbstractContextManager[Session]: ...

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise UserError("this player needs the moves so far, and here it is given positions alone")


class Transcripts(ExitStack):
    """The moves so far in a batch of games, through which any player is asked. Closing it ends sessions."""

    def __init__(self, game: Game, players: Iterable[Player], lines: Sequence[Line] | None) -> None:
        """`lines` lead to where the games stand, or are None if that is unknown."""
        super().__init__()
        self._game, self._sessions = game, dict[int, Session]()
        needed = any(isinstance(player, TranscriptPlayer) for player in players)
        self._lines = list(lines) if needed and lines else []
        self._resigned = np.zeros(len(self._lines), bool)

    def act(self, player: Player, games: ArrayLike, states: States, rng: np.random.Generator) -> Choice:
        """The player's choices in these of the games, which stand at `states`.

        After a resignation a session is asked no more about that game, and its moves are random.
        """
        if not (self._lines and isinstance(player, TranscriptPlayer)):
            return player.act(self._game, states, rng)
        if id(player) not in self._sessions:
            self._sessions[id(player)] = self.enter_context(player.session(self._game))
        games = np.asarray(games)
        actions, probs = self._game.random_moves(states, rng), np.full(len(games), np.nan)
        rows = np.flatnonzero(~self._resigned[games])
        answers = self._sessions[id(player)](states[rows], [self._lines[index] for index in games[rows]])
        for row, action in zip(rows, answers, strict=True):
            if action is None:
                self._resigned[games[row]] = True
            else:
                actions[row] = action
        return Choice(actions, probs, {RESIGNED: self._resigned[games]})

    def add(self, games: ArrayLike, moves: ArrayLike) -> None:
        if self._lines:
            for index, move in zip(np.asarray(games), np.asarray(moves).tolist(), strict=True):
                self._lines[index] += (move,)


def act_after(
    game: Game, player: Player, states: States, lines: Sequence[Line] | None, rng: np.random.Generator
) -> Choice:
    """Any player's choices in the states that `lines` lead to."""
    with Transcripts(game, [player], lines) as transcripts:
        return transcripts.act(player, np.arange(len(states)), states, rng)


def resignations(choice: Choice) -> Array:
    """bool [batch]"""
    return choice.notes.get(RESIGNED, np.zeros(len(choice.actions), bool))
