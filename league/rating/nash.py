"""Nash averaging (Balduzzi et al. 2018): ratings that clones and weak players cannot sway.

The paper compares players by log-odds. Here they are compared by score, which stays finite in a clean sweep.
"""

import numpy as np

from games.game import Array

_TIE = 1e-8  # an advantage this small counts as none
_LEAST_WEIGHT = 1e-4  # a lesser one is what `_TIE` and the barrier leave to a beaten player


def nash_weights(scores: Array) -> Array:
    """[players]: of the mixtures that no player beats, the one of most entropy, so that clones share.

    `scores` [players, players] are the row's contest scores against the column.
    """
    advantage = (scores - scores.T) / 2
    dominant = (advantage > _TIE).sum(axis=1) == len(scores) - 1
    if dominant.any():
        return np.asarray(dominant, float)
    # The dual has a price for each player's constraint. Newton's method follows its log barrier down.
    prices = np.ones(len(scores))
    for barrier in np.geomspace(1e-1, 1e-9, 5):
        prices = _centre(advantage, prices, barrier)
    weights = _mixture(advantage, prices)[0]
    weights[weights < _LEAST_WEIGHT] = 0
    return np.asarray(weights / weights.sum())


def _mixture(advantage: Array, prices: Array) -> tuple[Array, float]:
    """The mixture that the prices imply, and the log of its normaliser."""
    logits = advantage @ prices
    weights = np.exp(logits - logits.max())
    return weights / weights.sum(), float(logits.max() + np.log(weights.sum()))


def _centre(advantage: Array, prices: Array, barrier: float) -> Array:
    def cost(prices: Array) -> float:
        return float(_mixture(advantage, prices)[1] + _TIE * prices.sum() - barrier * np.log(prices).sum())

    for _ in range(100):
        weights = _mixture(advantage, prices)[0]
        slack = weights @ advantage
        # Steps are relative to the prices, which span many orders of magnitude.
        gradient, spread = prices * (slack + _TIE) - barrier, (advantage - slack) * prices
        hessian = (spread.T * weights) @ spread + np.diag(np.maximum(gradient, 0) + barrier)
        step = -np.linalg.lstsq(hessian, gradient, rcond=1e-15)[0]
        if (gain := -gradient @ step) < 1e-2 * barrier:
            break
        length, before = min(1.0, 0.99 / max(-step.min(), 1e-12)), cost(prices)
        while length > 1e-12 and cost(prices * (1 + length * step)) > before - 0.1 * length * gain:
            length /= 2
        if length <= 1e-12:  # rounding hides whatever is left to gain
            break
        prices = prices * (1 + length * step)
    return prices
