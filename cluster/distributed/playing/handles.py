"""Players in Ray's object store: each is put there once, and stays for as long as the player lives."""

import itertools
import pickle
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import ray

from actors.players.player import Player
from cluster.distributed.playing.patches import Patcher

_SENT_INLINE = 64 << 10  # bytes; a smaller player costs less to send to each actor than to store
_SENT_NEARBY = 1 << 20  # likewise, for all the actors together, where they are on this machine
_PATCHED = 1 << 20  # bytes, from which only the changes are sent, if they are few
_CACHED_PLAYERS = 64  # on each actor
_CACHED_BYTES = 128 << 20


class Handle(NamedTuple):
    version: int  # never reused, so an actor may cache by it
    packed: Any  # the arguments of `patched`, or references to them
    size: int


class Handles:
    def __init__(self, actors: int, remote: bool) -> None:
        """Unless players go to `remote` nodes, finding what has changed costs more than it saves."""
        self._patcher = Patcher(ray.put) if remote else None
        self._inline = _SENT_INLINE if remote else max(_SENT_INLINE, _SENT_NEARBY // actors)
        self._versions = itertools.count()
        self._known: dict[int, Handle] = {}

    def of(self, player: Player) -> Handle:
        if id(player) not in self._known:
            packed = np.frombuffer(pickle.dumps(player, pickle.HIGHEST_PROTOCOL), np.uint8)
            if self._patcher and len(packed) >= _PATCHED:
                sent = self._patcher.pack(packed)
            else:
                sent = packed if len(packed) < self._inline else ray.put(packed), None
            self._known[id(player)] = Handle(next(self._versions), sent, len(packed))
            weakref.finalize(player, self._known.pop, id(player))
        return self._known[id(player)]


class PolicyCache:
    """The players that one actor will hold once it has run the jobs sent so far.

    The driver keeps this account, so that a job whose players are there needs no object store.
    """

    def __init__(self) -> None:
        self._sizes: OrderedDict[int, int] = OrderedDict()  # by version, the least recently used first

    def update(self, handles: Sequence[Handle]) -> tuple[list[Any], list[int]]:
        """For a call with these players: the references to send, and the versions to drop."""
        new, dropped = [], []
        for handle in handles:
            if handle.version not in self._sizes:
                new.append(handle.packed)
            self._sizes[handle.version] = handle.size
            self._sizes.move_to_end(handle.version)
        needed = len({handle.version for handle in handles})
        while new and len(self._sizes) > needed and self._overfull():
            dropped.append(self._sizes.popitem(last=False)[0])
        return new, dropped

    def _overfull(self) -> bool:
        return len(self._sizes) > _CACHED_PLAYERS or sum(self._sizes.values()) > _CACHED_BYTES
