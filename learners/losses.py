"""Losses as pure functions of tensors. Whatever a masked entry holds changes no loss and no gradient."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def squared_error(values: "Tensor", targets: "Tensor", weights: "Tensor") -> "Tensor":
    """The weighted sum, all three being of one shape. Entries of weight 0 are masked."""
    return (weights * (values - targets).masked_fill(weights == 0, 0).square()).sum()


def cross_entropy(logits: "Tensor", weights: "Tensor", legal: "Tensor") -> "Tensor":
    """The weighted sum of -log probability, under a softmax over legal actions. All are [batch, actions]."""
    illegal = ~legal
    log_probabilities = logits.masked_fill(illegal, -float("inf")).log_softmax(dim=1)
    return -(weights.masked_fill(illegal, 0) * log_probabilities.masked_fill(illegal, 0)).sum()
