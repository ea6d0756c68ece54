"""What runs in a Ray actor. It holds only caches, so losing one loses nothing."""

import pickle
from collections import OrderedDict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from actors.jobs import Batch, Job
from actors.player import Player
from games.cache import digest
from games.game import Array, Game
from games.identity import Identity
from games.loading import restore_game

_CACHED_PLAYERS = 64
_CACHED_BYTES = 128 << 20


class Versions(NamedTuple):
    """What must agree between machines for a job to give the same batch on each."""

    numpy: str
    numba: str
    code: str

    @staticmethod
    def here() -> "Versions":
        root = Path(__file__).parent.parent
        files = sorted(file for package in ("actors", "games") for file in (root / package).rglob("*.py"))
        code = digest({}, "".join(file.read_text(encoding="utf-8") for file in files))
        return Versions(version("numpy"), version("numba"), code[:8])


class Worker:
    game: Game

    def __init__(self) -> None:
        self._players: OrderedDict[int, tuple[Player, int]] = OrderedDict()

    def prepare(self, game: Identity, node_budget: int | None) -> Versions:
        self.game = restore_game(game, node_budget)
        return Versions.here()

    def run(self, fields: dict[str, Any], handles: tuple[int, int], player: Array, opponent: Array) -> Batch:
        """Run a job whose players come apart from it, as bytes that Ray fetches once for each node."""
        players = self._player(handles[0], player), self._player(handles[1], opponent)
        while len(self._players) > _CACHED_PLAYERS or self._over_budget():
            self._players.popitem(last=False)
        return Job(*players, **fields).run(self.game)

    def _player(self, handle: int, packed: Array) -> Player:
        if handle not in self._players:
            self._players[handle] = pickle.loads(packed.data), len(packed)
        self._players.move_to_end(handle)
        return self._players[handle][0]

    def _over_budget(self) -> bool:
        return len(self._players) > 2 and sum(size for _, size in self._players.values()) > _CACHED_BYTES
