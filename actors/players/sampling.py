"""Kernels for choosing among actions. Arrays are [batch, actions], and `draws` [batch] are from 0 to 1.

Their results are numpy's to the last bit, so that stored runs resume to the same members.
"""

import numpy as np

from games.common.jit import kernel
from games.game import Array


@kernel
def uniform(chosen: Array) -> Array:
    """Equal probabilities where `chosen` is true."""
    probabilities = np.empty(chosen.shape)
    for row in range(len(chosen)):
        count = 0
        for action in range(chosen.shape[1]):
            count += chosen[row, action]
        share = 1 / count if count else np.nan
        for action in range(chosen.shape[1]):
            probabilities[row, action] = chosen[row, action] * share
    return probabilities


@kernel
def sample(probabilities: Array, draws: Array) -> tuple[Array, Array]:
    """The first action whose cumulative probability is above the draw's share of the total."""
    actions, probs = np.empty(len(draws), np.int64), np.empty(len(draws), probabilities.dtype)
    cumulative = np.empty(probabilities.shape[1], probabilities.dtype)
    for row in range(len(draws)):
        total = cumulative[0] = probabilities[row, 0]
        for action in range(1, len(cumulative)):
            total = cumulative[action] = total + probabilities[row, action]
        threshold, chosen = draws[row] * total, 0
        for action in range(len(cumulative) - 1, -1, -1):
            chosen = action if cumulative[action] > threshold else chosen
        actions[row], probs[row] = chosen, probabilities[row, chosen]
    return actions, probs


@kernel
def sample_uniformly(legal: Array, draws: Array) -> tuple[Array, Array]:
    """What `sample` would choose from uniform probabilities, without making them."""
    actions, probs = np.empty(len(draws), np.int64), np.empty(len(draws))
    listed = np.empty(legal.shape[1], np.int64)
    for row in range(len(draws)):
        count = 0
        for action in range(len(listed)):
            listed[np.uint64(count)] = action
            count += legal[row, action]
        place = draws[row] * count
        pick = int(place)
        if not 1e-4 < place - pick < 1 - 1e-4:  # so near an edge, the rounding of the sums may decide
            pick = _pick_by_sums(count, draws[row])
        actions[row], probs[row] = listed[np.uint64(pick)], 1 / count
    return actions, probs


@kernel
def _pick_by_sums(count: int, draw: float) -> int:
    total, cumulative, pick = 0.0, 0.0, 0
    for _ in range(count):
        total += 1 / count
    for _ in range(count - 1):
        cumulative += 1 / count
        pick += cumulative <= draw * total
    return pick


@kernel
def less_largest(logits: Array, legal: Array) -> Array:
    """In place: logits less the largest legal one of their row, and -inf where illegal."""
    for row in range(len(logits)):
        largest = -np.inf
        for action in range(logits.shape[1]):
            logits[row, action] = logits[row, action] if legal[row, action] else -np.inf
            largest = max(largest, logits[row, action])
        for action in range(logits.shape[1]):
            logits[row, action] -= largest
    return logits
