"""Regrets from whole sampled games (Lanctot et al. 2009), with a baseline (Schmid et al. 2019).

In each game one seat, the *traverser*, explores, and the others play the current policy.
"""

from typing import Any, NamedTuple

import numpy as np

from actors.players.player import Noisy, Policy
from actors.rollouts.histories import Histories, RecordHistories
from actors.rollouts.jobs import Request
from games.common.jit import kernel
from games.game import Array, Game
from learners.learner import Learner, RequiredMix


class Estimates(NamedTuple):
    """Regrets are counterfactual: they are weighted by the others' chance of leading to the situation."""

    regrets: Array  # [situations, actions] summed over the traverser's visits, each times its weight
    weights: Array  # [steps] 1 over the chance of the traverser's own moves so far
    returns: Array  # [steps] for the mover: what its action wins if the current policy plays on


class OutcomeSampling(Learner):
    lag = 0

    @classmethod
    def refusal(cls, game: Game, settings: Any) -> str | None:
        return None if game.players > 1 else f"it needs two players, and {game.name} has one"

    @classmethod
    def required_mix(cls, settings: Any) -> RequiredMix:
        return RequiredMix("self", "its average nears an equilibrium only if all seats minimise their regret")


def traversals(current: Policy, exploration: float, games: int, observations: bool) -> Request:
    return Request(Noisy(current, exploration), current, max(games, 2), RecordHistories(observations))


def estimate(seen: Histories, policy: Array, baselines: Array, rows: Array, merged: bool) -> Estimates:
    """`policy` [situations, actions] played. `baselines[rows]` [steps, actions] guess at the `returns`.

    Whatever they hold, the estimates are unbiased. Where equal positions are `merged`, no one line leads to
    each, so every visit has a weight of 1.
    """
    d = seen.decisions
    steps = d.situations, d.actions, d.behaviour_probs, d.rewards, d.last, seen.seats, seen.own
    regrets, weights, returns = _estimate(*steps, policy, baselines, rows, merged)
    return Estimates(regrets * d.legal, weights, returns)


@kernel
def _estimate(
    situations: Array,
    actions: Array,
    probs: Array,
    rewards: Array,
    last: Array,
    seats: Array,
    own: Array,
    policy: Array,
    baselines: Array,
    rows: Array,
    merged: bool,
) -> tuple[Array, Array, Array]:
    regrets, weights, returns = np.zeros(policy.shape), np.ones(len(last)), rewards.copy()
    for step in range(len(last) - 1):
        if not (last[step] or merged):
            weights[step + 1] = weights[step] / (probs[step] if own[step] else 1.0)
    for step in range(len(last) - 1, -1, -1):
        situation, action, row = situations[step], actions[step], rows[step]
        surprise = (returns[step] - baselines[row, action]) / probs[step]
        value = policy[situation, action] * surprise
        for other in range(policy.shape[1]):
            value += policy[situation, other] * baselines[row, other]
        if own[step]:
            regrets[situation, action] += weights[step] * surprise
            for other in range(policy.shape[1]):
                regrets[situation, other] += weights[step] * (baselines[row, other] - value)
        if step and not last[step - 1]:
            returns[step - 1] += value if seats[step - 1] == seats[step] else -value
    return regrets, weights, returns
