"""Where a run's files live."""

import fcntl
import os
import posixpath
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from games.errors import UserError
from league.secrets import redact

LOCK = "lock"
_PARTIAL = ".partial"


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


def open_store(location: str | Path) -> Store:
    if (address := s3_address(str(location))) is None:
        return LocalStore(Path(location).expanduser())
    if find_spec("boto3") is None:
        raise UserError(f"{location} needs boto3: pip install 'selfplay-league[s3]'")
    from league.s3 import S3Store

    return S3Store(*address)


def locate_file(path: str) -> tuple[Store, str]:
    """The folder that a file is in, and its name there."""
    folder, slash, name = path.rpartition("/")
    if not name:
        raise UserError(f"{path} is a folder; name a file")
    return open_store(folder or slash or "."), name


def s3_address(location: str) -> tuple[str, str] | None:
    """The bucket and prefix of `s3://BUCKET/PREFIX`, or None for a path."""
    if "://" not in location and not location.lower().startswith("s3:/"):
        return None
    if redact(location) != location:
        raise UserError(f"{redact(location)}: give credentials in the AWS variables, not in the address")
    parts = re.fullmatch(r"(?i:s3)://([\w.-]+)(/.*)?", location)
    if parts is None:
        raise UserError(f"{location}: a run directory is a path or s3://BUCKET/PREFIX")
    return parts[1], posixpath.normpath(parts[2] or "/").strip("/")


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
