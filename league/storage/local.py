"""A run directory in a folder."""

import fcntl
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from games.errors import UserError
from league.storage.store import LOCK

_PARTIAL = ".partial"


class LocalStore:
    """A folder on a local or shared file system. The lease is a lock, which dies with its holder."""

    def __init__(self, root: Path) -> None:
        self.root, self.location = root, str(root)

    def read(self, names: Sequence[str]) -> list[bytes]:
        try:
            return [(self.root / name).read_bytes() for name in names]
        except NotADirectoryError as error:
            raise FileNotFoundError(*error.args) from None

    def write(self, name: str, data: bytes) -> None:
        path = self.root / name
        partial = self.root / f".{uuid.uuid4().hex}{_PARTIAL}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            raise UserError(
                f"cannot write {path}: {error.strerror}. What was saved before is whole"
            ) from None
        finally:
            partial.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def names(self, folder: str = "") -> list[str]:
        if self.root.is_file():
            raise UserError(f"{self.root} is a file, not a run directory")
        path = self.root / folder
        found = (entry.name for entry in path.iterdir()) if path.is_dir() else ()
        return sorted(name for name in found if name != LOCK and not name.endswith(_PARTIAL))

    @contextmanager
    def lease(self) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock = (self.root / LOCK).open("ab")
        except OSError as error:
            raise UserError(f"cannot write to {self.root}: {error.strerror}") from None
        with lock:
            # `leased` holds the lock for an instant, and so does a driver that is just dying.
            deadline = time.monotonic() + 1
            while not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    raise UserError(
                        f"another driver is training {self.root}; stop it, or choose another --out"
                    )
                time.sleep(0.05)
            for leftover in self.root.glob(f".*{_PARTIAL}"):
                leftover.unlink(missing_ok=True)
            yield

    def leased(self) -> bool:
        try:
            with (self.root / LOCK).open("rb") as lock:
                return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        except FileNotFoundError:
            return False


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
