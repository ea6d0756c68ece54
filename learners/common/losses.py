"""Losses as pure functions of tensors. Whatever a masked entry holds changes no loss and no gradient."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def squared_error(values: "Tensor", targets: "Tensor", weights: "Tensor") -> "Tensor":
    """The weighted sum, all three being of one shape. Entries of weight 0 are masked."""
    return (weights * (values - targets).masked_fill(weights == 0, 0).square()).sum()


def cross_entropy(logits: "Tensor", weights: "Tensor", legal: "Tensor") -> "Tensor":
    """The weighted sum of -log probability, under a softmax over legal actions. All are [batch, actions]."""
    return -(weights.masked_fill(~legal, 0) * log_softmax(logits, legal)).sum()


def log_softmax(logits: "Tensor", legal: "Tensor") -> "Tensor":
    """[batch, actions]: log probabilities over the legal actions, and 0 at the others."""
    illegal = ~legal
    return logits.masked_fill(illegal, -float("inf")).log_softmax(dim=1).masked_fill(illegal, 0)


def entropy(log_policy: "Tensor") -> "Tensor":
    """[batch], from what `log_softmax` gives."""
    return -(log_policy.exp() * log_policy).sum(dim=1)


def divergence(log_policy: "Tensor", log_other: "Tensor") -> "Tensor":
    """[batch]: KL(policy, other), from what `log_softmax` gives for the same legal actions."""
    return (log_policy.exp() * (log_policy - log_other)).sum(dim=1)


def log_barrier(log_policy: "Tensor", legal: "Tensor") -> "Tensor":
    """[batch]: the mean -log probability of a legal action. Unlike entropy's, its pull does not fade at 0."""
    return -log_policy.sum(dim=1) / legal.sum(dim=1)


def clipped_surrogate(
    log_policy: "Tensor", behaviour_probs: "Tensor", gains: "Tensor", losses: "Tensor", clip: float
) -> "Tensor":
    """[batch]: PPO's objective (Schulman et al. 2017), summed over each row's samples.

    All are [batch, actions]. `behaviour_probs` is 0 for an action that was not taken, which masks it.
    An action's samples share a ratio, so they need only two sums: `gains` of their positive advantages,
    and `losses` of their negative ones.
    """
    untaken = behaviour_probs == 0
    ratios = (log_policy.exp() / behaviour_probs.masked_fill(untaken, 1)).masked_fill(untaken, 0)
    objective = gains * ratios.clamp(max=1 + clip) + losses * ratios.clamp(min=1 - clip)
    return objective.masked_fill(untaken, 0).sum(dim=1)
