"""What a decision went on to win. All arrays are [steps], from the point of view of the seat that acted."""

import numpy as np

from games.common.jit import kernel
from games.game import Array


@kernel
def lambda_returns(rewards: Array, values: Array, last: Array, discount: float, lambda_: float) -> Array:
    """Less `values`, these are generalised advantage estimates (Schulman et al. 2016)."""
    returns = rewards.copy()
    for step in range(len(rewards) - 2, -1, -1):
        if not last[step]:
            returns[step] += discount * (lambda_ * returns[step + 1] + (1 - lambda_) * values[step + 1])
    return returns


@kernel
def vtrace(
    ratios: Array, rewards: Array, values: Array, last: Array, discount: float, lambda_: float
) -> Array:
    """λ-returns for another policy than the one that played (Espeholt et al. 2018).

    `ratios` are its probabilities of the actions taken, over the player's. They are truncated at 1.
    """
    returns = values.copy()
    for step in range(len(rewards) - 1, -1, -1):
        ahead = 0.0 if last[step] else lambda_ * returns[step + 1] + (1 - lambda_) * values[step + 1]
        returns[step] += min(ratios[step], 1.0) * (rewards[step] + discount * ahead - values[step])
    return returns


def sampled_returns(rewards: Array, last: Array) -> Array:
    """The sum of rewards from each decision to the end of its game."""
    return lambda_returns(rewards, np.zeros(len(rewards)), last, 1.0, 1.0)


def largest_return(rewards: Array, last: Array) -> float:
    """A unit for rewards, so that step sizes and regularisers mean the same at any stakes."""
    return float(np.abs(sampled_returns(rewards, last)).max(initial=0.0))
