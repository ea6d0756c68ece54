"""Per-state arrays for tabular learners, on games of any size."""

import numpy as np

from games.common.numbering import Numbering
from games.game import Array


class Rows:
    """Named arrays with one row per key, which grow as new keys are met."""

    def __init__(self, **blanks: Array) -> None:
        """Each blank is what a new key's row holds."""
        self._blanks = blanks
        self._numbering = Numbering()
        self._arrays = {name: np.empty((0, *blank.shape), blank.dtype) for name, blank in blanks.items()}

    def __len__(self) -> int:
        return self._numbering.size

    def __getitem__(self, name: str) -> Array:
        """A view, good until the next `find`."""
        return self._arrays[name][: len(self)]

    def find(self, keys: Array) -> Array:
        """The row of each key, added if it is new."""
        rows = self._numbering.add(keys)
        for name, array in self._arrays.items():
            if len(array) < len(self):
                blank = self._blanks[name]
                spare = np.broadcast_to(blank, (len(self) * 3 // 2 - len(array), *blank.shape))
                self._arrays[name] = np.concatenate([array, spare])
        return rows

    def by_key(self) -> tuple[Array, Array]:
        """The keys in ascending order, as a `Table` wants them, and their rows."""
        rows = np.argsort(self._numbering.keys)
        return self._numbering.keys[rows], rows

    def state(self) -> dict[str, Array]:
        return {"keys": self._numbering.keys, **{name: self[name] for name in self._arrays}}

    def restore(self, state: dict[str, Array]) -> None:
        self._numbering = Numbering()
        self._numbering.add(state["keys"])
        self._arrays = {name: state[name].copy() for name in self._arrays}
