"""Players that must be told the moves so far, such as outside engines, and the record that tells them."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np
from numpy.typing import ArrayLike

from actors.players.player import Choice, Player, sample
from games.errors import UserError
from games.game import Array, Game, States

RESIGNED = "resigned"
"""A `Choice`'s note, true from a resignation on. The action is still legal, so that play can go on."""

Line = tuple[int, ...]  # every move from the start of a game, chance's included
Session = Callable[[States, Sequence[Line]], list[int | None]]
"""From states and the lines that lead to them: a legal action in each, or None to resign."""
Mover = Callable[[Array, States, np.random.Generator], Choice]
"""From some of a batch's games, by their numbers, and the states that they stand at: the choices."""


class StatefulPlayer(Player):
    """A position does not tell it enough, so it follows whole games, and is asked through `Transcripts`."""

    @abstractmethod
    def join(self, game: Game, lines: Sequence[Line]) -> AbstractContextManager[Mover]:
        """Take part in a batch of games. The caller keeps `lines` up to date."""

    def act(self, game: Game, states: States, rng: np.random.Generator) -> Choice:
        raise UserError("this player needs the moves so far, and here it is given positions alone")


class TranscriptPlayer(StatefulPlayer):
    """It plays through a session, which may hold a process or a memory for as long as some games last."""

    @abstractmethod
    def session(self, game: Game) -> AbstractContextManager[Session]: ...

    @contextmanager
    def join(self, game: Game, lines: Sequence[Line]) -> Iterator[Mover]:
        """After a resignation the session is asked no more about that game, and its moves are random."""
        resigned = np.zeros(len(lines), bool)

        def move(games: Array, states: States, rng: np.random.Generator) -> Choice:
            actions, rows = game.random_moves(states, rng), np.flatnonzero(~resigned[games])
            answers = session(states[rows], [lines[index] for index in games[rows]])
            for row, action in zip(rows, answers, strict=True):
                if action is None:
                    resigned[games[row]] = True
                else:
                    actions[row] = action
            return Choice(actions, np.full(len(games), np.nan), {RESIGNED: resigned[games]})

        with self.session(game) as session:
            yield move


class TranscriptPolicy(StatefulPlayer):
    """Its probabilities are known, given the moves so far."""

    @abstractmethod
    def probabilities_after(self, game: Game, lines: Sequence[Line]) -> Array:
        """float64 [lines, actions], as a `Policy` gives them. A player must be to move after each line."""

    @contextmanager
    def join(self, game: Game, lines: Sequence[Line]) -> Iterator[Mover]:
        yield lambda games, _, rng: sample(self.probabilities_after(game, [lines[n] for n in games]), rng)


class Transcripts(ExitStack):
    """The moves so far in a batch of games, through which any player is asked. Closing it ends sessions."""

    def __init__(self, game: Game, players: Iterable[Player], lines: Sequence[Line] | None) -> None:
        """`lines` lead to where the games stand, or are None if that is unknown."""
        super().__init__()
        self._game, self._movers = game, dict[int, Mover]()
        needed = any(isinstance(player, StatefulPlayer) for player in players)
        self._lines = list(lines) if needed and lines else []

    def act(self, player: Player, games: ArrayLike, states: States, rng: np.random.Generator) -> Choice:
        """The player's choices in these of the games, which stand at `states`."""
        if not (self._lines and isinstance(player, StatefulPlayer)):
            return player.act(self._game, states, rng)
        if id(player) not in self._movers:
            self._movers[id(player)] = self.enter_context(player.join(self._game, self._lines))
        return self._movers[id(player)](np.asarray(games), states, rng)

    def add(self, games: ArrayLike, moves: ArrayLike) -> None:
        if self._lines:
            for index, move in zip(np.asarray(games).tolist(), np.asarray(moves).tolist(), strict=True):
                self._lines[index] += (move,)


def act_after(
    game: Game, player: Player, states: States, lines: Sequence[Line] | None, rng: np.random.Generator
) -> Choice:
    """Any player's choices in the states that `lines` lead to, as if it had made its seat's moves in them."""
    if lines and isinstance(player, TranscriptPolicy):
        return sample(player.probabilities_after(game, lines), rng)
    with Transcripts(game, [player], lines) as transcripts:
        return transcripts.act(player, np.arange(len(states)), states, rng)


def replay(game: Game, lines: Sequence[Line], states: States) -> Iterator[tuple[Array, Array]]:
    """Play legal lines together from `states`, in place. Before each ply: which lines go on, and how."""
    lengths = np.array([len(line) for line in lines])
    for ply in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > ply)
        moves = np.array([lines[row][ply] for row in rows.tolist()])
        yield rows, moves
        states[rows] = game.step(states[rows], moves)


def resignations(choice: Choice) -> Array:
    """bool [batch]"""
    return choice.notes.get(RESIGNED, np.zeros(len(choice.actions), bool))
