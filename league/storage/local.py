"""A run directory in a folder."""

import errno
import fcntl
import io
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from games.errors import UserError
from league.storage.lease import Lease, is_held
from league.storage.store import LOCK, Object, listing

_PARTIAL = ".partial"


class LocalStore:
    """A folder on a local or shared file system.

    A driver holds a lock, which dies with it. Where the file system has no locks, it holds a `Lease`.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.location = root, str(root)
        self._lease_files = _LeaseFiles(root)
        self._lease: Lease | None = None

    def read(self, names: Sequence[str]) -> list[bytes]:
        try:
            return [_read(f"{self.root}/{name}") for name in names]
        except NotADirectoryError as error:
            raise FileNotFoundError(*error.args) from None

    def write(self, name: str, data: bytes) -> None:
        _replace(self.root, name, data, self._confirm)

    def delete(self, name: str) -> None:
        self._confirm()
        (self.root / name).unlink(missing_ok=True)

    def names(self, folder: str = "") -> list[str]:
        if self.root.is_file():
            raise UserError(f"{self.root} is a file, not a run directory")
        path = self.root / folder
        return listing(entry.name for entry in path.iterdir()) if path.is_dir() else []

    @contextmanager
    def lease(self) -> Iterator[None]:
        with ExitStack() as held:
            try:
                self.root.mkdir(parents=True, exist_ok=True)
                lock = held.enter_context((self.root / LOCK).open("ab"))
            except OSError as error:
                raise UserError(f"cannot write to {self.root}: {error.strerror}") from None
            # `leased` holds the lock for an instant, and so does a driver that is just dying.
            deadline = time.monotonic() + 1
            while (locked := _try_lock(lock.fileno(), fcntl.LOCK_EX)) is False:
                if time.monotonic() > deadline:
                    raise UserError(
                        f"another driver is training {self.root}; stop it, or choose another --out"
                    )
                time.sleep(0.05)
            # Once a machine without locks has used the folder, only a lease is seen by all.
            if locked is None or self._lease_files.get(LOCK):
                held.enter_context(self._hold_lease())
            for leftover in self.root.glob(f".*{_PARTIAL}"):
                leftover.unlink(missing_ok=True)
            yield

    def leased(self) -> bool:
        try:
            with (self.root / LOCK).open("rb") as lock:
                return _try_lock(lock.fileno(), fcntl.LOCK_SH) is False or is_held(self._lease_files)
        except FileNotFoundError:
            return False

    @contextmanager
    def _hold_lease(self) -> Iterator[None]:
        lease = Lease(self._lease_files)
        try:
            lease.acquire()
            self._lease = lease
            yield
        finally:
            self._lease = None
            lease.release()

    def _confirm(self) -> None:
        if lease := self._lease:
            lease.confirm()


class _LeaseFiles:
    """Keeps a lease beside the lock, which is never replaced. A file's contents serve as its ETag.

    Without locks, comparing and writing are two steps. Of two drivers that pass between them together,
    the one that wrote first finds out when it confirms its lease, which it does before every write.
    """

    def __init__(self, root: Path) -> None:
        self._root, self.location = root, str(root)
        self._swapping = threading.Lock()

    def get(self, name: str) -> Object | None:
        path = self._root / f".{name}.json"
        try:
            with path.open("rb") as file:
                data, written = file.read(), os.fstat(file.fileno()).st_mtime
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror}") from None
        return Object(data, data.hex(), self._now() - written)

    def swap(self, name: str, data: bytes, etag: str | None) -> bool:
        def check() -> None:
            if ((found := self.get(name)) and found.etag) != etag:
                raise _Changed

        with self._swapping:
            try:
                _replace(self._root, f".{name}.json", data, check)
            except _Changed:
                return False
        return True

    def _now(self) -> float:
        """By the clock that stamps the files, unless we may only read them."""
        try:
            os.utime(self._root / LOCK)
            return (self._root / LOCK).stat().st_mtime
        except OSError:
            return time.time()


class _Changed(Exception):
    pass


def _read(path: str) -> bytes:
    """Without pathlib or a buffer, which take longer than reading a record does."""
    with io.FileIO(path) as file:
        return file.readall()


def _replace(root: Path, name: str, data: bytes, check: Callable[[], None]) -> None:
    """Write a file whole or not at all. `check` may raise at the last moment, to leave the old one."""
    path, partial = root / name, root / f".{uuid.uuid4().hex}{_PARTIAL}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        check()
        partial.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}. What was saved before is whole") from None
    finally:
        partial.unlink(missing_ok=True)


def _try_lock(descriptor: int, kind: int) -> bool | None:
    """None if the file system has no locks, which it may say with ENOSYS, ENOLCK, EOPNOTSUPP or its own."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError as error:
        return False if error.errno in (errno.EWOULDBLOCK, errno.EACCES) else None
    return True
