"""Alpha-beta for k in a row with the default evaluation or n-tuples, kept up to date stone by stone."""

from typing import NamedTuple, Protocol

import numpy as np

from games.capabilities import WIN, TupleWeights
from games.common.jit import kernel
from games.game import Array, States

PLAYABLE = 3  # under gravity, what `cells` gives where a column's next stone falls

_UNBOUNDED = 2 * WIN
UNIT = float(1 << 24)  # n-tuples' weights are summed as whole numbers of 1 / UNIT, so that ties are exact


class _Board(Protocol):
    """What the search needs of an `MnkGame`."""

    k: int
    gravity: bool
    slots: Array
    windows: Array
    first: Array
    through: Array

    def turn(self, states: States) -> Array: ...
    def stones(self, states: States) -> Array: ...
    def cells(self, states: States) -> Array: ...
    def evaluation(self, states: States) -> Array: ...


class _Lookups(NamedTuple):
    """N-tuples as the search sees them. A stone in cell c makes the changes `first[c]` to `first[c + 1]`."""

    first: Array  # [cells + 1]
    changed: Array  # [changes] which lookup
    steps: Array  # [seats, changes] what is added to it
    weights: Array  # for the seat that is to move at the leaves
    picked: Array  # [batch, lookups] the weights that each board picks


def window_scores(k: int) -> Array:
    """int64 [own stones, the opponent's]: 4^n for n stones of one's own alone, and -4^n for theirs."""
    scores = np.zeros((k + 1, k + 1), np.int64)
    scores[1:, 0] = 4 ** np.arange(1, k + 1)
    return scores - scores.T


def search_mnk(game: _Board, states: States, depth: int, tuples: TupleWeights | None = None) -> Array:
    """`FusedSearch.search`. With `tuples`, an unfinished game is worth their sum times `UNIT`."""
    stones, seats = game.stones(states), game.turn(states).astype(np.int64)
    # A window's code is its number of first-seat stones times `k + 1`, plus its second-seat stones.
    counts = stones[:, :, game.windows].sum(axis=3, dtype=np.int64)
    steps = np.array([game.k + 1, 1])
    gains = np.diff(window_scores(game.k), axis=0, append=0)
    if tuples is None:
        lookups, scores = None, game.evaluation(states).astype(np.int64) * (1 - 2 * seats)
    else:
        lookups, gains = _lookups(game, states, depth, tuples), np.zeros_like(gains)
        scores = (lookups.weights[lookups.picked] * UNIT).astype(np.int64).sum(axis=1) * (-1) ** depth
    gains[game.k - 1, 0] = WIN
    central_first = np.argsort(-np.diff(game.first)[game.slots].sum(axis=1), kind="stable")
    return _negamax(
        game.slots,
        game.first,
        game.through,
        central_first,
        steps,
        np.stack([gains.ravel(), gains.T.ravel()]),
        np.ascontiguousarray(counts[:, 0] * steps[0] + counts[:, 1]),
        np.ascontiguousarray(stones[:, :, game.slots].sum(axis=(1, 3), dtype=np.int64)),
        seats,
        scores,
        depth,
        lookups,
    )


def _lookups(game: _Board, states: States, depth: int, tuples: TupleWeights) -> _Lookups:
    strides, playable = tuples.strides[:-1], PLAYABLE * game.gravity
    steps = np.stack([(stone - playable) * strides for stone in (1, 2)])
    steps[:, game.slots[:, :-1]] += playable * strides[game.slots[:, 1:]]
    cells, changed = np.nonzero(steps.any(axis=0))
    boards = np.column_stack([game.cells(states), game.turn(states) ^ (depth & 1)])
    return _Lookups(
        np.searchsorted(cells, np.arange(len(strides) + 1)).astype(np.uint32),
        changed.astype(np.uint32),
        np.ascontiguousarray(steps[:, cells, changed]),
        tuples.weights,
        _picked(tuples.strides, tuples.offsets, boards),
    )


@kernel
def _negamax(
    slots: Array,
    first: Array,
    through: Array,
    order: Array,  # [actions] in which to try them
    steps: Array,  # [seats] what a stone adds to a window's code
    gains: Array,  # [seats, codes] and to the seat's own evaluation; WIN if it completes the window
    codes: Array,  # [batch, windows]
    heights: Array,  # [batch, actions] slots filled
    seats: Array,  # [batch]
    scores: Array,  # [batch] the mover's evaluation
    depth: int,
    tuples: _Lookups | None,  # numba compiles a kernel without their lines for None
) -> Array:
    """Fail-soft. It keeps its own stack, a column for each ply, since numba cannot cache recursion."""
    values = np.full(heights.shape, -np.inf)
    stack = np.zeros((8, depth), np.int64)
    alpha, beta, best, score = stack[0], stack[1], stack[2], stack[3]
    tried, played, lead, killer = stack[4], stack[5], stack[6], stack[7]
    for i in range(len(seats)):
        ply, free = 0, slots.size - heights[i].sum()
        alpha[0], beta[0], best[0], score[0], tried[0] = -_UNBOUNDED, _UNBOUNDED, -_UNBOUNDED, scores[i], 0
        lead[0] = order[0]
        while True:
            if tried[ply] > len(order) or best[ply] >= beta[ply]:
                if ply == 0:
                    break
                value, ply = -best[ply], ply - 1
                action = played[ply]
                heights[i, action] -= 1
                cell, seat = slots[action, heights[i, action]], (seats[i] + ply) & 1
                for window in range(first[cell], first[cell + 1]):
                    codes[i, through[window]] -= steps[seat]
                if tuples is not None:
                    _place(tuples, i, cell, seat, -1)
            else:
                # The move that last did well at this ply leads, and the others follow in order.
                action = order[tried[ply] - 1] if tried[ply] else lead[ply]
                tried[ply] += 1
                if heights[i, action] == slots.shape[1] or (tried[ply] > 1 and action == lead[ply]):
                    continue
                cell, seat, gain = slots[action, heights[i, action]], (seats[i] + ply) & 1, 0
                for window in range(first[cell], first[cell + 1]):
                    gain += gains[seat, codes[i, through[window]]]
                if tuples is not None:  # noqa: SIM102 (numba prunes only a plain test)
                    if gain < WIN:
                        gain = _gain(tuples, i, cell, seat) * (1 - 2 * ((depth - ply) & 1))
                if gain >= WIN:
                    value = WIN + depth - ply - 1
                elif ply + 1 == free:
                    value = 0
                elif ply + 1 == depth:
                    value = score[ply] + gain
                else:
                    for window in range(first[cell], first[cell + 1]):
                        codes[i, through[window]] += steps[seat]
                    if tuples is not None:
                        _place(tuples, i, cell, seat, 1)
                    heights[i, action] += 1
                    # At the root the window opens one below the best, so that a tie is known for one.
                    played[ply], floor = action, max(alpha[ply], best[ply] - (ply == 0))
                    ply += 1
                    alpha[ply], beta[ply], best[ply] = -beta[ply - 1], -floor, -_UNBOUNDED
                    score[ply], tried[ply], lead[ply] = -(score[ply - 1] + gain), 0, killer[ply]
                    continue
            if ply == 0:
                values[i, action] = value
            if value > best[ply]:
                best[ply] = value
                if value > alpha[ply]:
                    killer[ply] = action
    return values


@kernel
def _picked(strides: Array, offsets: Array, boards: Array) -> Array:
    """`offsets + boards @ strides`, which numpy is slow at for integers."""
    picked = np.empty((len(boards), len(offsets)), np.int32)
    for i in range(len(boards)):
        picked[i] = offsets
        for column in range(len(strides)):
            held = np.int32(boards[i, column])
            if held != 0:
                for lookup in range(len(offsets)):
                    picked[i, lookup] += held * strides[column, lookup]
    return picked


@kernel
def _gain(tuples: _Lookups, i: int, cell: int, seat: int) -> int:
    """What a stone would add to the sum of board i."""
    gain = 0
    for change in range(tuples.first[cell], tuples.first[cell + 1]):
        old = tuples.picked[i, tuples.changed[change]]
        new = old + tuples.steps[seat, change]
        gain += int(tuples.weights[np.uint32(new)] * UNIT) - int(tuples.weights[np.uint32(old)] * UNIT)
    return gain


@kernel
def _place(tuples: _Lookups, i: int, cell: int, seat: int, stones: int) -> None:
    for change in range(tuples.first[cell], tuples.first[cell + 1]):
        tuples.picked[i, tuples.changed[change]] += stones * tuples.steps[seat, change]
