"""The members whom a new member plays. Each played the others on joining, so every pair has a result."""

import numpy as np

from league.rating.nash import nash_weights
from league.rating.standings import Standings
from league.storage.records import Member


class Panel:
    def __init__(self, standings: Standings, size: int) -> None:
        self._standings, self._size = standings, size
        serving = (standings.active_with(hash) for hash in standings.nash)
        self.members = [member for member in serving if member]  # oldest first

    def prune(self) -> None:
        """The newer half stays. The older keeps those with Nash weight, and otherwise an even spread."""
        while len(self.members) > self._size:
            born = [self._standings.generation[member.name] for member in self.members]
            gaps = [np.inf, *np.subtract(born[2:], born[:-2]), np.inf]  # that each would leave behind
            older = self.members[: len(born) - (self._size + 1) // 2]
            claims = [(self._standings.nash.get(m.hash, 0), gap) for m, gap in zip(older, gaps, strict=False)]
            del self.members[claims.index(min(claims))]

    def join(self, member: Member) -> None:
        """Once it has played all the others."""
        self.members.append(member)

    def weights(self) -> dict[str, float]:
        """By hash: the Nash mixture."""
        hashes = [member.hash for member in self.members]
        if not (hashes and self._size):
            return {}
        scores = np.array([[self._standings.between(a, b) for b in hashes] for a in hashes])
        return dict(zip(hashes, nash_weights(scores).round(6).tolist(), strict=True))
