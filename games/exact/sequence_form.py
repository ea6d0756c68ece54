"""Best responses and equilibria of games with hidden information, in sequence form."""

import numpy as np

from games.game import Array
from games.jit import kernel
from games.sequences import SequenceForm


@kernel
def realisation(form: SequenceForm, table: Array) -> Array:
    """[sequences]: the probability that a seat's own choices play each sequence."""
    actions = table.shape[1]
    plan = np.ones(table.size + 1)
    for info in form.order:
        for action in range(actions):
            plan[info * actions + action] = plan[form.previous[info]] * table[info, action]
    return plan


@kernel
def gains(form: SequenceForm, plan: Array, seat: int) -> Array:
    """[sequences]: what `seat` wins in the games that end on each of its sequences, against the plan."""
    gain, own, other = np.zeros(len(plan)), form.ends[seat], form.ends[1 - seat]
    for entry, payoff in enumerate(form.payoff):
        gain[own[entry]] += (1 - 2 * seat) * payoff * plan[other[entry]]
    return gain


@kernel
def respond(form: SequenceForm, plan: Array, seat: int, choice: Array) -> float:
    """What `seat` wins by best responding to the plan; its actions are written to `choice`."""
    gain, actions = gains(form, plan, seat), form.legal.shape[1]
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


def linear_programme(form: SequenceForm) -> Array:
    """An equilibrium table, by the programme of Koller, Megiddo and von Stengel (1994)."""
    from scipy import sparse
    from scipy.optimize import linprog

    empty, actions = form.legal.size, form.legal.shape[1]
    sequences, flows = [], []
    for seat in (0, 1):
        infos = np.flatnonzero(form.seat == seat)
        rows, moves = np.nonzero(form.legal[infos])
        own = np.append(infos[rows] * actions + moves, empty)
        # What enters an information state leaves it; the last row gives the empty sequence probability 1.
        leaving = (np.ones(len(own)), (np.append(rows, len(infos)), np.arange(len(own))))
        entering = (np.ones(len(infos)), (np.arange(len(infos)), np.searchsorted(own, form.previous[infos])))
        shape = (len(infos) + 1, len(own))
        sequences.append(own)
        flows.append(sparse.csr_array(leaving, shape) - sparse.csr_array(entering, shape))
    where = tuple(np.searchsorted(sequences[seat], form.ends[seat]) for seat in (1, 0))
    scaled = form.payoff / (np.abs(form.payoff).max() or 1)
    payoffs = sparse.csr_array((scaled, where), (len(sequences[1]), len(sequences[0])))
    plans, values = len(sequences[0]), flows[1].shape[0]
    result = linprog(
        np.append(np.zeros(plans + values - 1), -1),
        A_ub=sparse.hstack([-payoffs, flows[1].T]),
        b_ub=np.zeros(len(sequences[1])),
        A_eq=sparse.hstack([flows[0], sparse.csr_array((flows[0].shape[0], values))]),
        b_eq=np.append(np.zeros(flows[0].shape[0] - 1), 1),
        bounds=[(0, None)] * plans + [(None, None)] * values,
    )
    if not result.success:
        raise ArithmeticError(f"the sequence-form linear programme failed: {result.message}")
    plan = np.zeros(empty + 1)
    plan[sequences[0]], plan[sequences[1]] = result.x[:plans], -result.ineqlin.marginals
    return behaviour(form, plan)


def cfr_plus(form: SequenceForm, iterations: int) -> Array:
    """The average table of CFR+ (Tammelin 2014), with alternating updates and quadratic averaging."""
    return behaviour(form, _cfr_plus(form, form.legal / form.legal.sum(axis=1, keepdims=True), iterations))


@kernel
def _cfr_plus(form: SequenceForm, table: Array, iterations: int) -> Array:
    actions = table.shape[1]
    regret, total, plan = np.zeros(table.shape), np.zeros(table.size + 1), realisation(form, table)
    for iteration in range(1, iterations + 1):
        for seat in range(2):
            gain = gains(form, plan, seat)
            for info in form.order[::-1]:
                if form.seat[info] != seat:
                    continue
                mean = positive = 0.0
                for action in range(actions):
                    mean += table[info, action] * gain[info * actions + action]
                gain[form.previous[info]] += mean
                for action in range(actions):
                    if form.legal[info, action]:
                        regret[info, action] = max(
                            regret[info, action] + gain[info * actions + action] - mean, 0
                        )
                        positive += regret[info, action]
                if positive > 0:
                    for action in range(actions):
                        table[info, action] = regret[info, action] / positive
            plan = realisation(form, table)
        total += float(iteration) ** 2 * plan
    return total
