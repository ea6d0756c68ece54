"""Which players may be the best: subset selection (Gupta 1965), with Bonferroni's bound for its constant."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from league.storage.records import Pairing

RISK = 0.025  # of ruling out the best. A play-off and the ratings each take it, which makes 5%


def critical_gap(players: int) -> float:
    """In standard errors: how far a player must trail another to be ruled out."""
    return NormalDist().inv_cdf(1 - RISK / max(players - 1, 1))


def playoff_survivors(playoff: Sequence[Pairing]) -> dict[str, float]:
    """By hash: the total lead over the others, or the score alone, of each whom no other clearly outdid."""
    players = list(dict.fromkeys(hash for p in playoff for hash in (p.player, p.opponent)))
    if not players:
        return {}
    # [players, results]: each counts for a player, against it or not at all, and they are independent.
    signs = np.array(
        [[(p.player == hash) or -(p.opponent == hash) for p in playoff] for hash in players], int
    )
    totals = signs @ [p.score - 0.5 * (p.player != p.opponent) for p in playoff]
    errors = np.sqrt((signs[:, None] - signs) ** 2 @ [p.variance for p in playoff])  # [players, players]
    outdone = (totals - totals[:, None] > critical_gap(len(players)) * errors + 1e-12).any(axis=1)
    return {hash: float(total) for hash, total, out in zip(players, totals, outdone, strict=True) if not out}
