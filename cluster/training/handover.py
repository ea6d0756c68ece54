"""Carries a learner over from one agent's settings to another's, as far as they allow."""

from typing import NamedTuple

import numpy as np

from actors.players.frozen import Storable
from configs.plan import AgentPlan
from games.errors import UserError
from games.game import Array, Game
from learners.learner import Learner

State = dict[str, Array]


class Handover(NamedTuple):
    state: State | None  # None if the learner has to start afresh
    loss: str | None  # what could not be kept, and why, if anything


def hand_over(
    game: Game, old: AgentPlan, new: AgentPlan, state: State | None, member: Storable | None
) -> Handover:
    """The whole `state` if it fits the new learner, else its policy or that of the `member`, else nothing."""

    def build(plan: AgentPlan) -> Learner:
        return plan.learner(game, plan.on_cpu().settings, np.random.default_rng(0))

    why = "its learner's state at that generation is no longer stored"
    if state is not None:
        before = build(old)
        before.restore(state)
        member, why = before.policy(), "its learner's state does not fit the new settings"
        if old.learner_name == new.learner_name and _fits(member, build(old), build(new), state):
            return Handover(state, None)
    learner = build(new)
    if refusal := _refusal(learner, member) if member else "it has no member of that generation":
        return Handover(None, f"starts afresh: {why}, and {refusal}")
    return Handover(learner.state(), f"keeps its policy, but no optimiser, buffers or the like: {why}")


def _refusal(learner: Learner, member: Storable) -> str | None:
    try:
        learner.start_from(member)
    except UserError as error:
        return str(error)
    return None


def _fits(policy: Storable, before: Learner, after: Learner, state: State) -> bool:
    """Arrays of the same shapes may still mean something else, which starting from the policy detects."""
    starts = _refusal(before, policy) is None
    if starts and _refusal(after, policy):
        return False
    try:
        after.restore(state)
    except Exception:  # numpy, torch and users' learners each object in their own way
        return False
    return after.state().keys() == state.keys()
