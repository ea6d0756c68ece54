"""Players in Ray's object store: each is put there once, and stays for as long as the player lives."""

import itertools
import pickle
import weakref
from typing import Any, NamedTuple

import numpy as np
import ray

from actors.player import Player


class Handle(NamedTuple):
    version: int  # never reused, so an actor may cache by it
    packed: Any  # a reference to the player's bytes


class Handles:
    def __init__(self) -> None:
        self._versions = itertools.count()
        self._known: dict[int, Handle] = {}

    def of(self, player: Player) -> Handle:
        if id(player) not in self._known:
            packed = np.frombuffer(pickle.dumps(player, pickle.HIGHEST_PROTOCOL), np.uint8)
            self._known[id(player)] = Handle(next(self._versions), ray.put(packed))
            weakref.finalize(player, self._known.pop, id(player))
        return self._known[id(player)]
