"""GTP's commands, as in Gunnar Farnebäck's specification of version 2, draft 2 (2002)."""

import copy
import inspect
import logging
import math
import re
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from cluster.serving.gtp.position import COLOURS, PASS, Position, family
from cluster.serving.gtp.protocol import is_int
from cluster.serving.gtp.seating import Seating
from games.errors import UserError
from league.evaluation.decisions import decide, require_no_history
from league.secrets import redact

_RESIGN = "resign"
_SYNTAX = "syntax error"
_MOVE = re.compile(r"[a-z][0-9]{1,2}|pass|resign|swap(-pieces|-sides)?")  # well formed, if not legal
_GAMES = {"go": ("Go",), "hex": ("Hex",), "othello": ("Othello", "Reversi")}  # as Quarry spells them

log = logging.getLogger("selfplay")


class Engine:
    """A command that fails changes nothing."""

    def __init__(self, seating: Seating, seed: int | None) -> None:
        self._seating, self._rng = seating, np.random.default_rng(seed)
        self._komi = seating.game.spec.komi or 0.0
        self._history = [Position.start(seating.game)]  # one for each move that `undo` can take back
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: f"selfplay {redact(self._seating.name)}",
            "version": lambda: version("selfplay-league"),
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": self._set_komi,
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": self._reg_genmove,
            "undo": self._undo,
            "showboard": lambda: "\n" + self._position.rules.render(self._position.state)[0],
            "final_score": self._final_score,
        }
        self._games = _GAMES.get(family(seating.game), ())
        if self._games:  # without these, Quarry takes any engine for one of Go
            self._commands |= {"list_games": lambda: "\n".join(self._games), "set_game": self._set_game}

    def execute(self, name: str, arguments: list[str]) -> str:
        """The text of the response. A failure is a UserError."""
        if (command := self._commands.get(name)) is None:
            raise UserError("unknown command")
        try:
            inspect.signature(command).bind(*arguments)
        except TypeError:
            raise UserError(_SYNTAX) from None
        return command(*arguments) or ""

    @property
    def _position(self) -> Position:
        return self._history[-1]

    def _set_game(self, name: str) -> None:
        if name.capitalize() not in self._games:
            raise UserError("unsupported game")

    def _boardsize(self, columns: str, rows: str | None = None) -> None:
        """HexGui gives both."""
        if not (is_int(columns) and is_int(rows or columns)):
            raise UserError(_SYNTAX)
        try:
            self._seating = self._seating.with_size(int(columns), int(rows or columns))
        except UserError as error:
            log.warning("%s", redact(str(error)))  # controllers match the response's exact text
            raise UserError("unacceptable size") from None
        self._clear_board()

    def _clear_board(self) -> None:
        self._history = [Position.start(self._seating.game)]

    def _set_komi(self, text: str) -> None:
        try:
            komi = float(text)
        except ValueError:
            komi = math.nan
        if not math.isfinite(komi):
            raise UserError(_SYNTAX)
        self._seating, self._komi = self._seating.with_komi(komi), komi

    def _play(self, colour: str, word: str, *more: str) -> None:
        seat, vertex = _seat(colour), " ".join([word, *more]).lower()
        if not (_MOVE.fullmatch(vertex) or vertex in self._position.all_vertices()):
            raise UserError(_SYNTAX)
        if vertex == PASS and self._is_finished(seat):
            position = replace(self._position, passes=self._position.passes + 1)
        else:
            position = self._handed_to(seat).after(vertex)
        self._history.append(position)

    def _genmove(self, colour: str) -> str:
        if (vertex := self._choose(_seat(colour), self._rng)) != _RESIGN:
            self._play(colour, vertex)
        return vertex

    def _reg_genmove(self, colour: str) -> str:
        """What `genmove` would answer now."""
        return self._choose(_seat(colour), copy.deepcopy(self._rng))

    def _undo(self) -> None:
        if len(self._history) == 1:
            raise UserError("cannot undo")
        self._history.pop()

    def _final_score(self) -> str:
        rules, state = self._position.rules, self._position.state
        if not self._position.over:
            raise UserError("cannot score")
        lead, counted = float(rules.payoff(state)[0]), family(rules) in ("go", "othello")
        if counted:
            points = float(rules.ownership(state).sum())
            if lead or points == (rules.spec.komi or 0):  # or else it is Go's draw by repetition
                lead = points - (0 if rules.spec.komi is None else self._komi)
        return f"{'B' if lead > 0 else 'W'}+{f'{abs(lead):g}' * counted}" if lead else "0"

    def _handed_to(self, seat: int) -> Position:
        position = self._position.handed_to(seat)
        if position.origin is not None:
            require_no_history(self._seating.name, self._seating.game, self._seating.player)
        return position

    def _choose(self, seat: int, rng: np.random.Generator) -> str:
        if self._is_finished(seat):
            return self._after_the_end(seat)
        position, game = self._handed_to(seat), self._seating.game
        found = decide(game, self._seating.player, position.state_in(game), position.moves, rng)
        vertices = {action: vertex for vertex, action in position.vertices().items()}
        return _RESIGN if found.resigned else vertices[found.action]

    def _is_finished(self, seat: int) -> bool:
        """Whether the game is over, and either both have passed or the player cannot take it up again."""
        if not self._position.over or self._position.passes >= 2:
            return self._position.over
        try:
            resumed = self._handed_to(seat)
            resumed.state_in(self._seating.game)
        except UserError:
            return True
        return resumed.over

    def _after_the_end(self, seat: int) -> str:
        """Where there is no pass, as in Hex, tournament tools wait for the loser to resign."""
        lost = self._position.rules.payoff(self._position.state)[0] * (1 - 2 * seat) < 0
        can_pass = self._position.passes or PASS in self._position.all_vertices()
        return _RESIGN if lost and not can_pass else PASS


def _seat(colour: str) -> int:
    for seat, name in enumerate(COLOURS):
        if colour.lower() in (name, name[0]):
            return seat
    raise UserError(_SYNTAX)
