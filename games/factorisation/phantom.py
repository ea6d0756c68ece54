"""The factors of a classical phantom game, in which a player who hits a hidden stone tries again.

The opponent learns nothing from such a failed attempt. So an ending is one game of the ordinary, open game,
and a seat's list has a sequence for each way in which it may have failed along it.
"""

from collections.abc import Callable
from functools import cache, cached_property
from math import perm

import numpy as np

from games.backends.fast.game import Fast
from games.common.jit import kernel
from games.factorisation.form import Factorisation, Groups, Seat, Treeplex
from games.game import Array, Game, States

MOST_CELLS = 9  # one more multiplies the lists by about 40

_AT_ONCE = 1 << 14


def count_information_states(cells: int, seat: int, abrupt: bool) -> int:
    """As many as there would be if nobody won before the board is full."""
    ways, total = {0: 1}, 0  # the orders of success and failure in so many attempts, by their failures
    for attempts in range(cells):
        following: dict[int, int] = dict.fromkeys(range(attempts + 2), 0)
        for failures, count in ways.items():
            own = attempts - failures
            turns = seat + (attempts if abrupt else own)  # the opponent's so far
            if own + (failures if abrupt else turns) < cells:
                total += count * perm(cells, attempts)
                following[failures] += count
                following[failures + 1] += count * (failures < turns)
        ways = following
    return total


class PhantomFactorisation(Factorisation):
    """A seat's *view* has, for each cell, the number of the attempt at it: negated if that failed, or 0."""

    payoffs = np.array([-1.0, 0.0, 1.0])

    def __init__(
        self, game: Fast, wins: Callable[[list[int], int], bool], imagine: Callable[[Array, int], Array]
    ) -> None:
        """`wins` takes a seat's cells and the seat. `imagine` makes the rules' arrays from a seat's views."""
        super().__init__()
        self._game, self._wins, self._imagine = game, wins, imagine
        self._views: dict[int, Array] = {}  # by seat: int8 [information states, cells]
        self._sorted_keys = cache(self._sort_keys)

    @property
    def outcomes(self) -> Array:
        return self._endings[1][:, None, None]

    def states(self, seat: int, infos: Array) -> tuple[Game, States]:
        self.seat(seat)
        states = self._game.replay([0] * seat).repeat(len(infos), axis=0)
        self._game.arrays(states)[:] = self._imagine(self._views[seat][infos], seat)
        return self._game, states

    def locate(self, seat: int, game: Game, states: States) -> Array:
        keys, infos = self._sorted_keys(seat)
        return np.asarray(infos[np.searchsorted(keys, game.keys(states))])

    @cached_property
    def _endings(self) -> tuple[Array, Array]:
        """The open game's lines, int8 [endings, cells] and padded with -1, and their outcomes."""
        cells = np.arange(self._game.actions)
        subsets = [np.flatnonzero(bits >> cells & 1).tolist() for bits in range(1 << len(cells))]
        wins = np.array([[self._wins(subset, seat) for subset in subsets] for seat in (0, 1)])
        lines, stones = np.full((1, len(cells)), -1, np.int8), np.zeros((1, 2), np.int64)
        ended, outcomes = [], []
        for ply in range(len(cells)):
            rows, moves = np.nonzero(~stones.sum(axis=1, keepdims=True) >> cells & 1)
            lines, stones, seat = lines[rows], stones[rows], ply % 2
            lines[:, ply] = moves
            stones[:, seat] |= 1 << moves
            won = wins[seat, stones[:, seat]]
            over = won | (ply == len(cells) - 1)
            ended.append(lines[over])
            outcomes.append(1 + won[over] * (1 - 2 * seat))
            lines, stones = lines[~over], stones[~over]
        return np.concatenate(ended), np.concatenate(outcomes).astype(np.int8)

    def _build_seat(self, seat: int) -> Seat:
        lines, cells = self._endings[0], self._game.actions
        # The ways to have failed, once the opponent has placed n stones, are a Bessel number (OEIS A001515).
        ways = [1, 2]
        for n in range(2, cells):
            ways.append((2 * n - 1) * ways[-1] + ways[-2])
        lengths = np.array(ways)[(lines[:, seat::2] >= 0).sum(axis=1) - 1 + seat]
        groups = Groups(np.append(0, np.cumsum(lengths)), np.empty(lengths.sum(), np.int32))
        most = count_information_states(cells, seat, abrupt=False)  # what is never written takes no memory
        first, previous = np.ones(most + 1, np.int32), np.empty(most, np.int32)
        tree = Treeplex(first, previous, np.zeros(most * cells, np.uint8))
        views, following = np.empty((most, cells), np.int8), np.zeros((most * cells, 2), np.int32)
        count = _walk(lines, seat, groups, tree, views, following)
        self._views[seat] = views[:count]
        return Seat(
            Treeplex(first[: count + 1].copy(), previous[:count], tree.actions[: first[count]]), groups
        )

    def _sort_keys(self, seat: int) -> tuple[Array, Array]:
        infos = np.arange(len(self.seat(seat).treeplex.previous), dtype=np.int32)
        parts = np.split(infos, range(_AT_ONCE, len(infos), _AT_ONCE))
        keys = np.concatenate([self._game.keys(self.states(seat, part)[1]) for part in parts])
        order = np.argsort(keys)
        return keys[order], infos[order]


@kernel
def _walk(lines: Array, seat: int, groups: Groups, tree: Treeplex, views: Array, following: Array) -> int:
    """Fill in the groups, and number the information states as they are met. Returns how many there are.

    `following` [sequences, 2] is the state after a failure and after a success, or 0 until that is met.
    """
    cells, longest = lines.shape[1], np.diff(groups.first).max()
    held, sizes = np.empty((cells, longest), np.int32), np.zeros(cells, np.int64)  # by ply: states that fit
    untried = np.empty(len(views), np.int32)  # each state's cells, as bits
    population = np.zeros(1 << cells, np.int32)
    for bits in range(1, 1 << cells):
        population[bits] = population[bits >> 1] + (bits & 1)
    views[0], untried[0], tree.previous[0], tree.first[1], count = 0, (1 << cells) - 1, 0, 1 + cells, 1
    tree.actions[1 : 1 + cells] = np.arange(cells)

    def sequence(info: int, cell: int) -> int:
        return tree.first[info] + population[untried[info] & ((1 << cell) - 1)]  # type: ignore[no-any-return]

    def after(info: int, cell: int, success: int) -> int:
        nonlocal count
        taken = sequence(info, cell)
        if not following[taken, success]:
            new, count, end = count, count + 1, tree.first[count]
            following[taken, success], tree.previous[new], untried[new] = (
                new,
                taken,
                untried[info] ^ 1 << cell,
            )
            for other in range(cells):
                views[new, other], tree.actions[end] = views[info, other], other
                end += untried[new] >> other & 1
            views[new, cell], tree.first[count] = (cells - population[untried[new]]) * (2 * success - 1), end
        return following[taken, success]  # type: ignore[no-any-return]

    for ending in range(len(lines)):
        shared = 0 if ending else -1  # moves that the line before had too
        while ending and lines[ending, shared] == lines[ending - 1, shared]:
            shared += 1
        last = seat
        for ply in range(seat, cells, 2):
            if lines[ending, ply] < 0:
                break
            last = ply
            if ply <= shared:
                continue
            size = 1 if ply == seat else sizes[ply - 2]
            for i in range(size):
                held[ply, i] = 0 if ply == seat else after(held[ply - 2, i], lines[ending, ply - 2], 1)
            i = 0
            while i < size:  # from each, it may hit any of the opponent's stones that it has not yet found
                for earlier in range(1 - seat, ply, 2):
                    if untried[held[ply, i]] >> lines[ending, earlier] & 1:
                        held[ply, size] = after(held[ply, i], lines[ending, earlier], 0)
                        size += 1
                i += 1
            sizes[ply] = size
        for i in range(sizes[last]):
            groups.sequences[groups.first[ending] + i] = sequence(held[last, i], lines[ending, last])
    return count
