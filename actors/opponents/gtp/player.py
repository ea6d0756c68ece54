"""An outside engine as a player, named `gtp:COMMAND`.

Our rules are the referee: the engine only proposes moves. One process serves all the games of a job, and
is told each game again from its start, so that the other player's moves stay batched.
"""

import os
import shlex
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from actors.opponents.gtp.command import PREFIX, parse_command
from actors.opponents.gtp.protocol import CommandRefused, Connection, EngineError, connect
from actors.players.transcripts import Line, Session, TranscriptPlayer
from actors.search.players import needs_scalar
from games.errors import UserError
from games.game import Game, States
from games.plugins import trust
from games.plugins.watchdog import chosen_timeout, watchdog

_COLOURS = ("black", "white")  # by seat
_PASS, _RESIGN = "pass", "resign"


@dataclass(frozen=True, eq=False)
class GtpEngine(TranscriptPlayer):
    command: tuple[str, ...]

    @property
    def name(self) -> str:
        return PREFIX + shlex.join(self.command)

    @property
    def costly(self) -> bool:
        return True

    def approve(self) -> None:
        """From now on, a stored run may start this command on this machine without a word."""
        trust.approve(command := shlex.join(self.command), command)

    def check_approval(self) -> None:
        """For a command that comes from a stored run, which may be a stranger's."""
        trust.check_approval("gtp", command := shlex.join(self.command), command, kind="engine command")

    @contextmanager
    def session(self, game: Game) -> Iterator[Session]:
        program, *arguments = self.command
        command = [os.path.expanduser(program), *arguments]  # noqa: PTH111 (a Path would drop the ./)
        try:
            with connect(command, chosen_timeout() or watchdog.timeout) as connection:
                yield _Controller(self.name, game, connection).act
        except EngineError as error:
            raise UserError(f"{self.name}, on {socket.gethostname()}, {error}") from None


def load_engine(text: str, game: Game) -> GtpEngine:
    """Nothing is run until it plays."""
    command = parse_command(text)
    if reason := needs_scalar(game):
        raise UserError(f"a GTP engine cannot play {game.name}: {reason}")
    if game.players != 2 or game.hidden or game.simultaneous or game.stochastic:
        raise UserError(
            f"a GTP engine cannot play {game.name}: it needs two players who take turns, with no chance "
            "and nothing hidden"
        )
    if not (game.board_shape and game.spec.action_names):
        raise UserError(
            f"a GTP engine cannot play {game.name}: its spec needs a `board`, and `action_names` that are "
            "the engine's vertices, such as d4 and pass"
        )
    return GtpEngine(command)


class _Controller:
    """Keeps an engine's board in step with whichever game it is asked about."""

    def __init__(self, name: str, game: Game, connection: Connection) -> None:
        assert game.board_shape and game.spec.action_names
        self._name, self._game, self._ask = name, game, connection.ask
        self._vertices = [name.strip() for name in game.spec.action_names]
        self._actions = {vertex.casefold(): action for action, vertex in enumerate(self._vertices)}
        self._pass = self._actions.get(_PASS)
        self._board: Line | None = None  # the moves on the engine's board, if they are known
        _, rows, columns = game.board_shape
        self._ask(f"boardsize {rows}" if rows == columns else f"boardsize {columns} {rows}")
        if game.spec.komi is not None:
            self._ask(f"komi {game.spec.komi:g}")

    def act(self, states: States, lines: Sequence[Line]) -> list[int | None]:
        actions = []
        for row, line in enumerate(lines):
            try:
                actions.append(self._choose(states[row : row + 1], line))
            except EngineError as error:
                raise UserError(f"{self._name} {error}\nMoves: {self._game.format_line(line)}") from None
        return actions

    def _choose(self, state: States, line: Line) -> int | None:
        seat, legal = self._game.turn(state)[0], np.flatnonzero(self._game.legal(state)[0]).tolist()
        if legal == [self._pass]:  # an engine that passes by itself would refuse to be asked
            return self._pass
        self._set_up(line)
        answer = self._ask(f"genmove {_COLOURS[seat]}")
        if answer.casefold() == _RESIGN:
            if self._game.graded:
                raise EngineError(f"resigned, and in {self._game.name} a loss has no one payoff")
            self._board = None
            return None
        action = self._actions.get(answer.casefold())
        if action is None or action not in legal:
            allowed = ",".join(self._vertices[move] for move in legal)
            raise EngineError(f"played the illegal move {answer[:80]!r}\nLegal moves: {allowed}")
        self._board = (*line, action)
        return action

    def _set_up(self, line: Line) -> None:
        if self._board is None or line[: len(self._board)] != self._board:
            self._ask("clear_board")
            self._board = ()
        state = self._game.start(1)
        for played, move in enumerate(line):
            if played >= len(self._board):
                self._tell(self._game.turn(state)[0], move)
            state = self._game.step(state, np.array([move]))

    def _tell(self, seat: int, move: int) -> None:
        try:
            self._ask(f"play {_COLOURS[seat]} {self._vertices[move]}")
        except CommandRefused:
            if move != self._pass:  # some engines pass by themselves, and refuse to be told
                raise
