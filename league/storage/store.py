"""What a run needs of the place where its files live."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

LOCK = "lock"

# What operating systems, file servers and archivers leave in folders, besides names that start with a dot.
_CLUTTER = {
    "$recycle.bin",
    "@eadir",
    "__macosx",
    "desktop.ini",
    "ehthumbs.db",
    "icon\r",
    "lost+found",
    "system volume information",
    "thumbs.db",
}
_FOLDER_MARKER = "_$folder$"  # Hadoop's, on S3


class Store(Protocol):
    """Files by names such as `members/main-7.safetensors`."""

    location: str

    def read(self, names: Sequence[str]) -> list[bytes]:
        """Raises FileNotFoundError if one is missing."""

    def write(self, name: str, data: bytes) -> None:
        """A reader sees the old file or the whole new one, whenever the writer dies."""

    def delete(self, name: str) -> None: ...

    def names(self, folder: str = "") -> list[str]:
        """What is directly in a folder, sorted, without the lock, hidden files and other clutter."""

    def lease(self) -> AbstractContextManager[None]:
        """Be the only driver for a while, or raise UserError."""

    def leased(self) -> bool:
        """Whether a driver is alive."""


class Object(NamedTuple):
    """One version of a file."""

    data: bytes
    etag: str
    age: float  # seconds since it was written, to within one, by the server's clock alone


def listing(names: Iterable[str]) -> list[str]:
    """What `Store.names` gives for a folder with these entries."""
    return sorted(
        name
        for name in set(names) - {"", LOCK}
        if not (name.startswith(".") or name.endswith(_FOLDER_MARKER) or name.lower() in _CLUTTER)
    )
