"""What runs in a Ray actor. It holds only caches, so losing one loses nothing."""

import logging
import pickle
from importlib.metadata import version
from typing import Any, NamedTuple

from actors.players.player import Player
from actors.rollouts.jobs import Job
from actors.rollouts.progress import listening
from cluster.distributed.long_jobs import ProgressWriter
from cluster.distributed.relay import Outbox, Reply
from games.common.hashing import digest
from games.game import Array, Game
from games.identity import Identity
from games.installation import SOURCE_ROOT
from games.loading import restore_game
from games.plugins.guard import supervised
from games.plugins.trust import preapproved
from games.plugins.watchdog import watchdog


class Versions(NamedTuple):
    """What must agree between machines for a job to give the same batch on each."""

    numpy: str
    numba: str
    code: str

    @staticmethod
    def here() -> "Versions":
        root = SOURCE_ROOT
        found = (file for package in ("actors", "games") for file in (root / package).rglob("*.py"))
        # Not hidden ones, such as macOS's ._game.py and the copies in .ipynb_checkpoints.
        files = sorted(file for file in found if "/." not in file.relative_to(root).as_posix())
        code = digest({}, "".join(file.read_text(encoding="utf-8") for file in files))
        return Versions(version("numpy"), version("numba"), code[:8])


class Worker:
    game: Game

    def __init__(self) -> None:
        self._players: dict[int, Player] = {}  # by version; the driver's `PolicyCache` says which to keep
        self._outbox = Outbox(logging.WARNING)

    @supervised()
    def prepare(self, game: Identity, node_budget: int | None, call_timeout: float, board: str) -> Versions:
        watchdog.timeout, self._board = call_timeout, board
        with preapproved():
            self.game = restore_game(game, node_budget)
        return Versions.here()

    @supervised()
    def run(self, fields: dict[str, Any], versions: list[int], dropped: list[int], *new: Array) -> Reply:
        """A job's batch. Players that it lacks come as bytes, which Ray fetches once for each node."""
        for old in dropped:
            del self._players[old]
        lacking = [wanted for wanted in dict.fromkeys(versions) if wanted not in self._players]
        for wanted, packed in zip(lacking, new, strict=True):
            self._players[wanted] = pickle.loads(packed.data)
        player, opponent = (self._players[wanted] for wanted in versions)
        writer = ProgressWriter(self._board, str(fields["seed"]))
        with listening(lambda played: writer.post(played.under_way or played.moves)):
            return self._outbox.reply(Job(player, opponent, **fields).run(self.game))
