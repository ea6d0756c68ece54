"""Who plays when a run ends, to confirm a champion that was chosen from sampled results.

The best of many noisy ratings is partly the luckiest, and Elo may misjudge members who never met. So the
leaders play fresh games. These count for no rating, and so change nothing in a run that is trained on.
"""

from itertools import combinations

from league.rating.standings import Standings
from league.storage.records import Member

FINALISTS = 4


def finalists(standings: Standings) -> list[Member]:
    """The leader and its nearest rivals, no two alike. None if exploitability decides, or it has no rival."""
    if standings.exact():
        return []
    distinct: dict[str, Member] = {}
    for member in standings.by_merit(standings.contenders()):
        distinct.setdefault(member.hash, member)
    return list(distinct.values())[:FINALISTS] if len(distinct) > 1 else []


def playoff_pairs(standings: Standings) -> list[tuple[Member, Member]]:
    """A round robin of the finalists. In a single-player game each plays alone, paired with itself."""
    members = finalists(standings)
    if any(member.score is not None for member in members):
        return [(member, member) for member in members]
    return list(combinations(members, 2))


def playoff_games(rating_games: int) -> int:
    """For each pair. Six pairs then cost less than rating one member against a full panel."""
    return 2 * rating_games
