"""What a run needs of the place where its files live."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

LOCK = "lock"


class Store(Protocol):
    """Files by names such as `members/main-7.safetensors`."""

    location: str

    def read(self, names: Sequence[str]) -> list[bytes]:
        """Raises FileNotFoundError if one is missing."""

    def write(self, name: str, data: bytes) -> None:
        """A reader sees the old file or the whole new one, whenever the writer dies."""

    def delete(self, name: str) -> None: ...

    def names(self, folder: str = "") -> list[str]:
        """What is directly in a folder, sorted, without the lock and unfinished writes."""

    def lease(self) -> AbstractContextManager[None]:
        """Be the only driver for a while, or raise UserError."""

    def leased(self) -> bool:
        """Whether a driver is alive."""
