import math

import pytest
import torch
from scipy.special import entr, rel_entr, softmax

from learners.common.losses import (
    clipped_surrogate,
    cross_entropy,
    divergence,
    entropy,
    log_barrier,
    log_softmax,
    squared_error,
)

LEGAL = torch.tensor([[True, True, False], [False, True, False], [True, True, True]])


def draws(count):
    return torch.rand((count, *LEGAL.shape), generator=torch.Generator().manual_seed(0))


def with_gradient(loss, outputs, *rest):
    outputs = outputs.clone().requires_grad_()
    value = loss(outputs, *rest)
    return value.item(), torch.autograd.grad(value, outputs)[0].tolist()


def test_squared_error_worked_by_hand():
    assert squared_error(*torch.tensor([[1.0, 5.0], [3.0, 2.0], [0.5, 2.0]])) == 0.5 * 4 + 2 * 9


def test_cross_entropy_is_torchs_over_the_legal_actions():
    logits, weights = draws(2)
    rows = zip(logits, weights, LEGAL, strict=True)
    expected = sum(torch.nn.functional.cross_entropy(x[legal], w[legal]) for x, w, legal in rows)
    assert cross_entropy(logits, weights, LEGAL).item() == pytest.approx(expected.item())


@pytest.mark.parametrize("garbage", [1e30, -math.inf, math.inf, math.nan])
def test_garbage_in_masked_entries_changes_no_loss_or_gradient(garbage):
    outputs, targets = clean = draws(2)
    spoilt = clean.masked_fill(~LEGAL, garbage)
    for loss, mask in ((squared_error, LEGAL * 0.5), (cross_entropy, LEGAL)):
        expected = with_gradient(loss, outputs, targets, mask)
        assert with_gradient(loss, *spoilt, mask) == expected


def test_regularisers_are_scipys_over_the_legal_actions():
    logits, others = 3 * draws(2)
    ours, theirs = log_softmax(logits, LEGAL), log_softmax(others, LEGAL)
    found = torch.stack([entropy(ours), divergence(ours, theirs), log_barrier(ours, LEGAL)], dim=1)
    for row, legal in enumerate(LEGAL):
        p, q = (softmax(x[row, legal].numpy()) for x in (logits, others))
        expected = [entr(p).sum(), rel_entr(p, q).sum(), -math.log(p.prod()) / len(p)]
        assert found[row].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("garbage", [1e30, -math.inf, math.inf, math.nan])
def test_garbage_changes_no_term_of_ppo(garbage):
    def objective(logits, others, gains, losses):
        ours = log_softmax(logits, LEGAL)
        regularisers = entropy(ours) + divergence(ours, log_softmax(others, LEGAL)) + log_barrier(ours, LEGAL)
        return (clipped_surrogate(ours, LEGAL * 0.4, gains, -losses, 0.2) + regularisers).sum()

    clean = draws(4)
    assert with_gradient(objective, *clean.masked_fill(~LEGAL, garbage)) == with_gradient(objective, *clean)
