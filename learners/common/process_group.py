"""The processes of a learner's shards, joined by `torch.distributed`. Importing this imports torch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Protocol

import torch
from torch import Tensor, distributed

_FOR_EVER = timedelta(days=365)  # a wait may be a whole outage long; whoever started the group ends it
_WORD = 8  # bytes, to which each tensor of a broadcast is padded, so that it can be read in place


class Rendezvous(Protocol):
    """Where the processes leave their addresses for each other."""

    def set(self, key: str, value: bytes) -> None: ...

    def get(self, key: str) -> bytes:
        """Wait for the value."""


class _Store(distributed.Store):  # type: ignore[name-defined,misc]
    """In place of torch's `TCPStore`, which opens a port to anyone, and asks DNS who has called."""

    def __init__(self, rendezvous: Rendezvous) -> None:
        super().__init__()
        self._rendezvous = rendezvous

    def set(self, key: str, value: Any) -> None:
        self._rendezvous.set(key, value)

    def get(self, key: str) -> bytes:
        return self._rendezvous.get(key)

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        """`get` does the waiting."""


class ProcessGroup:
    """Until it is connected, this process alone.

    Tensors travel by gloo, through main memory. Unlike NCCL, that works between processes that share a GPU.
    """

    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        self.broken = False  # whether it has lost a process
        self.failure: BaseException | None = None  # that left its processes out of step
        self._gloo: Any = None
        self._sending: list[Any] = []

    def connect(self, host: str, rank: int, size: int, rendezvous: Rendezvous) -> None:
        """From this machine's address, `host`. It returns once all the processes have come."""
        gloo: Any = distributed.ProcessGroupGloo
        options = gloo._Options()  # the only way to name an address; by default it is the hostname's
        options._devices, options._timeout = [gloo.create_device(hostname=host)], _FOR_EVER
        self._store = _Store(rendezvous)
        with self._watched():
            self._gloo, self.rank, self.size = gloo(self._store, rank, size, options), rank, size

    def broadcast(self, tensors: list[Tensor]) -> None:
        """Overwrite them with rank 0's, in one message."""
        if self.size == 1:
            return
        message = torch.empty(sum(_padded(tensor) for tensor in tensors), dtype=torch.uint8)
        pieces = zip(torch.split(message, [_padded(tensor) for tensor in tensors]), tensors, strict=True)
        views = [(piece[: own.nbytes].view(own.dtype).view(own.shape), own) for piece, own in pieces]
        for view, own in () if self.rank else views:
            view.copy_(own)
        with self._watched():
            self._gloo.broadcast(message, 0).wait()
        for view, own in views if self.rank else ():
            own.copy_(view)

    def send(self, tensor: Tensor, rank: int) -> None:
        """It does not wait, so leave the tensor as it is until `flush`."""
        with self._watched():
            self._sending.append(self._gloo.send([tensor.cpu().contiguous()], rank, 0))

    def flush(self) -> None:
        with self._watched():
            while self._sending:
                self._sending.pop().wait()

    def receive(self, like: Tensor, rank: int) -> Callable[[], Tensor]:
        """It starts at once, and calling the result waits for it."""
        tensor = torch.empty(like.shape, dtype=like.dtype)
        with self._watched():
            receiving = self._gloo.recv([tensor], rank, 0)

        def result() -> Tensor:
            with self._watched():
                receiving.wait()
            return tensor.to(like.device)

        return result

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError:  # gloo has no class of its own for a closed connection
            self.broken = True
            raise


def _padded(tensor: Tensor) -> int:
    return tensor.nbytes + -tensor.nbytes % _WORD
