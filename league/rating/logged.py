"""The Elo that is logged for a new member, which is comparable along the run and never revised.

Each refit of the whole league stretches its scale, so figures from different fits cannot be compared.
Instead, only the new member's own panel is fitted, in which all have met the same opponents. That fit is
then shifted to agree with the logged ratings of the rivals nearest to the member. Exploiters do not count
as rivals, since how they fare depends too much on who is in the panel.

Holding all earlier ratings at their logged values is simpler, but drifts once a run levels off.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from league.rating.elo import Ratings
from league.rating.standings import Standings
from league.storage.records import Generation, Member, Pairing


def logged_elo(standings: Standings, member: Member, pairings: Sequence[Pairing]) -> float | None:
    """For a member that is about to join the standings, with the results of its rating games."""
    if member.hash in standings.logged or not pairings:
        return standings.logged.get(member.hash)
    rivals = [pairing.opponent for pairing in pairings if pairing.opponent in standings.mains]
    rivals = rivals or [*islice(reversed(standings.mains), 1)]  # outside the panel, the baselines link them
    players = dict.fromkeys([*rivals, *(pairing.opponent for pairing in pairings)])
    among = (standings.pairing(*pair) for pair in combinations(players, 2))
    ratings = Ratings()
    ratings.add([*filter(None, among), *pairings])
    fit = ratings.fit()
    if not rivals:
        return fit[member.hash]
    gaps = np.array([fit[member.hash] - fit[rival] for rival in rivals])
    estimates = gaps + [standings.logged[rival] for rival in rivals]
    # Shepard's weights: a rival that plays just as the member does settles its rating alone.
    return round(float(np.average(estimates, weights=1 / (gaps**2 + 1e-12))), 4)


def with_comparable_elo(records: list[Generation]) -> list[Generation]:
    """A run's generations from the first, with those that 0.1.0 wrote rated as they would be today."""
    standings, revised = Standings(), list[Generation]()
    for record in records:
        if record.comparable_elo or not (record.pairings or revised):  # a single player has no ratings
            break
        members = []
        for member in record.members:
            own = [pairing for pairing in record.pairings if pairing.player == member.hash]
            members.append(replace(member, elo=logged_elo(standings, member, own)))
            standings.add_members(record.generation, members[-1:])
            standings.add_pairings(own)
        revised.append(replace(record, members=members, comparable_elo=True))
    return revised + records[len(revised) :]
