"""The extra-gradient method (Korpelevich 1976) and sampled policy gradients, as pure functions.

Every seat ascends its own payoff, so one array can hold the parameters, or the gradients, of both.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from actors.rollouts.decisions import Decisions
from games.game import Array


class Iterate(NamedTuple):
    point: Array  # the real parameters
    probe: Array  # where the next gradient is taken: a trial point, or `point` itself


def ascend(
    iterate: Iterate, step: Array, trial: bool, project: Callable[[Array], Array] = np.asarray
) -> Iterate:
    """Move from the real point by `step`, a multiple of the gradient at the probe.

    A `trial` moves only the probe. Extra-gradient is a trial and then a real move; with no trials, this
    is plain descent-ascent.
    """
    moved = project(iterate.point + step)
    return Iterate(iterate.point if trial else moved, moved)


def project(points: Array, legal: Array, exploration: float = 0.0) -> Array:
    """The nearest distributions over the legal actions that spread `exploration` evenly among them.

    All are [states, actions].
    """
    floor = exploration / legal.sum(axis=1, keepdims=True)
    excess = np.where(legal, points - floor, -np.inf)
    totals = np.cumsum(-np.sort(-excess, axis=1), axis=1) - (1 - exploration)
    level = (totals / np.arange(1, legal.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.where(legal, np.maximum(excess - level, 0) + floor, 0)


def probability_gradient(seen: Decisions, advantages: Array) -> Array:
    """[situations, actions]: per visit, the gradient of the payoff in each probability of a table.

    It is REINFORCE's sum of advantage / probability, with the action's observed frequency standing in
    for its probability. So one lucky try of a rare action cannot throw the policy across the simplex.
    """
    taken = seen.by_action()
    return np.asarray(seen.by_action(advantages) / np.maximum(taken, 1))


def logit_gradient(seen: Decisions, advantages: Array, policy: Array) -> Array:
    """[situations, actions]: per visit, the gradient of the payoff in each logit of a softmax `policy`."""
    sums = seen.by_action(advantages)
    return np.asarray((sums - policy * sums.sum(axis=1, keepdims=True)) / seen.by_situation()[:, None])


def entropy_gradient(policy: Array) -> Array:
    """[states, actions]: -log probability less its mean, which is entropy's gradient in each probability."""
    logs = np.log(policy, out=np.zeros(policy.shape), where=policy > 0)
    return np.where(policy > 0, (policy * logs).sum(axis=1, keepdims=True) - logs, 0)
