"""Games that people are playing on the page. The server keeps them, since their moves may be secret."""

import asyncio
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from actors.players.transcripts import Line
from cluster.serving.web import limits
from cluster.serving.web.limits import Refusal


@dataclass(frozen=True)
class OpenGame:
    opponent: str  # who plays every other seat
    seat: int  # the person's
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    seed: int = field(default_factory=lambda: secrets.randbits(128))  # of chance and the opponent
    moves: Line = ()
    resigned: bool = False  # the opponent


@dataclass
class Slot:
    game: OpenGame
    used: float = field(default_factory=time.monotonic)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class OpenGames:
    def __init__(self) -> None:
        self._slots: OrderedDict[str, Slot] = OrderedDict()  # the longest unused first

    def add(self, game: OpenGame) -> None:
        if len(self._slots) >= limits.OPEN_GAMES:
            if time.monotonic() - next(iter(self._slots.values())).used < limits.IDLE_SECONDS:
                raise Refusal(
                    429, f"{limits.OPEN_GAMES:,} games are open, which is the limit; ask again later"
                )
            self._slots.popitem(last=False)
        self._slots[game.id] = Slot(game)

    def get(self, id: str) -> OpenGame:
        return self._slot(id).game

    def remove(self, id: str) -> None:
        self._slots.pop(id, None)

    @asynccontextmanager
    async def changing(self, id: str) -> AsyncIterator[Slot]:
        """One change at a time: a second would be an answer to a position that has gone."""
        if (slot := self._slot(id)).lock.locked():
            raise Refusal(409, "the game's last request is not yet answered")
        async with slot.lock:
            yield slot

    def _slot(self, id: str) -> Slot:
        if id not in self._slots:
            raise Refusal(404, "no such game is open: it was closed, or the server has restarted")
        self._slots.move_to_end(id)
        self._slots[id].used = time.monotonic()
        return self._slots[id]
