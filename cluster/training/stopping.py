"""Whether a run has come to its end."""

import math

from configs.run_config import RunConfig
from configs.until import Until
from league.rating.standings import EXPLOITABILITY_TIE, Standings, interval_of
from league.rating.trend import has_plateaued
from league.reporting.formatting import figure
from league.storage.records import Member


def is_spent(config: RunConfig, generation: int, seconds: float) -> bool:
    return generation >= (config.generations or math.inf) or seconds >= (config.time or math.inf)


def reached(until: Until | None, standings: Standings) -> str | None:
    """What the newest generation has achieved of `until`, if anything."""
    if until is None or not standings.members:
        return None
    born = {member.name: standings.generation[member.name] for member in standings.latest.values()}
    mains = [m for m in standings.latest.values() if m.role == "main" and born[m.name] == max(born.values())]
    if until.exploitability is not None:
        values = {member.name: member.exploitability for member in mains}
        values["the Nash mixture"] = standings.mixture.exploitability if standings.mixture else None
        for name, value in values.items():
            if value is not None and round(value, EXPLOITABILITY_TIE) <= until.exploitability:
                return f"{name} has an exploitability of {figure(value)}"
    for member in mains if until.score is not None else ():
        if round(_assured_score(member, until.against, standings), EXPLOITABILITY_TIE) >= (until.score or 0):
            return f"{member.name} scores {until.score:g} or more"
    return "it has stopped improving" if until.plateau and has_plateaued(standings) else None


def _assured_score(member: Member, against: str | None, standings: Standings) -> float:
    """A sampled contest score counts by the lower end of its interval, so that luck seldom ends a run."""
    if member.score is not None:
        return member.score
    pairings = (p for name, p in standings.against[member.hash].items() if against in (None, name))
    return min(((interval_of(pairing) or [pairing.score])[0] for pairing in pairings), default=0)
