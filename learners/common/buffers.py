"""A replay buffer and a reservoir. Adding and sampling touch only the rows concerned, however full."""

import numpy as np

from games.errors import UserError
from games.game import Array


class Buffer:
    """Up to `capacity` rows of `width` float32 numbers, which come back exactly as they were given.

    A column takes one bit a row for as long as it has held only 0 and 1, as most of an observation does.
    """

    def __init__(self, capacity: int, width: int) -> None:
        self.capacity = capacity
        self.seen = 0  # rows ever added
        self._wide = np.zeros(width, bool)  # the columns that need more than a bit
        self._bits = self._allocate((width + 7) // 8, np.uint8)
        self._numbers = self._allocate(0, np.float32)

    def __len__(self) -> int:
        return min(self.seen, self.capacity)

    def read(self, slots: Array) -> Array:
        """float32 [slots, width]."""
        rows = np.unpackbits(self._bits.take(slots, axis=0), axis=1, count=len(self._wide)).astype(np.float32)
        rows[:, self._wide] = self._numbers.take(slots, axis=0)
        return rows

    def state(self) -> dict[str, Array]:
        """Views of the filled part, good until the next `add`."""
        filled = {"bits": self._bits[: len(self)], "numbers": self._numbers[: len(self)]}
        return filled | {"wide": self._wide, "seen": np.array([self.seen])}

    def restore(self, state: dict[str, Array]) -> None:
        """The state may be of a buffer with another capacity, as in a fork."""
        self.seen, self._wide = state["seen"].item(), state["wide"].copy()
        bits, numbers = state["bits"], state["numbers"]
        if len(bits) != len(self):
            slots = self._resize(len(bits))
            bits, numbers = bits[slots], numbers[slots]
        self._numbers = self._allocate(self._wide.sum(), np.float32)
        self._bits[: len(self)], self._numbers[: len(self)] = bits, numbers

    def _resize(self, stored: int) -> Array:
        """Which of so many slots to keep: an even spread. With room to spare, only they count as seen."""
        self.seen = stored if stored < self.capacity else self.seen
        return np.arange(len(self)) * stored // len(self)

    def _write(self, slots: Array, rows: Array) -> None:
        ones = rows == 1
        wide = self._wide | ~(ones | (rows == 0)).all(axis=0)
        if (wide != self._wide).any():
            self._widen(wide)
        self._bits[slots], self._numbers[slots] = np.packbits(ones, axis=1), rows[:, wide]

    def _widen(self, wide: Array) -> None:
        """It copies what is stored, but happens at most once for each column."""
        numbers = self._allocate(wide.sum(), np.float32)
        bits = np.unpackbits(self._bits[: len(self)], axis=1, count=len(wide))
        numbers[: len(self)] = bits[:, wide]
        numbers[: len(self), self._wide[wide]] = self._numbers[: len(self)]
        self._wide, self._numbers = wide, numbers

    def _allocate(self, columns: int, dtype: type) -> Array:
        try:
            return np.zeros((self.capacity, columns), dtype)  # untouched pages take no memory
        except (MemoryError, ValueError):
            gigabytes = self.capacity * int(columns) * np.dtype(dtype).itemsize // 10**9
            raise UserError(
                f"a buffer of {self.capacity:,} decisions needs at least {gigabytes:,} GB, and does not fit; "
                "lower the learner's replay, reservoir or window"
            ) from None


class ReplayBuffer(Buffer):
    """A circular buffer of the latest rows."""

    def add(self, rows: Array) -> None:
        slots = (self.seen + np.arange(len(rows))) % self.capacity
        self._write(slots[-self.capacity :], rows[-self.capacity :])
        self.seen += len(rows)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Uniformly drawn rows, and the row added after each. The oldest follows the newest."""
        slots = rng.integers(len(self), size=count)
        return self.read(slots), self.read((slots + 1) % len(self))

    def _resize(self, stored: int) -> Array:
        """The latest, oldest first."""
        slots = np.roll(np.arange(stored), -self.seen)[-self.capacity :]
        self.seen = len(slots)
        return slots


class ReservoirBuffer(Buffer):
    """A uniform sample of all the rows ever added (Vitter 1985, algorithm R)."""

    def add(self, rows: Array, rng: np.random.Generator) -> None:
        earlier = self.seen + np.arange(len(rows))
        slots = np.where(earlier < self.capacity, earlier, rng.integers(earlier + 1))
        # Of rows that draw one slot, the last stays, as if they had come one at a time.
        entering = np.flatnonzero(slots < self.capacity)[::-1]
        slots, lasts = np.unique(slots[entering], return_index=True)
        self._write(slots, rows[entering[lasts]])
        self.seen += len(rows)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.read(rng.integers(len(self), size=count))
