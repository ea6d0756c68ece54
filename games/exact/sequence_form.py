"""Plans and best responses of games with hidden information, in sequence form."""

import math

import numpy as np

from games.common.jit import kernel
from games.compilation.sequences import SequenceForm
from games.game import Array


@kernel
def realisation(form: SequenceForm, table: Array) -> Array:
    """[sequences]: the probability that a seat's own choices play each sequence."""
    actions = table.shape[1]
    plan = np.ones(table.size + 1)
    for info in form.order:
        for action in range(actions):
            plan[info * actions + action] = plan[form.previous[info]] * table[info, action]
    return plan


def gains(form: SequenceForm, plan: Array, seat: int) -> Array:
    """[sequences]: what `seat` wins in the games that end on each of its sequences, against the plan."""
    if not form.returns.size:
        return _zero_sum_gains(form, plan, seat)
    others = math.prod(plan[ends] for other, ends in enumerate(form.ends) if other != seat)
    return np.bincount(form.ends[seat], form.returns[seat] * others, len(plan))


def respond(form: SequenceForm, plan: Array, seat: int, choice: Array) -> float:
    """What `seat` wins by best responding to the plan; its actions are written to `choice`."""
    if not form.returns.size:
        return _zero_sum_response(form, plan, seat, choice)
    return _maximise(form, gains(form, plan, seat), seat, choice)


@kernel
def _zero_sum_response(form: SequenceForm, plan: Array, seat: int, choice: Array) -> float:
    """In a small game, a second call from Python would add a tenth to the time."""
    return _maximise(form, _zero_sum_gains(form, plan, seat), seat, choice)


@kernel
def _zero_sum_gains(form: SequenceForm, plan: Array, seat: int) -> Array:
    gain, own, other = np.zeros(len(plan)), form.ends[seat], form.ends[1 - seat]
    for entry, payoff in enumerate(form.payoff):
        gain[own[entry]] += (1 - 2 * seat) * payoff * plan[other[entry]]
    return gain


@kernel
def _maximise(form: SequenceForm, gain: Array, seat: int, choice: Array) -> float:
    actions = form.legal.shape[1]
    for info in form.order[::-1]:
        if form.seat[info] == seat:
            best = -np.inf
            for action in range(actions):
                if form.legal[info, action] and gain[info * actions + action] > best:
                    best, choice[info] = gain[info * actions + action], action
            gain[form.previous[info]] += best
    return float(gain[-1])


def behaviour(form: SequenceForm, plan: Array) -> Array:
    """The table that realises a plan; uniform where the plan never goes."""
    weights = np.maximum(plan[:-1].reshape(form.legal.shape), 0) * form.legal
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1e-13, weights, form.legal)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
