"""The adapter from OpenSpiel's states to plain Python rules, and which form of it suits a game."""

import re
from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any

import numpy as np

from games.backends.openspiel import library
from games.backends.openspiel.source import Source, canonical
from games.common.hashing import hash_text
from games.errors import UserError
from games.game import Array
from games.rules import CHANCE, SIMULTANEOUS, TERMINAL, Rules
from games.spec import GameSpec

_TURNS = {0: 0, 1: 1, -1: CHANCE, -2: SIMULTANEOUS, -4: TERMINAL}  # from OpenSpiel's player numbers
# Its tensor differs between positions that a player cannot tell apart.
_LEAKING_TENSOR = re.compile(r"\bkriegspiel\b")
# Its tensor has three axes, but the last two are no rows and columns.
_NOT_A_BOARD = re.compile(r"\bdots_and_boxes\b")

# Games of perfect recall whose information-state strings, with these options, drop what a player knew.
# They are named, not detected: in a game that is meant to forget, adding recall would make another game.
_FORGETFUL_STRINGS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "dark_hex": lambda options: (
        (options["gameversion"], options["obstype"]) == ("cdh", "reveal-nothing")
        and options["num_rows"] * options["num_cols"] > 4
        # Larger boards keep the keys of 0.1.0's members. None compiles, so no exact figure is at stake.
        and min(options["num_rows"], options["num_cols"]) < 4
    ),
    "go_fish": lambda options: True,
    "repeated_leduc_poker": lambda options: options["num_hands"] > 1,
}


class State:
    """OpenSpiel's state. It pickles as its moves, which every game can replay."""

    __slots__ = ("game", "native", "seen")

    def __init__(self, game: str, native: Any, seen: tuple[tuple[int, int], ...] = ()) -> None:
        self.game, self.native = game, native
        self.seen = seen  # kept by `PerfectRecallWrapper`: hashes of each player's memory and last view

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.native.history() == other.native.history()

    def __reduce__(self) -> tuple[Any, ...]:
        return _replay, (self.game, self.native.history(), self.seen)


class OpenSpiel(Rules):
    """Without `information`, so that states with one information-state string are merged."""

    def __init__(self, name: str, source: Source) -> None:
        self.name, self._source, self._key = name, source, library.register(name, source)
        self._game = library.load(self._key)
        self.actions = self._game.num_distinct_actions()
        self._type = self._game.get_type()
        self.hidden = self._type.information.name == "IMPERFECT_INFORMATION"
        self.version = metadata.version("open-spiel")
        if self._type.utility.name == "CONSTANT_SUM":
            self.payoff_sum = self._game.utility_sum()
        recall = self.hidden and self._type.provides_information_state_tensor
        board = None
        if (recall or self._type.provides_observation_tensor) and not _LEAKING_TENSOR.search(name):
            self._tensor, size, shape = _tensors(self._game, recall)
            self._features, board = np.zeros(size + 1, np.float32), _board(self._key, shape)
            self.observe = self._observe
        self.spec = GameSpec(board=board, move_name=_move_name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self._source)

    def start(self) -> State:
        return State(self._key, self._game.new_initial_state())

    def turn(self, state: State) -> int:
        return _TURNS[state.native.current_player()]

    def legal(self, state: State, player: int) -> Any:
        return state.native.legal_actions(player)

    def chance_outcomes(self, state: State) -> Any:
        return state.native.chance_outcomes()

    def play(self, state: State, action: int | tuple[int, int]) -> State:
        if isinstance(action, int):
            return State(self._key, state.native.child(action))
        native = state.native.clone()
        native.apply_actions(list(action))
        return State(self._key, native)

    def payoffs(self, state: State) -> Any:
        return state.native.returns()

    def describe(self, state: State) -> str:
        text, turn = str(state.native.information_state_string(0)), self.turn(state)
        return text if turn == SIMULTANEOUS else f"{turn}|{text}"

    def render(self, state: State) -> str:
        return str(state.native).rstrip()

    def _observe(self, state: State, player: int) -> Array:
        """OpenSpiel's tensor and the seat, which many tensors leave out. The next call overwrites it."""
        self._features[:-1], self._features[-1] = self._tensor(state.native, player), player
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
    """Where such strings are missing or forget: a player recalls its actions and each new observation."""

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


def open_game(text: str, stored: str | None = None) -> tuple[Rules, str, str | None]:
    """The rules that OpenSpiel calls `text`, their canonical name, and what is `stored` for their files."""
    name = canonical(text)
    source = Source.read(name) if stored is None else Source.unpack(stored)
    with library.guard(name):
        key = library.register(name, source)
        game = library.load(key)
        if why := _unsuitable(game):
            raise UserError(f"openspiel:{name} {why}")
        kind, form = game.get_type(), InformationStateRules
        if kind.information.name == "IMPERFECT_INFORMATION":
            if not kind.provides_information_state_string or (not source.former and _strings_forget(key)):
                form = PerfectRecallWrapper
        elif kind.short_name == "goofspiel":
            # Its strings hold all that matters but not the order of the bids: a Markov game.
            return OpenSpiel(name, source), f"openspiel:{name}", stored
        return form(name, source), f"openspiel:{name}", stored or source.pack()


def _unsuitable(game: Any) -> str | None:
    kind = game.get_type()
    if game.num_players() != 2:
        option = "; try players=2" if kind.min_num_players <= 2 <= kind.max_num_players else ""
        return f"is a {game.num_players()}-player game, and only two-player games can be used{option}"
    if kind.utility.name not in ("ZERO_SUM", "CONSTANT_SUM"):
        utility = "cooperative" if kind.utility.name == "IDENTICAL" else "general-sum"
        return f"is {utility}, and only zero-sum and constant-sum games can be used"
    if kind.dynamics.name == "MEAN_FIELD":
        return "is a mean-field game, and only two-player games can be used"
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        return "draws its own random numbers, so its games could be neither replayed nor enumerated"
    if game.num_distinct_actions() < 1:
        return "has no actions; check its options"
    if kind.short_name.endswith("_ir"):
        return (
            "has imperfect recall, under which exploitability would be wrong; "
            f"use openspiel:{kind.short_name.removesuffix('_ir')}"
        )
    return None


def _strings_forget(key: str) -> bool:
    """Whether those of the game do, or those of the game inside a transform."""
    found = re.search(rf"\b({'|'.join(_FORGETFUL_STRINGS)})\b(\([^()]*\))?", key)
    return found is not None and _FORGETFUL_STRINGS[found[1]](library.load(found[0]).get_parameters())


def _move_name(state: State, mover: int, move: int) -> str:
    return str(state.native.action_to_string(mover, move))  # chance is -1 there too


def _board(key: str, shape: tuple[int, ...]) -> tuple[int, int, int] | None:
    """Only planes that come first make a board. Members depend on the tensor's order, so it is kept."""
    planes_first = library.load(key).observation_tensor_layout().name == "CHW"
    if len(shape) != 3 or not (all(shape) and planes_first) or _NOT_A_BOARD.search(key):
        return None
    planes, rows, columns = shape
    if found := re.search(
        r"\bhex\b(\([^()]*\))?", key
    ):  # it is filled row by row, but declared the other way
        options = library.load(found[0]).get_parameters()
        rows, columns = options["num_rows"], options["num_cols"]
    return planes, rows, columns


def _tensors(game: Any, recall: bool) -> tuple[Callable[[Any, int], Any], int, tuple[int, ...]]:
    """What gives a player's information-state or observation tensor, its size, and its first part's shape."""
    if recall and game.new_initial_state().is_chance_node() and "efg_game" in str(game):
        # An observer starts by looking at the first state, and these games have no tensor where chance moves.
        size = game.information_state_tensor_size()
        return lambda state, player: state.information_state_tensor(player), size, (size,)
    observation = import_module("open_spiel.python.observation")
    observer = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE if recall else None)

    def tensor(state: Any, player: int) -> Any:
        observer.set_from(state, player)
        return observer.tensor

    return tensor, len(observer.tensor), np.shape(next(iter(observer.dict.values()), ()))


def _replay(game: str, history: list[int], seen: tuple[tuple[int, int], ...]) -> State:
    with library.guard(game):
        native, moves = library.load(game).new_initial_state(), iter(history)
        for move in moves:
            if native.is_simultaneous_node():
                native.apply_actions([move, next(moves)])
            else:
                native.apply_action(move)
    return State(game, native, seen)
