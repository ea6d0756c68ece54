"""Players who beat one another in a ring, which no single rating can describe."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable

from league.storage.records import Pairing

CLEAR_WIN = 0.55  # a contest score
_RISK = 0.05  # that luck alone makes any one of the sampled wins look clear
_MOST = 3


def find_cycles(pairings: Iterable[Pairing]) -> list[list[str]]:
    """The clearest few cycles, by their weakest win. Each player beats the next, and the last the first."""
    wins, pairings = [], list(pairings)
    # Bonferroni's correction: among hundreds of pairs, some would pass a 95% test by luck.
    risk = _RISK / max(1, sum(pairing.variance > 0 for pairing in pairings))
    for pairing in pairings:
        lead, pair = abs(pairing.score - 0.5), (pairing.player, pairing.opponent)
        if 0.5 + lead >= CLEAR_WIN and _p_value(pairing) < risk:
            wins.append((lead, *(pair if pairing.score > 0.5 else pair[::-1])))
    beaten: dict[str, list[str]] = defaultdict(list)
    cycles: list[list[str]] = []
    for _, winner, loser in sorted(wins, key=lambda win: -win[0]):
        beaten[winner].append(loser)
        cycle = _shortest_path(beaten, loser, winner)
        if cycle and all(len(set(cycle) & set(named)) < 2 for named in cycles):  # else it repeats one
            cycles.append(cycle)
        if len(cycles) == _MOST:
            break
    return cycles


def _p_value(pairing: Pairing) -> float:
    """How often equal players would give so uneven a result."""
    if not pairing.variance:
        return 0.0
    normal = math.erfc(abs(pairing.score - 0.5) / math.sqrt(2 * pairing.variance))
    # Repeated games widen the variance, yet a sweep of many pairs is no luck, however alike they are.
    # At a table a loss is only a missed first place, so the score must show the sweep too.
    swept = max(min(pairing.win, pairing.score), min(pairing.loss, 1 - pairing.score)) > 1 - 1e-9
    return min(normal, 2 * 0.5 ** (pairing.games // 2)) if swept else normal


def _shortest_path(edges: dict[str, list[str]], start: str, end: str) -> list[str] | None:
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        if path[-1] == end:
            return path
        onward = [player for player in edges[path[-1]] if player not in seen]
        seen.update(onward)
        paths.extend([*path, player] for player in onward)
    return None
