"""Who is tied with the champion: the members that the results cannot rule out as the best."""

from league.rating.elo import Z95
from league.rating.selection import critical_gap, playoff_survivors
from league.rating.standings import Standings
from league.storage.records import Member


def tied_with(standings: Standings, champion: Member) -> list[Member] | None:
    """Active members, best first. None for scores that no play-off has put an interval on.

    In a game of one side, for the same reason, only finalists can be tied.
    """
    rivals = [member for member in standings.contenders() if member is not champion]
    if standings.exact() or not rivals:
        return standings.by_merit(rivals)
    survivors = playoff_survivors(standings.playoff)
    if champion.score is not None:
        return standings.by_merit([m for m in rivals if m.hash in survivors]) if survivors else None
    outdone = {hash for p in standings.playoff for hash in (p.player, p.opponent)} - survivors.keys()
    # Margins against `random` would be far too wide, since they share the error of the whole league's level.
    elo, margins = standings.ratings.fit(), standings.ratings.margins(relative_to=champion.hash) or {}
    widening = critical_gap(len({member.hash for member in (champion, *rivals)})) / Z95

    def within_reach(hash: str) -> bool:
        return elo.get(hash, 0) + widening * margins.get(hash, 0) >= elo.get(champion.hash, 0)

    return standings.by_merit([m for m in rivals if m.hash not in outdone and within_reach(m.hash)])
