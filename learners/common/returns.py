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


def sampled_returns(rewards: Array, last: Array) -> Array:
    """The sum of rewards from each decision to the end of its game."""
    return lambda_returns(rewards, np.zeros(len(rewards)), last, 1.0, 1.0)


def largest_return(rewards: Array, last: Array) -> float:
    """A unit for rewards, so that step sizes and regularisers mean the same at any stakes."""
    return float(np.abs(sampled_returns(rewards, last)).max(initial=0.0))
