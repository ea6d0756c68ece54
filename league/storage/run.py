"""The run directory, which is the truth about a run.

run.json                     the manifest
generations/000007.json      written last: a generation exists once its record does
members/main-7.safetensors   never changed once committed
borrowed/HASH.safetensors    copies of other runs' members that this one uses
states/000007.safetensors    the learners, for resuming; only the newest few
status.json, mlflow.json     the driver's latest status, and how far MLflow has got
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from games.compatibility import renamed_methods
from games.errors import UserError
from games.game import Array
from league.storage.formats import (
    Damaged,
    pack_json,
    pack_tensors,
    unpack_json,
    unpack_record,
    unpack_tensors,
)
from league.storage.local import LocalStore
from league.storage.locations import open_store
from league.storage.members import MemberFile
from league.storage.records import Generation, Manifest, Member
from league.storage.store import LOCK, Store

T = TypeVar("T")
States = dict[str, dict[str, Array]]  # by agent

MANIFEST = "run.json"
_MOST_DAMAGED = 2  # records at the end that are passed over; more call for a backup, not for retraining
_READ_AT_ONCE = 256  # records: enough to keep S3's connections busy, and little to hold in memory

log = logging.getLogger("selfplay")


@renamed_methods(save_last_word="save_final_status")
class Run:
    def __init__(self, location: str | Path) -> None:
        self.store = open_store(location)
        self.location = self.store.location
        self._committed: int | None = None  # known to its driver, which spares listing a growing folder
        self._damaged: set[int] = set()  # generations whose records have been warned of

    def exists(self) -> bool:
        return MANIFEST in self.store.names()

    def manifest(self) -> Manifest:
        if not self.exists():
            raise UserError(f"{self.location} is not a run: it has no {MANIFEST}")
        return self._parse([MANIFEST], Manifest)[0]

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Become the run's only driver. A folder that holds anything else is left untouched."""
        if not self.exists() and set(self.store.names()) - {"borrowed"}:  # which comes before the manifest
            raise UserError(f"{self.location} holds other files and is not a run; choose another --out")
        with self.store.lease():
            self._committed = self._set_aside_damaged()
            try:
                yield
            finally:
                self._committed = None

    def save_manifest(self, manifest: Manifest) -> None:
        self.store.write(MANIFEST, pack_json(asdict(manifest)))

    def state(self) -> str:
        """running, finished, stopped, failed, or killed if the driver died without saving its status."""
        if self.store.leased():
            return "running"
        return str(self.note("status").get("state", "running")).replace("running", "killed")

    def count(self) -> int:
        """How many generations are committed."""
        if self._committed is not None:
            return self._committed
        return max(self._numbers("generations", ".json"), default=0)

    def generations(self, first: int = 1, last: int | None = None) -> list[Generation]:
        """Without `last`, damaged records at the end are passed over, as if they were never committed."""
        end = self._newest_whole() if last is None else last
        return self._parse([_record_name(number) for number in range(first, end + 1)], Generation)

    def member(self, member: Member) -> MemberFile:
        name = f"members/{member.name}.safetensors"
        file = MemberFile.unpack(self._read([name])[0], self._path(name))
        if file.frozen.hash() != member.hash:
            raise Damaged(self._path(name), "it is not the member that the run froze")
        return file

    def borrowed(self, hash: str) -> MemberFile:
        name = f"borrowed/{hash}.safetensors"
        return MemberFile.unpack(self._read([name])[0], self._path(name))

    def save_borrowed(self, members: Mapping[str, MemberFile]) -> None:
        for hash, member in members.items():
            self.store.write(f"borrowed/{hash}.safetensors", member.pack())

    def stage(self, generation: int, members: Sequence[MemberFile], states: States) -> None:
        """Write a generation's large files. Nothing reads them until `commit`."""
        for member in members:
            self.save_member(member)
        tensors = {f"{agent}/{key}": array for agent, state in states.items() for key, array in state.items()}
        self.store.write(_state_name(generation), pack_tensors({"agents": list(states)}, tensors))

    def save_member(self, member: MemberFile) -> None:
        self.store.write(f"members/{member.name}.safetensors", member.pack())

    def save_record(self, record: Generation) -> None:
        self.store.write(_record_name(record.generation), pack_json(asdict(record)))

    def commit(self, record: Generation, keep_states: int, rating_lag: int = 0) -> None:
        self.save_record(record)
        if self._committed is not None:
            self._committed = record.generation
        for old in self._numbers("states", ".safetensors"):
            if old <= record.generation - keep_states:
                # No resume can go back this far now, so none can need the members thinned by then.
                known = old - rating_lag  # rounds in flight may meet those whom a late rating has thinned
                for name in self.generations(known, known)[0].thinned if known else ():
                    self.store.delete(f"members/{name}.safetensors")
                self.store.delete(_state_name(old))

    def states(self, generation: int) -> States:
        name = _state_name(generation)
        header, tensors = unpack_tensors(self._read([name])[0], self._path(name))
        states: States = {agent: {} for agent in header["agents"]}
        for path, array in tensors.items():
            agent, _, key = path.partition("/")
            states[agent][key] = array
        return states

    def newest_states(self, keep_states: int) -> tuple[int, States]:
        """The latest generation whose learner states are whole, and those states; 0 means the start."""
        committed = self.count()
        older = [number for number in self._numbers("states", ".safetensors") if number < committed]
        for number in [committed, *reversed(older)] if committed else []:
            try:
                return number, self.states(number)
            except Damaged as error:
                log.warning("%s; falling back to the learner state before it", error)
        if committed >= keep_states:
            raise UserError(
                f"{self.location} has no whole learner state left to resume from; its members still load"
            )
        return 0, {}

    def note(self, topic: str) -> dict[str, Any]:
        """A small status file, or nothing. A run is whole without its notes."""
        name = f"{topic}.json"
        try:
            return unpack_json(self._read([name])[0], self._path(name))
        except Damaged:
            return {}

    def save_note(self, topic: str, **fields: Any) -> None:
        self.store.write(f"{topic}.json", pack_json(fields))

    def save_final_status(self, state: str, error: str | None) -> None:
        try:
            self.save_note("status", state=state, error=error)
        except UserError:  # on a full disk, the old note makes room for the new
            if not isinstance(self.store, LocalStore):
                raise
            self.store.delete("status.json")
            self.save_note("status", state=state, error=error)

    def _numbers(self, folder: str, suffix: str) -> list[int]:
        stems = (name.removesuffix(suffix) for name in self.store.names(folder))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def _newest_whole(self) -> int:
        if self._committed is not None:
            return self._committed
        newest = self.count()
        for number in range(newest, 0, -1):
            try:
                self.generations(number, number)
            except Damaged as error:
                if newest - number == _MOST_DAMAGED:
                    raise
                if number not in self._damaged:
                    log.warning("%s; falling back to generation %d", error, number - 1)
                self._damaged.add(number)
            else:
                return number
        return 0

    def _set_aside_damaged(self) -> int:
        """Keep copies of the damaged records that training will overwrite. It gives the last whole one."""
        whole = self._newest_whole()
        for name in (_record_name(n) for n in self._numbers("generations", ".json") if n > whole):
            self.store.write(f"{name}.damaged", self._read([name])[0])
        return whole

    def _parse(self, names: Sequence[str], kind: type[T]) -> list[T]:
        batches = (names[first : first + _READ_AT_ONCE] for first in range(0, len(names), _READ_AT_ONCE))
        files = zip(names, chain.from_iterable(map(self._read, batches)), strict=True)
        return [unpack_record(data, kind, self._path(name)) for name, data in files]

    def _read(self, names: Sequence[str]) -> list[bytes]:
        try:
            return self.store.read(names)
        except FileNotFoundError:
            if len(names) == 1:
                raise Damaged(self._path(names[0]), "the file is missing") from None
            return [self._read([name])[0] for name in names]

    def _path(self, name: str) -> str:
        return f"{self.location}/{name}"


def belongs_to_run(folder: Store, name: str) -> bool:
    """Whether a run keeps, or may come to keep, one of its own files there."""
    if name in (MANIFEST, "status.json", "mlflow.json", LOCK) and MANIFEST in folder.names():
        return True
    location = str(folder.root.resolve()) if isinstance(folder, LocalStore) else folder.location
    parent, _, inner = location.rpartition("/")
    return (
        inner in ("members", "states", "generations", "borrowed")
        and parent != "s3:/"
        and Run(parent or "/").exists()
    )


def _record_name(generation: int) -> str:
    return f"generations/{generation:06}.json"


def _state_name(generation: int) -> str:
    return f"states/{generation:06}.safetensors"
