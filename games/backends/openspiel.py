"""OpenSpiel's two-player zero-sum games as plain Python rules."""

import contextlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np

from games.common.hashing import hash_text
from games.errors import UserError, unknown
from games.game import Array
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, Rules

_TURNS = {0: 0, 1: 1, -1: CHANCE, -2: SIMULTANEOUS, -4: TERMINAL}  # from OpenSpiel's player numbers
_LEAKING_TENSOR = re.compile(
    r"\bkriegspiel\b"
)  # it differs between positions that a player cannot tell apart

log = logging.getLogger("selfplay")


class State:
    """OpenSpiel's state. It pickles as its moves, which every game can replay."""

    __slots__ = ("game", "native", "seen")

    def __init__(self, game: str, native: Any, seen: tuple[tuple[int, int], ...] = ()) -> None:
        self.game, self.native = game, native
        self.seen = (
            seen  # kept by `PerfectRecallWrapper`: hashes of each player's memory and last observation
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.native.history() == other.native.history()

    def __reduce__(self) -> tuple[Any, ...]:
        return _replay, (self.game, self.native.history(), self.seen)


class OpenSpiel(Rules):
    """Without `information`, so that states with one information-state string are merged."""

    def __init__(self, name: str) -> None:
        self.name, self._game = name, _load(name)
        self.actions = self._game.num_distinct_actions()
        self._type = self._game.get_type()
        self.hidden = self._type.information.name == "IMPERFECT_INFORMATION"
        files = [Path(path).read_text(errors="replace") for path in re.findall(r"filename=([^,)]+)", name)]
        self.version = metadata.version("open-spiel") + "".join(files)
        recall = self.hidden and self._type.provides_information_state_tensor
        if (recall or self._type.provides_observation_tensor) and not _LEAKING_TENSOR.search(name):
            observation = import_module("open_spiel.python.observation")
            kind = observation.INFO_STATE_OBS_TYPE if recall else None
            self._observer = observation.make_observation(self._game, kind)
            self._features = np.zeros(len(self._observer.tensor) + 1, np.float32)
            self.observe = self._observe

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    def start(self) -> State:
        return State(self.name, self._game.new_initial_state())

    def turn(self, state: State) -> int:
        return _TURNS[state.native.current_player()]

    def legal(self, state: State, player: int) -> Any:
        return state.native.legal_actions(player)

    def chance_outcomes(self, state: State) -> Any:
        return state.native.chance_outcomes()

    def play(self, state: State, action: int | tuple[int, int]) -> State:
        if isinstance(action, int):
            return State(self.name, state.native.child(action))
        native = state.native.clone()
        native.apply_actions(list(action))
        return State(self.name, native)

    def payoffs(self, state: State) -> Any:
        return state.native.returns()

    def describe(self, state: State) -> str:
        text, turn = str(state.native.information_state_string(0)), self.turn(state)
        return text if turn == SIMULTANEOUS else f"{turn}|{text}"

    def render(self, state: State) -> str:
        return str(state.native).rstrip()

    def _observe(self, state: State, player: int) -> Array:
        """OpenSpiel's tensor and the seat, which many tensors leave out. The next call overwrites it."""
        self._observer.set_from(state.native, player)
        self._features[:-1], self._features[-1] = self._observer.tensor, player
        return self._features


class InformationStateRules(OpenSpiel):
    """Keyed by OpenSpiel's information-state strings, or where it has none, by the moves."""

    def information(self, state: State, player: int) -> Any:
        if self._type.provides_information_state_string:
            return state.native.information_state_string(player)
        return state.native.history_str()

    def describe(self, state: State) -> str:
        return str(state.native.history_str())


class PerfectRecallWrapper(InformationStateRules):
    """For hidden information without such strings: a player recalls its actions and each new observation."""

    def start(self) -> State:
        return self._with_observations(super().start(), ((0, 0), (0, 0)))

    def play(self, state: State, action: int | tuple[int, int]) -> State:
        own = dict(enumerate(action)) if isinstance(action, tuple) else {self.turn(state): action}
        seen = tuple(
            (hash_text(f"{memory} did {own[player]}") if player in own else memory, last)
            for player, (memory, last) in enumerate(state.seen)
        )
        return self._with_observations(super().play(state, action), seen)

    def information(self, state: State, player: int) -> str:
        return f"{state.native.observation_string(player)}\nmemory {state.seen[player][0]:016x}"

    def _with_observations(self, state: State, seen: tuple[tuple[int, int], ...]) -> State:
        views = (hash_text(state.native.observation_string(player)) for player in (0, 1))
        state.seen = tuple(
            (memory if view == last else hash_text(f"{memory} saw {view}"), view)
            for view, (memory, last) in zip(views, seen, strict=True)
        )
        return state


def open_game(text: str) -> tuple[Rules, str]:
    """The rules that OpenSpiel calls `text`, and their canonical name."""
    name = re.sub(r"\s*([(),=])\s*", r"\1", text.strip()).removesuffix("()")
    game = _load(name)
    kind = game.get_type()
    if why := _unsuitable(game):
        raise UserError(f"openspiel:{name} {why}")
    hidden = kind.information.name == "IMPERFECT_INFORMATION"
    if kind.short_name == "goofspiel" and not hidden:
        form = OpenSpiel  # its strings hold all that matters but not the order of the bids: a Markov game
    else:
        form = (
            PerfectRecallWrapper
            if hidden and not kind.provides_information_state_string
            else InformationStateRules
        )
    return form(name), f"openspiel:{name}"


def _unsuitable(game: Any) -> str | None:
    kind = game.get_type()
    if game.num_players() != 2:
        option = "; try players=2" if kind.min_num_players <= 2 <= kind.max_num_players else ""
        return f"is a {game.num_players()}-player game, and only two-player games can be used{option}"
    if kind.utility.name != "ZERO_SUM":
        utility = {"IDENTICAL": "cooperative"}.get(
            kind.utility.name, kind.utility.name.lower().replace("_", "-")
        )
        return f"is {utility}, and only zero-sum games can be used"
    if kind.dynamics.name == "MEAN_FIELD":
        return "is a mean-field game, and only two-player games can be used"
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        return "draws its own random numbers, so its games could be neither replayed nor enumerated"
    if kind.short_name.endswith("_ir"):
        return (
            "has imperfect recall, under which exploitability would be wrong; "
            f"use openspiel:{kind.short_name.removesuffix('_ir')}"
        )
    return None


@lru_cache(maxsize=8)
def _load(name: str) -> Any:
    try:
        import pyspiel
    except ImportError:
        raise UserError("openspiel: games need OpenSpiel: pip install open-spiel") from None
    if not name:
        raise UserError("name one of OpenSpiel's games, as in openspiel:kuhn_poker")
    if "python_" in name:
        import_module("open_spiel.python.games")  # registers them
    family = re.split(r"[(:]", name)[0]
    if family not in pyspiel.registered_names():
        raise UserError(unknown("OpenSpiel game", family, pyspiel.registered_names()))
    if name.startswith(f"{family}:"):
        raise UserError(f"OpenSpiel takes options in brackets: openspiel:{family}({name.partition(':')[2]})")
    try:
        with _captured_stderr() as notices:
            game = pyspiel.load_game(name)
            game.new_initial_state()  # some check their options only now
    except (RuntimeError, ValueError, IndexError, TypeError, MemoryError) as error:
        raise UserError(f"openspiel:{name}: {_explain(str(error), pyspiel.registered_names())}") from None
    for notice in notices:
        log.warning("OpenSpiel: %s", notice)
    return game


def _explain(error: str, games: list[str]) -> str:
    if option := re.match(r"Unknown parameter '(.*)'\. Available parameters are: (.*)", error):
        return unknown("option", option[1], re.findall(r"\w+", option[2]))
    if inner := re.match(r"Unknown game '(.*?)'", error):
        return unknown("OpenSpiel game", inner[1], games)
    return " ".join(error.split())[:400]


@contextlib.contextmanager
def _captured_stderr() -> Iterator[list[str]]:
    """OpenSpiel's C++ writes its errors and warnings straight to the file descriptor."""
    lines: list[str] = []
    sys.stderr.flush()
    with tempfile.TemporaryFile("w+", errors="replace") as sink:
        original = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
        sink.seek(0)
        lines += sink.read().splitlines()


def _replay(game: str, history: list[int], seen: tuple[tuple[int, int], ...]) -> State:
    native, moves = _load(game).new_initial_state(), iter(history)
    for move in moves:
        if native.is_simultaneous_node():
            native.apply_actions([move, next(moves)])
        else:
            native.apply_action(move)
    return State(game, native, seen)
