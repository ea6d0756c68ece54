"""A run directory on S3."""

import errno
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from games.errors import UserError
from league.storage.bucket import CONNECTIONS, Bucket
from league.storage.lease import Lease, is_held
from league.storage.store import listing

_OUTAGE = 600.0  # seconds for which a driver waits for S3 to come back
_PAUSES = (0, 0.1, 0.2, 0.5, 1, 2)  # seconds before each attempt at a conditional write


class S3Store:
    """An object appears whole or not at all. A driver's writes are fenced by its lease."""

    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket = Bucket(bucket, prefix)
        self._lease: Lease | None = None
        self.location = self._bucket.location

    def read(self, names: Sequence[str]) -> list[bytes]:
        if len(names) < 2:
            return [self._read(name) for name in names]
        with ThreadPoolExecutor(CONNECTIONS) as threads:
            return list(threads.map(self._read, names))

    def write(self, name: str, data: bytes) -> None:
        if (lease := self._lease) is None:
            self._bucket.put(name, data)
            return
        # The ETag is learnt before the lease is confirmed, so it is never that of a successor's write.
        # A driver that freezes after confirming therefore cannot replace what its successor wrote.
        for pause in _PAUSES:
            time.sleep(pause)
            etag = self._bucket.etag(name)
            lease.confirm()
            if self._bucket.swap(name, data, etag):
                return
        raise UserError(
            f"cannot write {self.location}/{name}: S3 refused {len(_PAUSES)} conditional writes in a row. "
            "See whether another program writes there, or a proxy caches replies. "
            "What was saved before is whole"
        )

    def delete(self, name: str) -> None:
        if self._lease:
            self._lease.confirm()
        self._bucket.delete(name)

    def names(self, folder: str = "") -> list[str]:
        return listing(self._bucket.names(folder))

    @contextmanager
    def lease(self) -> Iterator[None]:
        lease = Lease(self._bucket)
        self._bucket.probe_conditions()
        try:
            lease.acquire()
            self._lease, self._bucket.retry_seconds = lease, _OUTAGE
            yield
        finally:
            self._lease, self._bucket.retry_seconds = None, 0
            lease.release()

    def leased(self) -> bool:
        return is_held(self._bucket)

    def _read(self, name: str) -> bytes:
        if (found := self._bucket.get(name)) is None:
            raise FileNotFoundError(errno.ENOENT, "no such object", f"{self.location}/{name}")
        return found.data
