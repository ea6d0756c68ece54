"""Muon (Jordan et al. 2024): a layer moves along its momentum with all singular values made alike.

Steps are scaled to the size of Adam's (Liu et al. 2025), so that one learning rate serves both.
`torch.optim.Muon` takes no convolutions, and always computes in bfloat16, which many CPUs only emulate.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

_ITERATIONS = 4
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315


def muon_step(gradient: "Tensor", momentum: "Tensor", beta: float, bfloat16: bool) -> "Tensor":
    """The step for a learning rate of 1. `momentum` is updated in place."""
    direction = gradient.lerp(momentum.lerp_(gradient, 1 - beta), beta).flatten(1)  # Nesterov's
    step = orthogonalise(direction.bfloat16() if bfloat16 else direction).float()
    return step.mul_(0.2 * max(step.shape) ** 0.5).reshape(gradient.shape)


def orthogonalise(matrix: "Tensor") -> "Tensor":
    """The same singular vectors, with all but the smallest singular values near 1, by Newton-Schulz."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=_CUBIC, alpha=_QUINTIC), matrix, beta=_LINEAR)
    return matrix
