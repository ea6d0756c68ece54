"""A learner in Ray actors of its own, so that agents learn at once, each with its shards or its GPU."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from actors.players.frozen import Storable
from actors.rollouts.jobs import Pending, Request
from cluster.distributed.learning.processes import Processes, RecordsLost
from cluster.distributed.playing.ray_pool import RayPending
from cluster.distributed.playing.records import Stored
from cluster.training.host import InitialState, LearnerLost
from games.game import Array
from learners.learner import Round


class RayHost:
    def __init__(self, processes: Processes, key: int = 0) -> None:
        self._processes, self._key = processes, key
        self.seconds = 0.0

    def begin(self, seed: tuple[int, ...], initial: InitialState, values: Mapping[str, float] = {}) -> None:
        if not self._key:
            with suppress(LearnerLost):  # it has nothing to lose, so a new one will do
                self._processes.start()
                self._call("begin", seed, initial, values)
                return
            self._processes.start()
        self._call("begin", seed, initial, values)

    def requests(self, round: Round) -> list[Request]:
        return list(self._call("requests", round))

    def update(self, played: Sequence[Pending]) -> Callable[[], dict[str, float]]:
        reference = self._start_update(played)

        def metrics() -> dict[str, float]:
            nonlocal reference
            while True:
                with suppress(RecordsLost):
                    return dict(self._get(reference))
                for pending in played:
                    cast(RayPending, pending).redo()
                reference = self._start_update(played)

        return metrics

    def policy(self) -> Storable:
        policy: Storable = self._call("policy")
        return policy

    def state(self) -> dict[str, Array]:
        return dict(self._call("state"))

    def acting_state(self) -> dict[str, Array]:
        return dict(self._call("acting_state"))

    def assume(self, acting_state: dict[str, Array]) -> None:
        self._call("assume", acting_state)

    @contextmanager
    def sibling(self) -> Iterator["RayHost"]:
        yield RayHost(self._processes, self._key + 1)
        self._processes.call("drop", self._key + 1)

    def close(self) -> None:
        self._processes.close()

    def _start_update(self, played: Sequence[Pending]) -> Any:
        """The records go as arguments of their own, which Ray brings straight from the actors' nodes."""
        numbers: dict[Any, int] = {}

        def numbered(stored: Stored) -> Stored:
            return Stored(numbers.setdefault(stored.reference, len(numbers)), stored.place)

        batches = [[replace(b, record=numbered(b.record)) for b in pending.wait()] for pending in played]
        return self._processes.call("update", self._key, batches, *numbers)

    def _call(self, method: str, *arguments: Any) -> Any:
        return self._get(self._processes.call("call", self._key, method, *arguments))

    def _get(self, reference: Any) -> Any:
        result, self.seconds = self._processes.get(reference)
        return result
