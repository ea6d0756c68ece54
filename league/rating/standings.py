"""The league table, from the records alone: quick, and with no game loaded."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from league.rating.cycles import find_cycles
from league.rating.elo import Z95, Ratings
from league.storage.records import Generation, Member, Pairing

EXPLOITABILITY_TIE = 12  # decimal places; beyond them figures differ by rounding alone
_SEARCHED_FOR_CYCLES = 64  # of the latest members, beside the panel


@dataclass(frozen=True)
class Standing:
    name: str
    generation: int | None  # None for a baseline
    elo: float | None
    elo_low: float | None  # a 95% interval; None where every result is exact
    elo_high: float | None
    exploitability: float | None
    score: float | None  # in a single-player game
    against: dict[str, float]  # contest score against each baseline
    champion: bool = False
    agent: str | None = None  # None for a baseline, as is the role
    role: str | None = None
    nash_weight: float | None = None  # None outside the panel, whose pairs have all been played
    nash_average: float | None = None  # contest score against the Nash mixture, less a half
    exploitability_lower_bound: float | None = None
    against_intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # 95%, where sampled
    simulations: int | None = None  # of the search behind all these figures


class Standings:
    """Everything that the committed generations say, with the current fit."""

    def __init__(self, generations: Iterable[Generation] = ()) -> None:
        self.members: dict[str, Member] = {}  # all there have been, oldest first
        self.active: dict[str, Member] = {}  # those not thinned
        self.against: dict[str, dict[str, Pairing]] = {}  # by hash, then baseline
        self.pairings: dict[tuple[str, str], Pairing] = {}  # by player and opponent, as they were recorded
        self.nash: dict[str, float] = {}  # by hash: the panel's latest weights
        self.logged: dict[str, float] = {}  # by hash: the Elo that was logged
        self.mains: dict[str, None] = {}  # the hashes of the main agents' rated members, oldest first
        self.latest: dict[str, Member] = {}  # by agent
        self._trials: dict[str, dict[str, float]] = {}  # of exploiters in training, as in `Generation`
        self._alike: dict[str, dict[str, Member]] = {}  # the active members by hash, then name
        self.ratings = Ratings()
        self.generation: dict[str, int] = {}  # of each member
        self.add(generations)

    def add(self, generations: Iterable[Generation]) -> None:
        pairings = []
        for record in generations:
            self.add_members(record.generation, record.members)
            pairings += record.pairings
            self.retire(record.thinned)
            self.add_trials(record.trials, record.members)
            self.nash = record.nash
        self.add_pairings(pairings)

    def add_members(self, generation: int, members: Iterable[Member]) -> None:
        for member in members:
            self.members[member.name] = self.active[member.name] = self.latest[member.agent] = member
            self._alike.setdefault(member.hash, {})[member.name] = member
            self.generation[member.name] = generation
            self.against.setdefault(member.hash, {})
            if member.elo is not None:
                self.logged.setdefault(member.hash, member.elo)
                self.mains.update({member.hash: None} if member.role == "main" else {})

    def retire(self, names: Iterable[str]) -> None:
        for name in names:
            del self._alike[self.active.pop(name).hash][name]

    def add_trials(self, trials: dict[str, dict[str, float]], frozen: Iterable[Member]) -> None:
        """An exploiter that has been frozen starts afresh, so its scores no longer say anything."""
        self._trials = trials | {member.agent: {} for member in frozen if member.agent in trials}

    def add_pairings(self, pairings: list[Pairing]) -> None:
        for pairing in pairings:
            self.pairings[pairing.player, pairing.opponent] = pairing
            if pairing.player in self.against and pairing.opponent not in self.against:
                self.against[pairing.player][pairing.opponent] = pairing
        self.ratings.add(pairings)

    def pairing(self, one: str, other: str) -> Pairing | None:
        """Their result, whichever of them it is for. Members go by hash, and baselines by name."""
        return self.pairings.get((one, other)) or self.pairings.get((other, one))

    def between(self, player: str, opponent: str) -> float | None:
        """The first one's contest score, if they have met."""
        if player == opponent:
            return 0.5
        if (pairing := self.pairing(player, opponent)) is None:
            return None
        return pairing.score if pairing.player == player else 1 - pairing.score

    def latest_score(self, agent: str, opponent: str) -> float | None:
        """An agent's latest contest score against a member's hash, if it has one."""
        if agent in self._trials:
            return self._trials[agent].get(opponent)
        return self.between(self.latest[agent].hash, opponent)

    def active_with(self, hash: str) -> Member | None:
        """The oldest active member that has this hash."""
        return next(iter(self._alike[hash].values()), None)

    def nash_weight(self, member: Member) -> float | None:
        """None outside the panel. Members with one hash share its weight."""
        alike = self._alike[member.hash]
        if member.hash not in self.nash or (alike and member.name not in alike):
            return None
        return self.nash[member.hash] / (len(alike) or 1)

    def nash_average(self, player: str) -> float | None:
        """None unless it has met all who have weight."""
        scores = [(weight, self.between(player, rival)) for rival, weight in self.nash.items() if weight]
        known = [weight * (score - 0.5) for weight, score in scores if score is not None]
        return round(sum(known), 4) + 0.0 if scores and len(known) == len(scores) else None

    def cycles(self) -> list[list[str]]:
        """Names of recent members, each of whom clearly beats the next, and the last the first."""
        names = {member.hash: member.name for member in self.members.values()}
        searched = {*list(names)[-_SEARCHED_FOR_CYCLES:], *self.nash}
        among = (pairing for pair, pairing in self.pairings.items() if searched.issuperset(pair))
        return [[names[hash] for hash in cycle] for cycle in find_cycles(among)]

    def champion(self, elo: dict[str, float] | None = None) -> Member | None:
        """The least exploitable member where that is exact for all, else the best rated or best scoring.

        Ties go to the better rated, then to the newer.
        """
        elo = self.ratings.fit() if elo is None else elo
        exact = all(member.exploitability is not None for member in self.active.values())

        def merit(member: Member) -> tuple[float, float]:
            safety = -round(member.exploitability or 0.0, EXPLOITABILITY_TIE) if exact else 0.0
            return safety, elo.get(member.hash, 0.0) if member.score is None else member.score

        return max(reversed(self.active.values()), key=merit, default=None)

    def table(self) -> tuple[list[Standing], list[Standing]]:
        """Members, and baselines, each best first."""
        elo, margins = self.ratings.fit(), self.ratings.margins()
        champion = self.champion(elo)

        def rating(player: str) -> tuple[float | None, float | None, float | None]:
            if player not in elo or margins is None:
                return elo.get(player), None, None
            return elo[player], elo[player] - margins[player], elo[player] + margins[player]

        members = [
            Standing(
                member.name,
                self.generation[member.name],
                *rating(member.hash),
                member.exploitability,
                member.score,
                {baseline: pairing.score for baseline, pairing in self.against[member.hash].items()},
                member is champion,
                member.agent,
                member.role,
                self.nash_weight(member),
                self.nash_average(member.hash),
                member.lower_bound.value if member.lower_bound else None,
                {name: _interval(p) for name, p in self.against[member.hash].items() if p.variance},
                member.simulations,
            )
            for member in reversed(self.members.values())
        ]
        names = [player for player in elo if player not in self.against] if len(elo) > 1 else []
        baselines = [Standing(name, None, *rating(name), None, None, {}) for name in names]
        return sorted(members, key=rank), sorted(baselines, key=rank)


def _interval(pairing: Pairing) -> tuple[float, float]:
    """0.1.0 kept only its width, which is here placed around the score and within 0 to 1."""
    width = 2 * Z95 * math.sqrt(pairing.variance)
    low = max(0.0, min(pairing.score - width / 2, 1 - width))
    return pairing.interval or (low, min(1.0, low + width))


def rank(standing: Standing) -> float:
    return -(standing.elo or standing.score or 0.0)
