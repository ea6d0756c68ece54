"""Variances of ratings, in time and memory that grow only linearly with a league.

A member meets a panel of earlier ones, and whoever leaves the panel is never met again. So at any point in
the order of joining, only a few earlier players are linked to later ones: the front. Eliminating players
from the newest back (the frontal method) therefore needs only small matrices, and so does finding the
inverse's diagonal on the way forward (Takahashi's equations). Any other graph is slower, but as exact.
"""

from typing import NamedTuple

import numpy as np

from games.game import Array

_BLOCK = 24  # players eliminated at once
_STEP = 1e-30  # its square is lost in rounding


class _Elimination(NamedTuple):
    """Of one block of players."""

    players: Array  # [front + block], ascending
    inverse: Array  # [block, block]: of the block's own part of the matrix
    coupling: Array  # [block, front]: that inverse times its links to the front


def sandwich_variances(pairs: Array, curvature: Array, variance: Array, players: int) -> Array:
    """[players]: the diagonal of H⁻¹ V H⁻¹, with player 0 held fixed.

    H and V are the Laplacians of `pairs` [2, pairs], weighted by `curvature` and `variance` [pairs].
    """
    # That product is the derivative of -(H + tV)⁻¹ at 0, which an imaginary step gives without cancellation.
    return np.asarray(-_inverse_diagonal(pairs, curvature + _STEP * 1j * variance, players).imag / _STEP)


def _inverse_diagonal(pairs: Array, weights: Array, players: int) -> Array:
    """[players]: of the Laplacian without player 0, whose own entry is 0."""
    diagonal = np.zeros(players, complex)
    known, inverse = np.zeros(1, np.int64), np.zeros((1, 1), complex)  # the inverse, among the known players
    for step in reversed(_eliminate(pairs, weights, players)):
        front, block = np.split(step.players, [-len(step.inverse)])
        places = np.searchsorted(known, front)
        among_front = inverse[np.ix_(places, places)]
        across = -step.coupling @ among_front
        within = step.inverse - across @ step.coupling.T
        diagonal[block] = within.diagonal()
        known, inverse = step.players, np.block([[among_front, across.T], [across, within]])
    return diagonal


def _eliminate(pairs: Array, weights: Array, players: int) -> list[_Elimination]:
    """Everyone but player 0, newest first."""
    order = np.argsort(pairs.max(axis=0), kind="stable")
    older, newer, weights = pairs.min(axis=0)[order], pairs.max(axis=0)[order], weights[order]
    front, remainder = np.zeros(0, np.int64), np.zeros((0, 0), complex)  # its Schur complement
    steps = []
    for first in reversed(range(1, players, _BLOCK)):
        block = np.arange(first, min(first + _BLOCK, players))
        links = slice(*np.searchsorted(newer, [first, first + _BLOCK]))
        involved = np.unique(np.concatenate([front, block, older[links]]))
        a, b, carried = (np.searchsorted(involved, each) for each in (older[links], newer[links], front))
        matrix = _laplacian(a, b, weights[links], len(involved))
        matrix[np.ix_(carried, carried)] += remainder
        kept = len(involved) - len(block)
        inverse = np.linalg.inv(matrix[kept:, kept:])
        coupling = inverse @ matrix[kept:, :kept]
        front, remainder = involved[:kept], matrix[:kept, :kept] - matrix[:kept, kept:] @ coupling
        steps.append(_Elimination(involved, inverse, coupling))
    return steps


def _laplacian(a: Array, b: Array, weights: Array, size: int) -> Array:
    adjacency = np.zeros((size, size), complex)
    np.add.at(adjacency, (a, b), weights)
    adjacency += adjacency.T
    return np.asarray(np.diag(adjacency.sum(axis=1)) - adjacency)
