"""What a network sees of an OpenSpiel game: one of its tensors, and the seat."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from games.backends.openspiel import library
from games.game import Array

# Their tensors differ between positions that a player cannot tell apart.
_LEAKING_TENSOR = re.compile(r"\b(kriegspiel|python_dynamic_routing)\b")
# Its tensor has three axes, but the last two are no rows and columns.
_NOT_A_BOARD = re.compile(r"\bdots_and_boxes\b")
# It is meant to forget, but its information-state tensor is still that of perfect recall.
_IMPERFECT_RECALL = re.compile(r"\w_ir\b")


class Observer:
    """The tensor, then a flag for each seat but the first, since many tensors leave the seat out."""

    def __init__(self, key: str, recall: bool) -> None:
        game = library.load(key)
        self._tensor, self._size, shape = _tensors(game, recall)
        self._seats = list(np.eye(game.num_players(), dtype=np.float32)[:, 1:])
        self._features = np.zeros(self._size + game.num_players() - 1, np.float32)
        self.recall, self.board = recall, _board(key, shape)

    def observe(self, state: Any, player: int) -> Array:
        """The next call overwrites it."""
        self._features[: self._size] = self._tensor(state.native, player)
        self._features[self._size :] = self._seats[player]
        return self._features


def observer_of(key: str) -> Observer | None:
    """None if the game has no tensor that keeps to what a player knows."""
    kind = library.load(key).get_type()
    hidden = kind.information.name == "IMPERFECT_INFORMATION"
    recall = hidden and kind.provides_information_state_tensor and not _IMPERFECT_RECALL.search(key)
    usable = (recall or kind.provides_observation_tensor) and not _LEAKING_TENSOR.search(key)
    return Observer(key, recall) if usable else None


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
