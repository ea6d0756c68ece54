"""Numbers 64-bit keys in the order of their first appearance."""

import numpy as np

from games.common.jit import kernel
from games.game import Array


class Numbering:
    """A growing hash table from key to number, for whole arrays of keys at a time."""

    def __init__(self) -> None:
        self.size = 0
        self._keys = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)

    @property
    def keys(self) -> Array:
        """uint64 [size], by number."""
        return self._keys[: self.size]

    def add(self, keys: Array) -> Array:
        """int32 [batch]: each key's number, new or old."""
        if self.size + len(keys) > len(self._keys):
            known, capacity = self.keys, 1 << (self.size + len(keys)).bit_length()
            self._keys, self._slots = np.empty(capacity, np.uint64), np.full(2 * capacity, -1, np.int32)
            _insert(self._slots, self._keys, 0, known)
        numbers, self.size = _insert(self._slots, self._keys, self.size, np.array(keys, np.uint64))
        return numbers


def distinct(keys: Array) -> tuple[Array, Array]:
    """A row for each distinct key, and which of them each key is."""
    numbering = Numbering()
    numbers = numbering.add(keys)
    rows = np.empty(numbering.size, np.int64)
    rows[numbers] = np.arange(len(keys))
    return rows, numbers


@kernel
def _insert(slots: Array, known: Array, size: int, keys: Array) -> tuple[Array, int]:
    numbers = np.empty(len(keys), np.int32)
    mask = len(slots) - 1
    for i, key in enumerate(keys):
        slot = np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
        while slots[slot] >= 0 and known[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], known[size] = size, key
            size += 1
        numbers[i] = slots[slot]
    return numbers, size
