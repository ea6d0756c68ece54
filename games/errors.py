"""Mistakes that a user can put right. The command line prints them without a traceback."""

import difflib
import importlib
import os
import traceback
from collections import Counter
from collections.abc import Iterable

from games.installation import PACKAGES, SOURCE_ROOT

_OWN = tuple(f"{SOURCE_ROOT / package}{os.sep}" for package in PACKAGES)
_IMPORTING = ("<frozen importlib", importlib.__file__)


class UserError(Exception):
    """The message names the cause and the fix."""


class RulesError(UserError):
    """A game's rules misbehaved, in the position that `moves` leads to."""

    def __init__(self, problem: str, moves: Iterable[int]) -> None:
        self.problem = problem
        self.moves = tuple(int(move) for move in moves)
        super().__init__(problem, self.moves)

    def __str__(self) -> str:
        return f"{self.problem}\nMoves: {format_moves(self.moves)}"


class StateError(UserError):
    """Fast rules misbehaved in this state. They keep no record of the moves that led to it."""

    def __init__(self, problem: str, state: list[int]) -> None:
        self.problem, self.state = problem, state
        super().__init__(problem, state)

    def __str__(self) -> str:
        return f"{self.problem}\nState: {self.state}"


class RepeatedAction(RulesError):
    """`check` reports it. Other commands only warn, since rules may list one move twice to no ill effect."""

    @classmethod
    def among(cls, actions: list[int], moves: Iterable[int]) -> "RepeatedAction":
        [(action, _)] = Counter(actions).most_common(1)
        return cls(
            f"repeated action: legal() lists {action} more than once, and it counts as one move. Give "
            "different moves different numbers, and list each once",
            moves,
        )


class ForgottenHistory(RulesError):
    """The game lacks perfect recall. It can still be played, but no best response to a player is exact."""

    @classmethod
    def of(cls, player: int, moves: Iterable[int], other: Iterable[int]) -> "ForgottenHistory":
        return cls(
            f"forgotten history: player {player} has the same information here as after "
            f"{format_moves(other)}, but saw or did something else on the way. Without perfect recall the "
            "game trains, but exact figures are withheld. To have them in your own rules, information() must "
            "keep all that the player knew",
            moves,
        )


def format_moves(moves: Iterable[int | str]) -> str:
    return ",".join(map(str, moves)) or "(none, at the start)"


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """A message for a misspelt name, with the nearest valid one."""
    names = sorted(valid)
    if not names:
        return f"unknown {kind} {name!r}; there are none to choose from"
    few = len(names) <= 24  # and so listed, which is better than a wild guess
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.4 * few)
    guess = f"; did you mean {nearest[0]!r}?" if nearest else ""
    others = f" (valid: {', '.join(names)})" if few and names != nearest else ""
    return f"unknown {kind} {name!r}{guess}{others}"


def user_traceback(error: BaseException) -> str:
    """The traceback of an error in a user's code, without the frames that called it."""
    lines = user_lines(traceback.extract_tb(error.__traceback__))
    return f"{lines}\n{''.join(traceback.format_exception_only(error))}".strip("\n")


def user_lines(frames: Iterable[traceback.FrameSummary]) -> str:
    """A stack as a traceback shows it, without our own frames."""
    shown = [frame for frame in frames if not frame.filename.startswith(_OWN + _IMPORTING)]
    return "".join(traceback.format_list(shown)).rstrip()
