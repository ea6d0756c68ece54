"""Comparing the payoffs of several seats. Arrays of `returns` are [..., players]."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 1e-9  # of the largest payoff


def by_seat(first: NDArray[Any], players: int) -> NDArray[Any]:
    """The returns of a scalar game, from its first seat's payoffs."""
    return np.column_stack([first, 0.0 - first][:players])


def margins(returns: NDArray[Any], teams: Sequence[Sequence[int]], side: int) -> NDArray[Any]:
    """[..., other sides]: how far one team, or seat, finished ahead of those that follow it round the table.

    A tie is exactly 0.
    """
    by_side = returns[..., np.roll([team[0] for team in teams], -side)]
    leads = by_side[..., :1] - by_side[..., 1:]
    return np.where(np.abs(leads) > _ROUNDING * np.abs(by_side).max(axis=-1, keepdims=True), leads, 0.0)


def is_graded(returns: NDArray[Any], scalar: bool = False) -> bool:
    """Whether the margins in these endings say more than the finishing order does, as poker's chips do."""
    if scalar:
        return len(set(np.unique(np.abs(returns[:, 0]))) - {0.0}) > 1
    scale, above_last = np.abs(returns).max(initial=0) or 1.0, returns - returns.min(axis=1, keepdims=True)
    prizes = np.unique(np.sort(np.round(above_last / scale / _ROUNDING)), axis=0)
    return len(np.unique(np.diff(prizes) == 0, axis=0)) < len(prizes)


def wrong_sum(payoffs: Sequence[float], total: float) -> str:
    """The problem with two players' payoffs that should sum to `total`."""
    found = f"the payoffs are {payoffs[0]:.10g} and {payoffs[1]:.10g}"
    if total:
        return f"not constant-sum: {found}, but should sum to {total:.10g}"
    return (
        f"not zero-sum: {found}. If they always have one sum, give the rules that `payoff_sum`; "
        "if it varies, `payoff_sum = None`"
    )


def unequal_partners(payoffs: Sequence[float], one: int, other: int) -> str:
    """The problem with two seats of a team."""
    return (
        f"unequal partners: players {one} and {other} are a team, but have won {payoffs[one]:.10g} and "
        f"{payoffs[other]:.10g}; give both the team's payoff"
    )
