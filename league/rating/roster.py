"""The active members as arrays, so that matchmaking needs no loop over a large league."""

from array import array
from collections.abc import Mapping

import numpy as np

from games.game import Array
from league.storage.records import Member


class Roster:
    """Each array that it gives is a new one, of shape [active members], oldest first."""

    def __init__(self) -> None:
        self._rows: dict[str, int] = {}  # by name
        self._hash_numbers: dict[str, int] = {}
        # A row for every member there has been. Unlike numpy's arrays, these grow without being copied.
        self._active, self._hashes, self._elo = bytearray(), array("q"), array("d")

    def add(self, member: Member) -> None:
        self._rows[member.name] = len(self._active)
        self._active.append(True)
        self._hashes.append(self._hash_numbers.setdefault(member.hash, len(self._hash_numbers)))
        self._elo.append(np.nan if member.elo is None else member.elo)

    def retire(self, name: str) -> None:
        self._active[self._rows[name]] = False

    def elo(self) -> Array:
        """As it was logged."""
        return self._of_active(np.array(self._elo))

    def by_name(self, values: Mapping[str, float], default: float) -> Array:
        return self._of_active(_scatter(values, self._rows, default))

    def by_hash(self, values: Mapping[str, float], default: float) -> Array:
        return self._of_active(_scatter(values, self._hash_numbers, default)[np.array(self._hashes)])

    def _of_active(self, column: Array) -> Array:
        return np.asarray(column[np.array(self._active, bool)])


def _scatter(values: Mapping[str, float], places: Mapping[str, int], default: float) -> Array:
    """[places]. Values that have no place, such as those of baselines, are left out."""
    column = np.full(len(places), default, float)
    for key in filter(places.__contains__, values):
        column[places[key]] = values[key]
    return column
