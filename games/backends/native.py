"""What games with numba rules share. Each keeps its own kernels, in its own file."""

import numpy as np

from games.common.jit import kernel
from games.game import Array, Game, States


class Native(Game):
    """A game whose states are 64-bit [batch, words]: small, and quick to copy."""

    def state_hashes(self, states: States) -> Array:
        return hash_rows(states)

    def keys(self, states: States) -> Array:
        return hash_rows(states)


@kernel
def hash_rows(words: Array) -> Array:
    """uint64 [batch], by SplitMix64's mixer. Tables store these, so they must never change."""
    hashes = np.zeros(len(words), np.uint64)
    for start in range(0, len(words), 64):  # rows side by side, since each step waits for the one before
        some, rows = hashes[start : start + 64], words[start : start + 64]
        for j in range(words.shape[1]):
            for i in range(len(some)):
                mixed = (some[i] ^ rows[i, j]) + np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                some[i] = mixed ^ (mixed >> np.uint64(31))
    return hashes
