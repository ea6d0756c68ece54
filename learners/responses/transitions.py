"""A replay memory for compiled games, and the Q-learning targets that it gives."""

from collections.abc import Iterable

import numpy as np

from actors.rollouts.recorders import Counts
from games.game import Array
from learners.common.rows import Rows


class Transitions:
    """Equal transitions share a row, so its size depends on the game, not on how long it was played."""

    def __init__(self, infos: int, actions: int) -> None:
        self._shape = infos, actions, infos + 1
        # The totals are a count and a sum of rewards.
        self._rows = Rows(transition=np.zeros(3, np.int64), totals=np.zeros(2), latest=np.zeros(2))

    def add(self, records: Iterable[Counts], kept: float) -> None:
        """Remember one round, having scaled all earlier ones by `kept`."""
        self._rows["latest"][:] = 0
        for seen in records:
            codes = np.ravel_multi_index((seen.infos, seen.actions, seen.successors + 1), self._shape)
            rows = self._rows.find(codes.astype(np.uint64))
            self._rows["transition"][rows] = np.column_stack([seen.infos, seen.actions, seen.successors])
            self._rows["latest"][rows] += np.column_stack([seen.counts, seen.rewards])
        self._rows["totals"][:] = kept * self._rows["totals"] + self._rows["latest"]

    def counts(self, repeats: float) -> Counts:
        """All that is remembered, with the latest round counted `repeats` more times."""
        totals = self._rows["totals"] + repeats * self._rows["latest"]
        return Counts(*self._rows["transition"].T.copy(), *totals.T.copy())

    def state(self) -> dict[str, Array]:
        return self._rows.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._rows.restore(state)


def visits(seen: Counts, shape: tuple[int, ...]) -> Array:
    """float64 [information states, actions]: how often each action was taken."""
    return _by_action(seen, seen.counts, shape)


def backup(seen: Counts, values: Array, legal: Array) -> Array:
    """The mean Q-learning target of each action; 0 where it was never taken.

    All are [information states, actions], and values are for the seat that acts.
    """
    best = np.append(np.where(legal, values, -np.inf).max(axis=1), 0.0)  # successor -1 reads the 0
    returns = _by_action(seen, seen.rewards + seen.counts * best[seen.successors], legal.shape)
    taken = visits(seen, legal.shape)
    return np.divide(returns, taken, out=np.zeros(legal.shape), where=taken > 0)


def _by_action(seen: Counts, column: Array, shape: tuple[int, ...]) -> Array:
    return np.bincount(seen.infos * shape[1] + seen.actions, column, shape[0] * shape[1]).reshape(shape)
