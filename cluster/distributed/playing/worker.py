"""What runs in a Ray actor. It holds only caches, so losing one loses nothing."""

import logging
import pickle
from importlib.metadata import version
from typing import Any, NamedTuple

from actors.players.group import group_of
from actors.players.player import Player
from actors.progress import listening
from actors.rollouts.jobs import Batch, Computation, Job
from cluster.distributed.playing.long_jobs import Board, ProgressWriter
from cluster.distributed.playing.patches import patched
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
        found = (file for package in ("actors", "games", "league") for file in (root / package).rglob("*.py"))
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
    def prepare(
        self, game: Identity, node_budget: int | None, call_timeout: float, board: Board, gpu: bool
    ) -> Versions | str:
        """Its versions, or why it cannot use its GPU."""
        watchdog.timeout, self._board = call_timeout, board
        with preapproved():
            self.game = restore_game(game, node_budget)
        if gpu:
            from actors.networks import inference

            if problem := inference.gpu_problem():
                return problem
            inference.use_device("cuda")
        return Versions.here()

    @supervised()
    def run(
        self, jobs: list[tuple[type, list[list[int]], dict[str, Any]]], dropped: list[int], *new: Array
    ) -> tuple[Reply, list[Any]]:
        """Each job's batch without its record, and the records.

        A job is its class, the versions of each side's players and its other fields. Players that this actor
        lacks come as bytes, which Ray fetches once for each node.
        """
        for old in dropped:
            del self._players[old]
        needed = dict.fromkeys(wanted for _, sides, _ in jobs for side in sides for wanted in side)
        lacking = [wanted for wanted in needed if wanted not in self._players]
        for wanted, base, patch in zip(lacking, new[::2], new[1::2], strict=True):
            self._players[wanted] = pickle.loads(patched(base, patch).data)
        batches = [self._run(kind(*map(self._side, sides), **rest)) for kind, sides, rest in jobs]
        summaries = [(each.games, each.moves, each.payoff, each.seconds, each.capped) for each in batches]
        return self._outbox.reply(summaries), [batch.record for batch in batches]

    def _side(self, versions: list[int]) -> Player:
        return group_of([self._players[version] for version in versions])

    def _run(self, job: Job | Computation) -> Batch:
        if isinstance(job, Computation):
            shares = ProgressWriter(self._board, job.name)
            with listening((lambda played: shares.post(played.measured or 0)) if job.name else None):
                return job.run(self.game)
        writer = ProgressWriter(self._board, str(job.seed))
        with listening(lambda played: writer.post(played.under_way or played.moves)):
            return job.run(self.game)
