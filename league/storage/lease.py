"""One driver at a time without locks: a file that its holder keeps rewriting, always conditionally.

No two machines' clocks are compared. A lease's age comes from the server's clock, and a wait for it
to lapse from the waiter's own.
"""

import contextlib
import logging
import math
import os
import threading
import time
import uuid
from typing import NamedTuple, Protocol

from games.errors import UserError
from league.storage.formats import Damaged, pack_json, unpack_json
from league.storage.store import LOCK, Object

log = logging.getLogger("selfplay")

_SECONDS = 30.0
_BEATS = 6  # in a lease's length


class Versioned(Protocol):
    """Where a lease is kept."""

    location: str

    def get(self, name: str) -> Object | None: ...

    def swap(self, name: str, data: bytes, etag: str | None) -> bool:
        """Write only if the file still has that ETag, or with None only if there is no file."""


class _LeaseState(NamedTuple):
    holder: str | None
    seconds: float  # the holder's choice, so that machines with different settings agree
    left: float
    etag: str | None


def is_held(files: Versioned) -> bool:
    return _read(files).left > 0


class Lease:
    def __init__(self, files: Versioned) -> None:
        self._files, self._holder, self._seconds = files, uuid.uuid4().hex, _length()
        self._releasing = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="lease", daemon=True)

    def acquire(self) -> None:
        term = _read(self._files)
        if term.left > 0:
            log.warning(
                "another driver holds %s; waiting up to %.0f s for its lease to lapse, in case it is dead",
                self._files.location,
                term.left,
            )
            term = self._wait_for_expiry(term)
        self._write(self._holder, term.etag)
        if _read(self._files).holder != self._holder:
            raise self._taken()
        self._heartbeat.start()

    def confirm(self) -> None:
        """Raise unless the lease is still ours. It is until somebody takes it, however old it is."""
        if _read(self._files).holder != self._holder:
            raise UserError(
                f"another driver took over {self._files.location} while this one was silent; "
                "this one stops, and saves nothing more"
            )

    def release(self) -> None:
        self._releasing.set()
        with contextlib.suppress(UserError):  # then it lapses
            if not self._renew(None):
                self._renew(None)  # a last heartbeat may have got in between

    def _wait_for_expiry(self, term: _LeaseState) -> _LeaseState:
        deadline = time.monotonic() + term.left
        while time.monotonic() < deadline:
            time.sleep(min(1, term.seconds / _BEATS))
            now = _read(self._files)
            if now.holder is None:
                return now
            if now.etag != term.etag:
                raise self._taken()
        return term

    def _beat(self) -> None:
        while not self._releasing.wait(self._seconds / _BEATS):
            with contextlib.suppress(UserError):  # the driver's next write reports it
                self._renew(self._holder)

    def _renew(self, holder: str | None) -> bool:
        term = _read(self._files)
        return term.holder == self._holder and self._write(holder, term.etag)

    def _write(self, holder: str | None, etag: str | None) -> bool:
        # An ETag is a hash of the contents, so each beat must differ from the last.
        fields = {"holder": holder, "seconds": self._seconds, "beat": uuid.uuid4().hex}
        return self._files.swap(LOCK, pack_json(fields), etag)

    def _taken(self) -> UserError:
        return UserError(
            f"another driver is training {self._files.location}; stop it, or choose another --out"
        )


def _read(files: Versioned) -> _LeaseState:
    if (lock := files.get(LOCK)) is None:
        return _LeaseState(None, 0, 0, None)
    try:
        fields = unpack_json(lock.data, LOCK)
        holder, seconds = fields["holder"], fields["seconds"]
    except (Damaged, KeyError):  # such as the empty lock of a local run that was copied here
        return _LeaseState(None, 0, 0, lock.etag)
    return _LeaseState(holder, seconds, seconds - max(lock.age, 0) if holder else 0, lock.etag)


def _length() -> float:
    text = os.environ.get("SELFPLAY_LEASE_SECONDS") or _SECONDS
    with contextlib.suppress(ValueError):
        if 2 <= float(text) < math.inf:
            return float(text)
    raise UserError(f"SELFPLAY_LEASE_SECONDS should be a number from 2 upwards, not {text!r}")
